#!/usr/bin/env bats
# Recording with ip and lbr in arm64 guests, with pages of 4 and of 16 KB. arm64_scenarios says how each was recorded.

load ../lib/common
load ../lib/profiles
load ../lib/aarch64
load ../lib/profgen
load ../guest/results
# shellcheck source=scripts/lib/sysroot.sh
source "$SPGO_ROOT/scripts/lib/sysroot.sh"

# shellcheck disable=SC2034 # for results.bash
KERNELS=(6.1-arm64 6.12-arm64-16k)

setup_file() {
	local cross=$BUILD/aarch64

	LUA=$(lua_build clang-19 --target=aarch64-linux-gnu -O2 -g -fdebug-info-for-profiling)
	export LUA PROGRAMS=$BATS_FILE_TMPDIR
	"$A64_GCC" -O2 -g "$WORKLOADS/high_code.c" -o "$PROGRAMS/high_code"
	sysroot_make trixie arm64 --silent --jobs "$(nproc)" SANITIZE= BUILD="$cross" all \
		"$cross"/tests/{tools/trace_branches,guest/replayer.so}
	BUILD=$cross SPGO_BPF=$cross/spgo-bpf play_scenarios "$BATS_TEST_DIRNAME/arm64_scenarios" --timeout 3000
}

# The guest's profile is the one that this machine makes of its counts.
profile_is_ours() {
	"$SPGO_BPF" export out --binary "$LUA" --format llvm-text -o ours.txt
	cmp ours.txt out/lua.prof
}

clang_applies_profile() {
	compile_lua_file lvm.c clang-19 --target=aarch64-linux-gnu -O1 -gline-tables-only -fprofile-sample-use=ours.txt \
		-Rpass-analysis=sample-profile 2>remarks
	grep -qE 'Applied [1-9][0-9]* samples from profile' remarks
}

@test "ip records Lua, and clang applies the profile" {
	judge ip exited_with 0
	judge ip status_is '.samples > 100 and (.lost | add) == 0'
	judge ip profile_is_ours
	judge ip clang_applies_profile
}

is_all_in_spin_high() {
	"$SPGO_BPF" report out --binary "$PROGRAMS/high_code" --json | jq --exit-status '.functions[0] | .name == "spin_high" and .share > 0.9'
}

@test "code counts for its file at the top of a 48-bit and of a 52-bit address space" {
	judge high exited_with 0
	judge high is_all_in_spin_high
	grep -E 'mapped at 0xffff[0-9a-f]{8}$' "$BATS_FILE_TMPDIR/6.1-arm64/high/log"
	grep 'mapped at 0x8000000000000$' "$BATS_FILE_TMPDIR/6.12-arm64-16k/high/log"
}

@test "the self-test passes" {
	judge self-test exited_with 0
	judge self-test log_has 'The source ip counts correctly'
}

@test "build gives a compiler its flags" {
	judge build exited_with 0
	judge build grep -e '-O2 -c app.c.* -fdebug-info-for-profiling' arguments
}

profile_is_profgens() {
	script_of_trace <(grep -E "^stack| $LUA\$" ../trace) >stacks
	profgen "$LUA" --perfscript stacks --format text -o theirs.txt
	assert_agreement "$LUA"
}

@test "lbr counts BRBE's stacks exactly, on taken branches, and gives llvm-profgen's profile" {
	judge brbe counts_equal ../trace
	judge brbe status_is '.source == "lbr" and .event == "taken-branches" and .samples == 100'
	judge brbe grep 'pmu=armv8_pmuv3_0 .* config=0xc period=10007 branch_sample_type=0x9 ' events
	judge brbe profile_is_ours
	judge brbe profile_is_profgens
}

@test "likewise with a PMU for each kind of core" {
	judge two-kinds counts_equal ../trace
}
