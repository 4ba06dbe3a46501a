#!/usr/bin/env bats
# The look-ahead source under both verifiers. lookahead_scenarios says how each was recorded.

load ../lib/common
load results
load walks

setup_file() {
	local name

	export PROGRAMS=$BATS_FILE_TMPDIR/programs
	mkdir "$PROGRAMS"
	for name in biased clocks device_reader patcher set_leap_seconds; do
		cc -D_GNU_SOURCE -O2 -g -no-pie -pthread "$WORKLOADS/$name.c" -o "$PROGRAMS/$name"
	done
	cc -m32 -nostdlib -static "$WORKLOADS/spin32.S" -o "$PROGRAMS/spin32"
	play_scenarios "$BATS_TEST_DIRNAME/lookahead_scenarios" --append "tsc=reliable clocksource=tsc"
}

@test "auto takes look-ahead, which counts a running process's branches at their known odds" {
	judge attached exited_with 0
	judge attached status_is '.source == "lookahead" and .depth == 32'
	judge attached status_is '.walks.ended.full_depth > 0 and .walks.mean_depth > 16'
	judge attached calls_have_their_known_odds
}

@test "the verifier has three quarters of its instructions and a frame of stack to spare" {
	judge margin exited_with 0
	judge margin leaves_a_margin
}

@test "walks return from the vDSO with the kernel's time" {
	judge clocks exited_with 0
	judge clocks status_is '.walks.ended | .full_depth > 0.8 * add and .system_call == 0'
	judge clocks time_was_always_sane
}

# That walks did read the ordinary page shows that the watchpoint sees them.
only_ordinary_memory_was_read() {
	grep -Ex '[1-9][0-9]* 0' log
}

@test "device memory that a target maps during the recording is never read" {
	judge device exited_with 0
	judge device only_ordinary_memory_was_read
	judge device status_is '.walks.ended.device_memory > 0'
	judge device status_is '.walks.ended.synchronization > 0'
}

# Stale code would never reach second().
calls_follow_the_patch() {
	local first second
	first=$(arrivals patcher first outside) second=$(arrivals patcher second outside)
	echo "first $first, second $second"
	((first > 0 && second > 0))
}

@test "calls from generated code are counted, and follow a patch" {
	judge patched exited_with 0
	judge patched calls_follow_the_patch
}

@test "a 32-bit target gets the ip source, and is told why" {
	judge 32-bit exited_with 0
	judge 32-bit status_is '.source == "ip" and .samples > 0'
	judge 32-bit log_has 'is a 32-bit program'
}

@test "a 32-bit child is not walked, and the summary says so" {
	judge 32-bit-child status_is '.walks.ended.not_64_bit > 0'
	judge 32-bit-child log_has '--source ip'
}
