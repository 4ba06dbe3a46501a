# Every node records and uploads its counts, and an hourly job publishes profiles. See docs/fleet.md,
# which also says how to make the two secrets.
apiVersion: v1
kind: Namespace
metadata:
  name: spgo-bpf
  labels:
    # The recorder needs the node's PID namespace, and capabilities.
    pod-security.kubernetes.io/enforce: privileged
---
apiVersion: v1
kind: ConfigMap
metadata: {name: settings, namespace: spgo-bpf}
data:
  SPGO_BUCKET: s3:profiles
  DEBUGINFOD_URLS: http://debuginfod:8002
  # These define rclone's remote `s3`.
  RCLONE_CONFIG: /dev/null
  RCLONE_CONFIG_S3_TYPE: s3
  RCLONE_CONFIG_S3_PROVIDER: Other
  RCLONE_CONFIG_S3_ENDPOINT: https://s3.example
  RCLONE_CONFIG_S3_ENV_AUTH: "false"
  RCLONE_CONFIG_S3_NO_CHECK_BUCKET: "true"
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: recorder, namespace: spgo-bpf}
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: spgo-bpf-recorder}
  updateStrategy:
    rollingUpdate: {maxUnavailable: 10%}
  template:
    metadata:
      labels: {app.kubernetes.io/name: spgo-bpf-recorder}
    spec:
      hostPID: true
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 120
      nodeSelector: {kubernetes.io/os: linux}
      tolerations:
        - {operator: Exists, effect: NoSchedule}
      initContainers:
        - name: upload
          image: localhost/spgo-fleet:0.1.0
          # A sidecar stops after the recorder, and so uploads its last counts.
          restartPolicy: Always
          args: [upload, /var/lib/spgo-bpf, --every, "600"]
          envFrom:
            - configMapRef: {name: settings}
            - secretRef: {name: upload-keys}
          securityContext:
            runAsUser: 65534
            runAsGroup: 65534
            runAsNonRoot: true
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            seccompProfile: {type: RuntimeDefault}
            capabilities: {drop: [ALL]}
          resources:
            requests: {cpu: 5m, memory: 32Mi}
            limits: {memory: 256Mi}
          volumeMounts:
            - {name: store, mountPath: /var/lib/spgo-bpf, readOnly: true}
      containers:
        - name: record
          image: localhost/spgo-bpf:0.1.0
          # Add --include for the programs that you build. --keep is how long the bucket may be away.
          args: [record, --all, --output, /var/lib/spgo-bpf, --keep, 3d, --max-size, 1G]
          securityContext:
            # Kubernetes hands capabilities to no other user.
            runAsUser: 0
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            seccompProfile: {type: RuntimeDefault}
            # The runtime's profile would keep it from the files of processes that have another.
            appArmorProfile: {type: Unconfined}
            capabilities:
              drop: [ALL]
              # Add SYS_ADMIN where kernel.perf_event_paranoid is above 2, as on Debian and Ubuntu.
              add: [BPF, PERFMON, SYS_PTRACE, DAC_READ_SEARCH, CHECKPOINT_RESTORE]
          resources:
            requests: {cpu: 50m, memory: 128Mi}
            limits: {memory: 1Gi}
          volumeMounts:
            - {name: store, mountPath: /var/lib/spgo-bpf}
      volumes:
        - name: store
          hostPath: {path: /var/lib/spgo-bpf-node, type: DirectoryOrCreate}
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: publish, namespace: spgo-bpf}
spec:
  # By then the nodes have uploaded the past hour.
  schedule: "20 * * * *"
  timeZone: Etc/UTC
  # Jobs that overlap would do no harm, only the same work.
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      completionMode: Indexed
      # Change these two and --shards together.
      completions: 4
      parallelism: 4
      backoffLimitPerIndex: 3
      # A job that is stopped keeps the hours that it has summed, and the next one goes on from there.
      activeDeadlineSeconds: 10800
      template:
        spec:
          restartPolicy: Never
          automountServiceAccountToken: false
          nodeSelector: {kubernetes.io/os: linux}
          containers:
            - name: publish
              image: localhost/spgo-fleet:0.1.0
              # Kubernetes gives each pod its shard, in JOB_COMPLETION_INDEX.
              args: [publish, --shards, "4", --days, "7"]
              envFrom:
                - configMapRef: {name: settings}
                - secretRef: {name: publish-keys}
              securityContext:
                runAsUser: 65534
                runAsGroup: 65534
                runAsNonRoot: true
                allowPrivilegeEscalation: false
                readOnlyRootFilesystem: true
                seccompProfile: {type: RuntimeDefault}
                capabilities: {drop: [ALL]}
              resources:
                requests: {cpu: "1", memory: 1Gi, ephemeral-storage: 5Gi}
                limits: {memory: 4Gi}
              volumeMounts:
                - {name: scratch, mountPath: /tmp}
          volumes:
            - name: scratch
              emptyDir: {sizeLimit: 20Gi}
