#!/usr/bin/env bats
# The fleet with real servers, and its manifests before those who would read them.

load ../lib/common
load ../lib/recording
load ../lib/packages
load ../lib/containers

# shellcheck source=scripts/lib/fleet.sh
source "$SPGO_ROOT/scripts/lib/fleet.sh"

readonly FLEET=$DEPLOY/kubernetes/fleet.yaml SIDECAR=$DEPLOY/kubernetes/sidecar.yaml

setup() {
	enter_test_directory
	require_root
	require_command micromamba
}

teardown() {
	[[ ! -d runc ]] || delete_containers
	stop_started
	fleet_stop
}

kubectl() {
	"${in_network[@]}" HOME="$PWD" "$kubernetes/bin/kubectl" --server https://127.0.0.1:6443 \
		--certificate-authority certificates/apiserver.crt --token example "$@"
}

start_api_server() {
	kubernetes=$(conda_prefix kubernetes kubernetes-server kubernetes-client etcd)
	fleet_start_network
	openssl genrsa -out accounts.key 2048
	echo example,tester,1,system:masters >tokens.csv
	start "${in_network[@]}" "$kubernetes/bin/etcd" --data-dir etcd &>etcd.log
	start "${in_network[@]}" "$kubernetes/bin/kube-apiserver" --etcd-servers http://127.0.0.1:2379 \
		--bind-address 127.0.0.1 --advertise-address 127.0.0.1 --endpoint-reconciler-type none \
		--cert-dir certificates --token-auth-file tokens.csv --service-cluster-ip-range 10.0.0.0/24 \
		--service-account-issuer example --service-account-key-file accounts.key \
		--service-account-signing-key-file accounts.key &>apiserver.log
	wait_until kubectl get --raw /readyz
	wait_until kubectl get namespace default
}

# pod_of KIND/NAME FILTER: prints a pod, as a controller would make it from the stored template.
pod_of() {
	kubectl get --namespace spgo-bpf "$1" --output json |
		jq "{apiVersion: \"v1\", kind: \"Pod\", metadata: {name: \"pod\"}, spec: $2.template.spec}"
}

@test "the demo runs the loop, through an outage and a killed job" {
	require_bpf
	run -0 "$SPGO_ROOT/scripts/fleet-demo"
	assert_contains "${lines[-1]}" 'the builds are identical'
}

@test "kube-apiserver accepts the manifests, and would admit their pods" {
	start_api_server
	kubectl apply --validate=strict --warnings-as-errors --filename "$DEPLOY/kubernetes"
	sed s/hostPID/hostPid/ "$FLEET" >misspelt.yaml
	run -1 kubectl apply --validate=strict --filename misspelt.yaml
	assert_contains "$output" 'unknown field'

	kubectl create namespace restricted
	kubectl label namespace restricted pod-security.kubernetes.io/enforce=restricted
	for namespace in spgo-bpf restricted; do
		kubectl create serviceaccount default --namespace $namespace
	done
	pod_of daemonset/recorder .spec >recorder.json
	pod_of cronjob/publish .spec.jobTemplate.spec >publish.json
	kubectl create --namespace spgo-bpf --filename recorder.json
	kubectl create --namespace restricted --filename publish.json
	run -1 kubectl create --namespace restricted --dry-run=server --filename recorder.json
	assert_contains "$output" 'violates PodSecurity'
}

@test "docker-compose accepts the Compose file" {
	compose=$(conda_prefix compose docker-compose)/bin/docker-compose
	run -0 --separate-stderr "$compose" --file "$DEPLOY/compose.yaml" config --format json
	# shellcheck disable=SC2154 # set by run
	assert_equal "$stderr" ''
	assert_equal "$(jq -r '.services["spgo-bpf"].pid' <<<"$output")" service:app
}

@test "the manifests' containers record a node, upload and publish, under runc" {
	require_plain_build
	export PACKAGES=$PWD/packages
	make --silent --directory "$SPGO_ROOT" PACKAGES="$PACKAGES" DIST_BUILD="$BUILD/dist" MACHINES=x86_64 image fleet-image
	unpack_image spgo-bpf
	unpack_image spgo-fleet
	make_app_image "$WORKLOADS/biased.c"
	mkdir releases
	cp "$APP_IMAGE/root/app" releases
	strip "$APP_IMAGE/root/app"

	prepare_container "$SIDECAR" app
	prepare_container "$FLEET" record
	"$SPGO_ROOT/tests/guest/run" --share . --timeout 900 6.1 "$BATS_TEST_DIRNAME/node_scenario"

	fleet_start_network
	fleet_start_debuginfod releases
	fleet_start_s3
	# The settings are the manifest's, but for where the servers are, and the secrets.
	yq -r 'select(.kind == "ConfigMap").data | to_entries[] | "\(.key)=\(.value)"' "$FLEET" |
		grep -vE 'ENDPOINT|URLS' >environment
	fleet_environment | grep -E 'ENDPOINT|URLS|KEY' >>environment
	start_container "$FLEET" upload
	uploader=$(container_pid upload)
	wait_until pgrep --parent "$uploader" --exact sleep
	stop_container upload
	assert_equal "$(<upload.log)" ''
	shards=$(yq 'select(.kind == "CronJob").spec.jobTemplate.spec.completions' "$FLEET")
	for ((shard = 0; shard < shards; shard++)); do
		sed -i /^JOB_/d environment
		echo JOB_COMPLETION_INDEX=$shard >>environment
		run_container "$FLEET" publish
	done

	"${in_network[@]}" "$DEPLOY/spgo-fleet" fetch "$("${in_network[@]}" "$DEPLOY/spgo-fleet" latest app.prof)" app.prof
	"$SPGO_BPF" export volumes/store --binary releases/app | cmp - app.prof
	"${PROFILED_CC[@]}" -fprofile-sample-use=app.prof -Rpass-analysis=sample-profile \
		-c "$WORKLOADS/biased.c" 2>remarks
	grep -qE 'Applied [1-9][0-9]* samples from profile' remarks
}
