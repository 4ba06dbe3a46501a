#!/usr/bin/env bats
# What a recording holds and whom it interrupts. scripts/bench/overhead measures what that costs.
# shellcheck disable=SC2016,SC2154 # quoted on purpose; set by the library

load ../lib/common
load ../lib/recording

FAST=(-F 1000 --source ip)

setup_file() {
	A=$(build_copy 0a0a0a0a) BYSTANDER=$(build_copy abcdabcd)
	export A BYSTANDER PROCESSES=$A REQUESTS=$BATS_FILE_TMPDIR/requests
	"${PROFILED_CC[@]}" "$WORKLOADS/requests.c" -o "$REQUESTS"
}

setup() { prepare_to_record; }

teardown() {
	stop_started
	remove_cgroups
}

# descriptors PATTERN: how many of the recorder's lead to such a path.
descriptors() {
	find "/proc/$recorder/fd" -lname "$1" 2>/dev/null | wc -l
}

# Of 80. The period is longer than a request, so events on threads would give 0.
assert_requests_have_their_share() {
	local share
	share=$("$SPGO_BPF" export out --format llvm-text | awk -F: '
		$1 == "request" { request = $2 } $1 == "background" { background = $2 }
		END { print int(100 * request / (request + background)) }')
	((share >= 55 && share <= 95)) || fail "requests have $share%"
	status_holds '(.lost | add) == 0 and .samples == ([.binaries[].samples] | add) + (.elsewhere | add)'
}

@test "a thread for each request gets its share, as a command and by --exe" {
	start "$BYSTANDER" spin 60000
	"$SPGO_BPF" -o out -F 400 --interval 0.5 --source ip -- "$REQUESTS"
	assert_requests_have_their_share
	assert_not_counted abcdabcd "$(build_id "$SPGO_BPF")"
	rm -r out
	start_recorder --exe "$REQUESTS" -F 400 --source ip
	"$REQUESTS"
	stop_recorder
	assert_requests_have_their_share
}

@test "there is one event for each CPU, however many threads the targets have" {
	start "$A" crowd 300 gate >ready
	wait_until test -s ready
	start_recorder "${FAST[@]}" --pid "$last"
	assert_equal "$(descriptors '*perf_event*')" "$(getconf _NPROCESSORS_ONLN)"
}

@test "a bystander gives no sample and no CPU time, and its ticks are shown as a cost" {
	start sleep 600
	wait_until grep -q '^Name:.sleep' "/proc/$last/status"
	wait_until grep -q '^State:.S' "/proc/$last/status"
	start_recorder --pid "$last" -F 5000 --source ip
	"$BYSTANDER" spin 600
	assert_equal "$(descriptors '*/abcdabcd')" 0
	stop_recorder
	status_holds '.samples + .target_cpu_seconds + (.lost | add) == 0'
	status_holds '.outsider_cpu_seconds > 0 and .sampling_cpu_seconds >= .outsider_cpu_seconds'
}

@test "the rate falls to its lowest while only others run, and rises when the target wakes" {
	start "$A" spin 600000
	start_recorder --exe "$BYSTANDER" --source ip --interval 1
	wait_until status_holds '.period > 250e6'
	kill "${started[0]}"
	start "$BYSTANDER" spin 600000
	wait_until status_holds '.period < 250e6'
}

@test "a hundred binaries take few descriptors, and each gets its profile" {
	make_cgroups
	start_recorder -F 3000 --source ip --cgroup "$cgroups/own"
	for ((id = 1000; id < 1100; id++)); do
		start "${inside[@]}" "$(build_copy "$id$id")" linger 8 >>ready
	done
	wait_until eval '(($(wc -l <ready) == 100))'
	(($(descriptors "$BATS_FILE_TMPDIR/*") <= 40))
	stop_recorder
	status_holds '[.binaries[] | select(.build_id | test("^(10..){2}$")) | .profile | strings] | length == 100'
}

@test "a file system is free to unmount once its program has ended, and the profile is written" {
	start_volume "$A"
	start_recorder "${FAST[@]}" --exe volume/app --interval 1h
	"${container[@]}" "$PWD/volume/app" spin 300
	wait_until "${container[@]}" umount "$PWD/volume" 2>/dev/null
	wait_until test -e out/app.prof
	stop_recorder
	cmp "$A" out/binaries/0a0a0a0a/app
	status_holds '(.lost | add) == 0'
}

@test "a binary that was closed while cold is opened again once hot, and outlives its container" {
	make_cgroups
	start_recorder -F 3000 --source ip --cgroup "$cgroups/own" --interval 1h
	for ((id = 1000; id < 1045; id++)); do
		start "${inside[@]}" "$(build_copy "$id$id")" linger 8 >>ready
	done
	wait_until eval '(($(wc -l <ready) == 45))'
	mkdir volume
	start "${inside[@]}" unshare --mount sh -c \
		'mount -t tmpfs none volume && cp "$A" volume/app && exec volume/app spin 600000'
	wait_until eval '(($(descriptors "*/volume/app") == 1))'
	kill "$last"
	wait "$last" || true
	stop_recorder
	[[ -s out/app.prof ]]
}

@test "a command is recorded where /proc hides other users' processes" {
	enter_public_directory
	SUDO_UID=65534 SUDO_GID=65534 unshare --mount --pid --fork sh -c \
		'mount -t proc -o hidepid=invisible proc /proc && ./spgo-bpf -o out -- ./0a0a0a0a spin 200'
	status_holds '.binaries[0].samples > 0'
}

@test "a poorer source is named, also with -q" {
	run -0 --separate-stderr "$SPGO_BPF" -q -o out -F 6000 --format counts -- "$A" spin 100
	[[ $(status .source) == lbr ]] && skip "this machine has branch hardware"
	assert_one_message warning "poorer source ip" "lookahead cannot work because"
}
