#!/usr/bin/env bats
# Choosing the source and its event. sources_scenarios says how each was recorded. What depends on
# the PMU's driver, such as hybrid processors, is in tests/slow/drivers.bats.

load ../lib/common
load ../lib/recording
load results

readonly ALDER_LAKE=Skylake-Client,model=151
readonly USER_BRANCHES='period=10007 branch_sample_type=0x9 exclude=khG'

setup_file() {
	local whole_trace

	LUA=$(lua_build_clang)
	whole_trace=$(trace_lua "$TEST_TOOLS/trace_branches")
	A=$(build_copy 0a0a0a0a) B=$(build_copy 0b0b0b0b)
	export A B LUA TRACE=$BATS_FILE_TMPDIR/trace
	head -n 200 "$whole_trace" >"$TRACE"
	play_scenarios "$BATS_TEST_DIRNAME/sources_scenarios" --cpu "$ALDER_LAKE"
}

profile_names_the_interpreter_loop() {
	grep -q '^luaV_execute:[1-9]' <("$SPGO_BPF" export out --binary "$LUA" --format llvm-text)
}

@test "the ip source loads and counts" {
	judge ip exited_with 0
	judge ip status_is '.source == "ip" and .samples > 0'
	judge ip profile_names_the_interpreter_loop
}

@test "--all covers the machine, and each CPU that comes online" {
	judge machine exited_with 0
	judge machine status_is '[.binaries[].build_id] | sort == ["0a0a0a0a", "0b0b0b0b"]'
	judge machine status_is '.elsewhere.kernel > 0 and .target_cpu_seconds > 0'
}

@test "without branch hardware, auto says why it is not using lbr" {
	judge auto-without-pmu exited_with 0
	judge auto-without-pmu status_is '.source != "lbr" and .samples > 0'
	judge auto-without-pmu log_has 'lbr cannot work because this machine has no PMU'
}

@test "without branch hardware, lbr fails rather than falls back" {
	judge lbr-without-pmu exited_with 125
	judge lbr-without-pmu log_has 'Leave out --source'
	judge lbr-without-pmu test ! -e out/status.json
}

@test "with branch hardware, auto takes lbr and Intel's taken-branch event" {
	judge auto counts_equal "$TRACE"
	judge auto status_is '.source == "lbr"'
	judge auto log_has 'source lbr: this machine has branch hardware'
	judge auto events_are "pmu=cpu type=4 config=0x20c4 $USER_BRANCHES"
}

@test "auto moves on when a busy target yields no sample" {
	judge silent-later exited_with 0
	judge silent-later log_has 'with the source lbr'
	judge silent-later log_has 'goes on with the poorer source ip'
	judge silent-later status_is '.source == "ip" and (.source_reason | startswith("lbr gave no sample"))'
	judge silent-later status_is '.binaries[0] | .build_id == "0a0a0a0a" and .samples > 0'
}

@test "what the kernel throttles is counted as lost, and the rate falls below its limit" {
	judge throttled exited_with 0
	judge throttled status_is '.lost.throttled > 0 and .period >= 1e9 / 250'
	judge throttled log_has 'perf_event_max_sample_rate allows only 250'
}

@test "-e overrides the event" {
	judge chosen-event counts_equal "$TRACE"
	judge chosen-event events_are "pmu=cpu type=4 config=0x1c4 $USER_BRANCHES"
}

@test "CAP_BPF and CAP_PERFMON suffice, except at perf_event_paranoid=3, which is named" {
	judge paranoid-2 exited_with 0
	judge paranoid-2 status_is '.samples > 0'
	judge paranoid-3 exited_with 125
	judge paranoid-3 log_has kernel.perf_event_paranoid
}
