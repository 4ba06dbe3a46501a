# shellcheck shell=bash
# Runs the containers of Kubernetes manifests under runc, as a kubelet would ask for them:
# `load ../lib/containers`, after packages and recording.

# unpack_image NAME: for setup_file. Leaves NAME.tar's root and configuration under the name of its tag.
unpack_image() {
	local archive=$PACKAGES/$1.tar buildah container image
	buildah=(buildah --root "$PACKAGES/store" --runroot "$PACKAGES/run" --storage-driver vfs)
	image=$PACKAGES/$(tar -xOf "$archive" index.json |
		jq -r '.manifests[0].annotations["org.opencontainers.image.ref.name"]')
	container=$("${buildah[@]}" from --quiet "oci-archive:$archive")
	mkdir -p "$image"
	cp -a "$("${buildah[@]}" mount "$container")" "$image/root"
	"${buildah[@]}" inspect "$container" | jq .OCIv1.config >"$image/config.json"
}

# make_app_image SOURCE [FLAG...]: the examples' application, whose only file is /app.
make_app_image() {
	export APP_IMAGE=$PACKAGES/localhost/app:1.0
	mkdir -p "$APP_IMAGE/root"
	"${PROFILED_CC[@]}" -static "$@" -o "$APP_IMAGE/root/app"
	echo '{"Entrypoint": ["/app", "1000000000000"]}' >"$APP_IMAGE/config.json"
}

# container_of MANIFEST NAME: prints that container, as JSON.
container_of() {
	# shellcheck disable=SC2016 # jq's variable
	yq --arg name "$2" '.. | objects | select(.image and .name == $name)' "$1"
}

runc() {
	command runc --root "$BATS_TEST_TMPDIR/runc" "$@"
}

# A container's name is also its cgroup's, which other runs of the tests must not share.
container_id() {
	echo "spgo-test-${BATS_RUN_TMPDIR##*-}-$1"
}

# container_pid NAME
container_pid() {
	runc state "$(container_id "$1")" | jq -e '.pid | select(. > 0)'
}

# prepare_container MANIFEST NAME [NEIGHBOUR]
#
# The container shares only the PID namespace of NEIGHBOUR, or runc's for hostPID, which is for guests.
# Each volume is the directory volumes/NAME. For envFrom it gets the lines of the file `environment`,
# and the network of scripts/lib/fleet.sh.
prepare_container() {
	local bundle=$BATS_TEST_TMPDIR/bundles/$2 container image volume namespace='' environment=''

	container=$(container_of "$1" "$2")
	image=$PACKAGES/$(jq -r .image <<<"$container")
	[[ -d $image ]] || fail "$1 names an image that was not built: $image" || return
	[[ -z ${3-} ]] || namespace=/proc/$(container_pid "$3")/ns/pid
	[[ -z $(yq ".. | objects | select(.hostPID and .containers[].name == \"$2\")" "$1") ]] || namespace=host
	! jq -e .envFrom <<<"$container" >/dev/null || environment=$(<environment)
	for volume in $(jq -r '.volumeMounts[]?.name' <<<"$container"); do
		install -d -m 777 "volumes/$volume"
	done
	rm -rf "$bundle" && mkdir -p "$bundle" && runc spec --bundle "$bundle"
	jq --argjson container "$container" --slurpfile image "$image/config.json" \
		--arg root "$image/root" --arg volumes "$PWD/volumes" --arg namespace "$namespace" \
		--arg environment "$environment" --arg network "/proc/${network_pid-}/ns/net" \
		--from-file "$SPGO_ROOT/tests/lib/container_spec.jq" \
		"$bundle/config.json" >"$bundle/changed" && mv "$bundle/changed" "$bundle/config.json"
}

# start_container MANIFEST NAME [NEIGHBOUR]: its output goes to NAME.log.
start_container() {
	prepare_container "$@" || return
	runc run --detach --bundle "$BATS_TEST_TMPDIR/bundles/$2" "$(container_id "$2")" \
		</dev/null &>"$2.log" 3>&- || fail "$(<"$2.log")"
}

# run_container MANIFEST NAME: waits for it, and returns its status.
run_container() {
	prepare_container "$@" &&
		runc run --bundle "$BATS_TEST_TMPDIR/bundles/$2" "$(container_id "$2")" </dev/null
}

container_has_stopped() {
	[[ $(runc state "$(container_id "$1")" | jq -r .status) == stopped ]]
}

# stop_container NAME
stop_container() {
	runc kill "$(container_id "$1")" TERM && wait_until container_has_stopped "$1"
}

# For teardown.
delete_containers() {
	local id
	tail --lines 20 ./*.log 2>/dev/null || true
	for id in $(runc list --quiet | sort --reverse); do
		runc delete --force "$id"
	done
}
