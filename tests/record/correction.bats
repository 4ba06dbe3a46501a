#!/usr/bin/env bats
# The recorder's own profile of a program with many system calls is corrected.
# shellcheck disable=SC2154 # set by lib/recording

load ../lib/common
load ../lib/profiles
load ../lib/recording

setup() { prepare_to_record; }

teardown() { stop_started; }

# entries_ratio <PROFILE: of two functions that run equally often, in percent.
entries_ratio() {
	awk -F : '{ heads[$1] = $3 } END { printf "%.0f\n", 100 * heads["accept_request"] / (heads["send_reply"] + 1) }'
}

@test "functions before and after a system call get equal counts" {
	"${PROFILED_CC[@]}" "$WORKLOADS/uneven.c" -o uneven
	start ./uneven
	"$SPGO_BPF" -o out --source lookahead --depth 32 -F 2000 --duration 2 --format llvm-text --pid "$last" 2>log
	assert_contains "$(tail -n 1 log)" "out of balance, and the counts are corrected"
	assert_between "$(entries_ratio <out/uneven.prof)" 65 155
	"$SPGO_BPF" export out --format llvm-text | cmp - out/uneven.prof
	assert_between "$("$SPGO_BPF" export out --format llvm-text --no-correction | entries_ratio)" 200 1000000000
}

@test "the recorder's profile of pseudo-probes is corrected too" {
	clang-19 -O2 -g -fdebug-info-for-profiling -fpseudo-probe-for-profiling "$WORKLOADS/uneven.c" -o uneven
	start ./uneven
	"$SPGO_BPF" -o out --source lookahead --depth 32 -F 2000 --duration 2 --format llvm-text --pid "$last"
	grep -q CFGChecksum out/uneven.prof
	"$SPGO_BPF" export out --format llvm-text | cmp - out/uneven.prof
	"$SPGO_BPF" export out --format llvm-text --no-correction -o raw.prof
	run ! cmp -s raw.prof out/uneven.prof
}
