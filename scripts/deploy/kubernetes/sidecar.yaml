# spgo-bpf beside one application. See docs/operations.md.
#
#   kubectl exec deployment/app -c spgo-bpf -- cat app.prof >app.prof
apiVersion: apps/v1
kind: Deployment
metadata:
  name: app
spec:
  selector:
    matchLabels: {app: app}
  template:
    metadata:
      labels: {app: app}
    spec:
      # --all then means this pod's processes, and no others.
      shareProcessNamespace: true
      containers:
        - name: app
          image: localhost/app:1.0
      initContainers:
        - name: spgo-bpf
          image: localhost/spgo-bpf:0.1.0
          # This makes it a sidecar, which starts before the application and stops after it.
          restartPolicy: Always
          args: [record, --all, --output, /var/lib/spgo-bpf, --keep, 30d, --max-size, 1G]
          securityContext:
            # Kubernetes hands capabilities to no other user.
            runAsUser: 0
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            seccompProfile: {type: RuntimeDefault}
            capabilities:
              drop: [ALL]
              # Add SYS_ADMIN where kernel.perf_event_paranoid is above 2, as on Debian and Ubuntu.
              add: [BPF, PERFMON, SYS_PTRACE, DAC_READ_SEARCH, CHECKPOINT_RESTORE]
          resources:
            requests: {cpu: 10m, memory: 128Mi}
            limits: {memory: 1Gi}
          volumeMounts:
            - {name: spgo-bpf, mountPath: /var/lib/spgo-bpf}
      volumes:
        # This ends with the pod. A persistent volume keeps the counts, and pods may share it.
        - name: spgo-bpf
          emptyDir: {sizeLimit: 2Gi}
