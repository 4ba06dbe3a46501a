#!/usr/bin/env bats
# The look-ahead source in arm64 guests. tests/guest/lookahead_scenarios says how each was recorded.

load ../lib/common
load ../guest/results
load ../guest/walks
# shellcheck source=scripts/lib/sysroot.sh
source "$SPGO_ROOT/scripts/lib/sysroot.sh"

# shellcheck disable=SC2034 # for results.bash
KERNELS=(6.1-arm64 6.12-arm64-16k)

setup_file() {
	local name flags cross=$BUILD/aarch64

	export PROGRAMS=$BATS_FILE_TMPDIR/programs
	mkdir "$PROGRAMS"
	flags=$(sysroot_flags trixie arm64)
	sysroot_make trixie arm64 --silent --jobs "$(nproc)" SANITIZE= BUILD="$cross" all "$cross/tests/tools/verifier_margin"
	for name in biased clocks device_reader set_leap_seconds aarch64_corners aarch64_new_thread_pointer; do
		# shellcheck disable=SC2086 # several flags
		clang-19 $flags -D_GNU_SOURCE -O2 -g -static -Wl,--build-id -mbranch-protection=standard -march=armv8.2-a \
			"$WORKLOADS/$name.c" -o "$PROGRAMS/$name"
	done
	BUILD=$cross SPGO_BPF=$cross/spgo-bpf play_scenarios "$SPGO_ROOT/tests/guest/lookahead_scenarios" \
		--timeout 3000 --cpu max,sve-max-vq=2,pauth-impdef=on,pmu=off
}

@test "auto takes look-ahead, which counts a running process's branches at their known odds" {
	judge attached exited_with 0
	judge attached status_is '.source == "lookahead" and .walks.mean_depth > 16'
	judge attached calls_have_their_known_odds
}

@test "the verifier has three quarters of its instructions and a frame of stack to spare" {
	judge margin exited_with 0
	judge margin leaves_a_margin
}

@test "walks return from the vDSO with the kernel's time" {
	judge clocks exited_with 0
	judge clocks status_is '.walks.ended | .full_depth > 0.5 * add and .system_call == 0 and .device_memory == 0'
	judge clocks time_was_always_sane
}

@test "device memory that a target maps during the recording is never read" {
	judge device exited_with 0
	judge device log_has 'the device gives 0x554D4551, and then 0x00000000' # "QEMU"
	judge device status_is '.walks.ended.device_memory > 0'
	judge device status_is '.walks.ended.synchronization > 0'
}

@test "walks know the CPU's signatures and the length of the thread's vectors" {
	judge corners exited_with 0
	judge corners status_is '.walks.ended | .full_depth > 0.5 * add and .fault == 0 and .unsupported_instruction == 0'
}

pointer_was_always_new() {
	local new old
	new=$(arrivals aarch64_new_thread_pointer pointer_is_new) old=$(arrivals aarch64_new_thread_pointer pointer_is_old)
	echo "new $new, old $old"
	((new > 0 && old == 0))
}

@test "after an exec, no walk takes the last program's thread pointer" {
	judge thread-pointer exited_with 0
	judge thread-pointer pointer_was_always_new
}
