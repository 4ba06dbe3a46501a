# shellcheck shell=bash
# For the tests that record on this machine: `load ../lib/recording`, after common.

PROFILED_CC=(clang-19 -O1 -g -fdebug-info-for-profiling)

# Before a cgroup's directory and a command.
# shellcheck disable=SC2016
IN_CGROUP=(sh -c 'echo $$ >"$0/cgroup.procs" && exec "$@"')

# For setup_file.
build_processes() {
	export PROCESSES=$BATS_FILE_TMPDIR/processes
	"${PROFILED_CC[@]}" "$WORKLOADS/processes.c" -o "$PROCESSES"
}

# For setup. Under sudo, the output would belong to a user who cannot reach bats's directories.
enter_test_directory() {
	unset SUDO_UID SUDO_GID
	cd "$BATS_TEST_TMPDIR" || return
	started=()
}

# The same, in a file whose tests all record. This bats cannot skip from setup_file.
prepare_to_record() {
	enter_test_directory
	require_bpf
}

# For teardown.
stop_started() {
	((${#started[@]} == 0)) || { kill -KILL "${started[@]}"; wait "${started[@]}"; } 2>/dev/null || true
	[[ -z ${public-} ]] || rm -rf "$public"
}

# start COMMAND...: in the background, with its pid in $last.
start() {
	"$@" 3>&- &
	last=$!
	started+=("$last")
}

# For setup: makes the cgroups $cgroups/{own,other}. "${inside[@]}" runs a command in the first.
make_cgroups() {
	hierarchy=$(findmnt --noheadings --first-only --types cgroup2 --output TARGET) ||
		skip "needs cgroup v2"
	cgroups=$(mktemp -d "$hierarchy$(sed -n 's/^0:://p' /proc/self/cgroup | sed 's,/$,,')/spgo-test.XXXXXX") ||
		skip "may not create a cgroup"
	mkdir "$cgroups"/{own,other}
	inside=("${IN_CGROUP[@]}" "$cgroups/own")
}

# For teardown.
remove_cgroups() {
	[[ -n ${cgroups-} ]] || return 0
	remove_cgroup "$cgroups"
}

# remove_cgroup DIRECTORY: with all that is in it.
remove_cgroup() {
	echo 1 >"$1/cgroup.kill"
	wait_until grep -q 'populated 0' "$1/cgroup.events"
	find "$1" -type d -delete
}

# start_inside COMMAND...
start_inside() {
	start "${inside[@]}" "$@"
	wait_until grep -qx "$last" "$cgroups/own/cgroup.procs"
}

# A pod: a PID namespace whose first process is $pod. "${enter[@]}" runs a command in it.
start_pod() {
	start unshare --pid --fork --mount-proc --kill-child sleep 600
	wait_until pgrep --parent "$last" --exact sleep >pod
	pod=$(<pod)
	# shellcheck disable=SC2034 # for the caller
	enter=(nsenter --target "$pod" --pid --mount --wd="$PWD")
}

# start_volume PROGRAM: a mount namespace in which that is volume/app. "${container[@]}" runs a command there.
start_volume() {
	mkdir volume
	# shellcheck disable=SC2016 # for the inner shell
	start unshare --mount sh -c 'mount -t tmpfs none volume && cp "$0" volume/app && exec sleep 600' "$1"
	# shellcheck disable=SC2034 # for the caller
	container=(nsenter --target "$last" --mount --wd="$PWD")
	wait_until grep -qx sleep "/proc/$last/comm"
}

# start_target MODE: a `processes` that waits for the file `gate`, with its pid in $target.
start_target() {
	start "$PROCESSES" "$1" gate >"$1.ready"
	# shellcheck disable=SC2034 # for the caller
	target=$last
	wait_until test -s "$1.ready"
}

# start_recorder ARGUMENT...: returns once it records into `out`, with its pid in $recorder.
start_recorder() {
	rm -f out/status.json
	start "$SPGO_BPF" -o out "$@" 2>recorder.log
	recorder=$last
	wait_until recorder_has_started
	[[ -e out/status.json ]] || fail "$(<recorder.log)"
}

# start_wrapped_recorder SCRIPT ARGUMENT...: the script ends by executing "$@", the recorder.
start_wrapped_recorder() {
	printf '#!/bin/sh\nset -e -- "%s" "$@"\n%s\n' "$SPGO_BPF" "$1" >wrapper
	chmod +x wrapper
	SPGO_BPF=./wrapper start_recorder "${@:2}"
}

recorder_has_started() {
	[[ -e out/status.json ]] || ! kill -0 "$recorder" 2>/dev/null
}

# await_drain: asks $recorder for a drain, and returns once one that began after the call is over.
await_drain() {
	local before
	for _ in first second; do
		before=$(status .drains)
		kill -USR1 "$recorder"
		wait_until status_holds ".drains > $before"
	done
}

# build_copy ID: prints the path of a `processes` whose name and build id are both that.
build_copy() {
	[[ -e $BATS_FILE_TMPDIR/processes.o ]] ||
		"${PROFILED_CC[@]}" -fno-pie -c "$WORKLOADS/processes.c" -o "$BATS_FILE_TMPDIR/processes.o"
	clang-19 -no-pie -Wl,--build-id="0x$1" "$BATS_FILE_TMPDIR/processes.o" -o "$BATS_FILE_TMPDIR/$1"
	echo "$BATS_FILE_TMPDIR/$1"
}

# await_samples BUILD-ID [COUNT]: returns once $recorder has counted that many (20) in that build.
await_samples() {
	wait_until has_samples "$1" "${2:-20}"
}

has_samples() {
	kill -USR1 "$recorder"
	status_holds "any(.binaries[]; .build_id == \"$1\" and .samples >= $2)"
}

stop_recorder() {
	kill -TERM "$recorder"
	wait "$recorder"
}

# assert_not_counted BUILD-ID...
assert_not_counted() {
	local id
	for id; do
		[[ ! -e out/counts/$id ]] || fail "$id has counts: $(<out/status.json)"
	done
}

# await_work PID: returns once that process has used another 0.3 s of CPU time, however busy the machine is.
await_work() {
	wait_until has_used "$1" $(($(user_centiseconds "$1") + 30))
}

has_used() {
	(($(user_centiseconds "$1") >= $2))
}

user_centiseconds() {
	awk '{ print $14 }' "/proc/$1/stat"
}

# pause PID
pause() {
	kill -STOP "$1"
	wait_until grep -q '^State:.T' "/proc/$1/status"
}

# A directory that `nobody` can reach, which bats's are not. stop_started removes it.
enter_public_directory() {
	public=$(mktemp -d /tmp/spgo-test.XXXXXX)
	chmod 755 "$public"
	cp "$PROCESSES" "$SPGO_BPF" "$public"
	SPGO_BPF=$public/spgo-bpf
	cd "$public" || return
}

# status FILTER
status() {
	jq -r "$1" out/status.json
}

# status_holds FILTER
status_holds() {
	jq -e "$1" out/status.json >/dev/null
}

# counted_functions [EXPORT-OPTION...]: the names of the functions with counts in `out`.
# shellcheck disable=SC2120
counted_functions() {
	"$SPGO_BPF" export out --format llvm-text "$@" | sed -nE 's/^([^ :]+):[1-9].*/\1/p'
}

# assert_counted FUNCTION...
assert_counted() {
	local function counted
	counted=$(counted_functions)
	for function; do
		assert_contains $'\n'"$counted"$'\n' $'\n'"$function"$'\n'
	done
}

# stored_samples ELF
stored_samples() {
	"$TEST_TOOLS/dump_counts" "out/counts/$(build_id "$1")" |
		awk '$1 == "stratum" { sum += $9 + $10 } END { print sum }'
}

build_id() {
	readelf --notes "$1" | awk '/Build ID/ { print $3 }'
}

# assert_one_message PART...: standard error, from `run --separate-stderr`, is one line with each.
assert_one_message() {
	local part
	# shellcheck disable=SC2154 # set by run
	assert_equal "${#stderr_lines[@]} line: $stderr" "1 line: $stderr"
	for part; do
		assert_contains "$stderr" "$part"
	done
}
