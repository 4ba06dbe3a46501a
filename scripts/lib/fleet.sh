# shellcheck shell=bash
# A real S3 server and debuginfod, which keep their files and logs in the current directory.
# debuginfod listens on every address, so both get a network that has nothing but loopback.

# shellcheck source=scripts/lib/cache.sh
source "$(dirname "${BASH_SOURCE[0]}")/cache.sh"
# shellcheck source=scripts/lib/conda.sh
source "$SPGO_ROOT/scripts/lib/conda.sh"
# shellcheck source=tests/lib/wait.bash
source "$SPGO_ROOT/tests/lib/wait.bash"

# Prints the path of seaweedfs's program. The first call downloads it.
fleet_weed() {
	local prefix
	command -v weed && return
	if ! command -v micromamba >/dev/null; then
		echo "the S3 server is seaweedfs. Install micromamba, which can fetch it, or put weed on PATH." >&2
		return 1
	fi
	prefix=$(conda_prefix seaweedfs seaweedfs) && echo "$prefix/bin/weed"
}

# Prints what the manifests' settings and secrets would hold for these servers.
fleet_environment() {
	printf '%s\n' SPGO_BUCKET=s3:profiles DEBUGINFOD_URLS=http://127.0.0.1:8002 no_proxy=127.0.0.1 \
		RCLONE_CONFIG=/dev/null RCLONE_CONFIG_S3_{TYPE=s3,PROVIDER=Other,ENV_AUTH=false} \
		RCLONE_CONFIG_S3_{ENDPOINT=http://127.0.0.1:8333,NO_CHECK_BUCKET=true} \
		RCLONE_CONFIG_S3_{ACCESS_KEY_ID=example,SECRET_ACCESS_KEY=example}
}

# Makes the network. "${in_network[@]}" COMMAND... then runs there, with only those settings.
fleet_start_network() {
	local settings
	unshare --net sh -c 'busybox ip link set lo up && touch network-is-up && exec sleep infinity' 3>&- &
	network_pid=$!
	wait_until test -e network-is-up || return
	mapfile -t settings < <(fleet_environment)
	in_network=(nsenter --net --target "$network_pid" env -i PATH="$PATH" SPGO_BPF="$SPGO_BPF" "${settings[@]}")
}

fleet_s3_takes_writes() {
	local rclone=("${in_network[@]}" rclone --retries 1 --low-level-retries 1)
	"${rclone[@]}" mkdir s3,no_check_bucket=false:probe && "${rclone[@]}" copyto -I s3/keys.json s3:probe/file &&
		"${rclone[@]}" mkdir s3,no_check_bucket=false:profiles
} &>/dev/null

fleet_start_s3() {
	local weed
	weed=$(fleet_weed) && mkdir -p s3 || return
	echo '{"identities": [{"name": "example", "actions": ["Admin"],
		"credentials": [{"accessKey": "example", "secretKey": "example"}]}]}' >s3/keys.json
	# Its sockets in /tmp are named after these ports, and all networks share them.
	grpc_port=$((20000 + network_pid % 3000 * 4))
	"${in_network[@]}" "$weed" -logtostderr server -dir s3 -ip 127.0.0.1 -ip.bind 127.0.0.1 \
		-master.telemetry=false -master.peers none -master.volumeSizeLimitMB 64 -volume.max 100 \
		-volume.preStopSeconds 0 -filer.localSocket s3/filer.socket -s3.localSocket s3/s3.socket \
		-master.port.grpc $grpc_port -volume.port.grpc $((grpc_port + 1)) \
		-filer.port.grpc $((grpc_port + 2)) -s3.port.grpc $((grpc_port + 3)) \
		-s3 -s3.port 8333 -s3.port.iceberg 0 -s3.config s3/keys.json &>>s3.log 3>&- &
	s3_pid=$!
	wait_until fleet_s3_takes_writes
}

fleet_stop_s3() {
	kill "$s3_pid"
	wait "$s3_pid" || true
	s3_pid=''
}

# fleet_is_served ELF: with a new cache, as the client remembers a miss.
fleet_is_served() {
	"${in_network[@]}" DEBUGINFOD_CACHE_PATH="$(mktemp -d "$PWD/debuginfod/cache.XXXXXX")" \
		debuginfod-find debuginfo "$1" &>/dev/null
}

# fleet_start_debuginfod DIRECTORY: serves the programs in it.
fleet_start_debuginfod() {
	local program
	mkdir -p debuginfod
	"${in_network[@]}" DEBUGINFOD_URLS='' debuginfod --port 8002 --database :memory: --concurrency 1 \
		--scan-file-dir "$1" &>debuginfod.log 3>&- &
	debuginfod_pid=$!
	for program in "$1"/*; do
		wait_until fleet_is_served "$program" || return
	done
}

fleet_stop() {
	local pid offset
	for pid in ${s3_pid-} ${debuginfod_pid-} ${network_pid-}; do
		{ kill -KILL "$pid" && wait "$pid"; } 2>/dev/null || true
	done
	for offset in ${grpc_port:+0 1 2 3}; do
		rm -f /tmp/seaweedfs-*-grpc-$((grpc_port + offset)).sock
	done
}
