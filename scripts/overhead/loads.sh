# shellcheck shell=bash
# The loads. `load_NAME COPY` starts copy 0 or 1 in the cgroup $CGROUP/loadCOPY. It sets TURNS and
# COPIES[COPY] to the arguments of alternate.c, and PIDS[COPY] to what a recorder should attach to.
# shellcheck disable=SC2034 # rounds.sh reads them

# shellcheck source=scripts/lib/servers.sh
source "$(dirname "${BASH_SOURCE[0]}")/../lib/servers.sh"

POD_COUNT=20

# start_in CGROUP COMMAND...: in the background. It is no job of ours, since it ends with its cgroup.
start_in() {
	mkdir -p "$CGROUP/$1"
	(
		echo "$BASHPID" >"$CGROUP/$1/cgroup.procs"
		# The other loads' connections would count among a recorder's descriptors.
		for fd in "/proc/$BASHPID"/fd/[1-9][0-9]; do
			fd=${fd##*/}
			[[ ! -L /proc/$BASHPID/fd/$fd ]] || exec {fd}>&-
		done
		exec "${@:2}"
	) <&0 &
	disown
}

# start_copy COPY COMMAND...
start_copy() {
	start_in "load$1" taskset --cpu-list "$CPU" "${@:2}"
	PIDS[$1]=$!
}

# serve_lines COPY COMMAND...: for a command that answers each line of its input with one of output.
serve_lines() {
	local requests replies
	mkfifo "requests$1" "replies$1"
	exec {requests}<>"requests$1"
	# shellcheck disable=SC2016 # for the inner shell
	start_copy "$1" sh -c 'exec "$@" <"requests$0" >"replies$0"' "$@"
	exec {replies}<"replies$1"
	TURNS=ask COPIES[$1]=$CGROUP/load$1,$requests,$replies
}

load_redis() {
	local port socket server
	port=$(free_port)
	server_describe redis "$port"
	start_copy "$1" "${server[@]}" >>log
	await Redis is_listening "$port"
	exec {socket}<>"/dev/tcp/127.0.0.1/$port"
	printf 'SET key value\r\n' >&"$socket"
	read -r -u "$socket"
	TURNS=ask COPIES[$1]=$CGROUP/load$1,$socket,$socket
}

load_nginx() {
	local port server
	port=$(free_port)
	server_describe nginx "$port"
	start_copy "$1" "${server[@]}" -g 'worker_processes 2;'
	await nginx is_listening "$port"
	start_in clients taskset --cpu-list "$CPU" wrk --threads 1 --connections 16 \
		--duration "$TIME_LIMIT" "http://127.0.0.1:$port/index.html" >>log
	TURNS=resume COPIES[$1]=$CGROUP/load$1,$!
}

load_commands() {
	serve_lines "$1" sh -c 'while read -r line; do ls /usr | sort | wc -l; done'
}

# A file for each copy, so that --exe can tell them apart.
load_threads() {
	cp "$BUILD/scripts/overhead/thread_server" "server$1"
	serve_lines "$1" "./server$1"
}

# Without a random layout, one compilation takes more nearly as long as the next.
load_clang() {
	# shellcheck disable=SC2016 # for the inner shell
	serve_lines "$1" setarch --addr-no-randomize sh -c \
		'while read -r line && clang++-19 -O2 -S -o /dev/null "$0"; do echo; done' \
		"$WORKLOADS/shapes.cc"
	TURNS=race
}

# first_child PID: sets REPLY.
first_child() {
	REPLY=$(pgrep --oldest --parent "$1")
}

has_threads() {
	(($(wc -l <"$CGROUP/$1/cgroup.threads") >= $2))
}

# A PID namespace with 500 processes of 100 binaries. Their 2,000 threads queue for requests.
load_crowded_pod() {
	local tenants script="requests = requests or io.open('requests$1') requests:read()
		$TENANT_REQUEST io.write('\\n') io.flush()"
	tenants=$(tenants_build)
	# shellcheck disable=SC2016 # for the inner shell
	serve_lines "$1" unshare --pid --fork --mount-proc sh -c 'for program in "$0"/tenant1??; do
		for copy in 1 2 3 4 5; do "$program" 4 0 "$1" & done; done; wait' "$tenants" "$script"
	await "the pod's threads" has_threads "load$1" 2000
	await "the pod" first_child "${PIDS[$1]}"
	PIDS[$1]=$REPLY
}

# PID namespaces with a service each, which takes 2% of another CPU. There are no copies to compare:
# the outsider is alternate.c itself.
load_small_pods() {
	local tenants pod
	(($1 == 0)) || return 0
	tenants=$(tenants_build)
	for ((pod = 0; pod < POD_COUNT; pod++)); do
		start_in "load$pod" taskset --cpu-list $((CPU ? 0 : 1)) unshare --pid --fork --mount-proc \
			"$tenants/tenant$((100 + pod))" 1 50 "$TENANT_REQUEST"
		await "a pod" first_child $!
		PIDS[pod]=$REPLY
	done
	TURNS=alone
}
