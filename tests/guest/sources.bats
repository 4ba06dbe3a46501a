#!/usr/bin/env bats
# Choosing the source and its event. sources_scenarios says how each was recorded.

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

@test "auto passes over a counter that opens and never fires" {
	judge silent exited_with 0
	judge silent status_is '.source == "ip" and .samples > 0'
	judge silent log_has 'lbr cannot work because the event taken-branches opens but never fires'
}

@test "where only the architectural event fires, lbr counts all branches" {
	judge raw-event-silent counts_equal "$TRACE"
	judge raw-event-silent status_is '.event == "branches"'
	judge raw-event-silent log_has 'the counter of all branches'
}

@test "lbr is refused if its samples hold no branches" {
	judge empty-stacks exited_with 125
	judge empty-stacks log_has 'fires, but its samples hold no branches'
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

@test "with a PMU that keeps no records, look-ahead runs on the timer, and opens no counter" {
	judge counter-unasked exited_with 0
	judge counter-unasked status_is '.source == "lookahead" and .event == "cpu-clock" and .samples > 0'
	judge counter-unasked test ! -s events
}

# The walks start at the traced addresses, but with the replayer's registers, so they go astray.
@test "with a PMU that keeps no records, -c makes its branch counter trigger look-ahead" {
	judge counters-only exited_with 0
	judge counters-only status_is '.source == "lookahead" and .event == "taken-branches"'
	judge counters-only status_is ".samples == $(grep -c ^stack "$TRACE") and .branches > 0"
	judge counters-only log_has 'keeps no branch records'
	judge counters-only grep -q 'config=0x20c4 period=100003 branch_sample_type=0x0 ' events
}

@test "-e overrides the event" {
	judge chosen-event counts_equal "$TRACE"
	judge chosen-event events_are "pmu=cpu type=4 config=0x1c4 $USER_BRANCHES"
}

# The kernel numbers cpu_atom as it pleases, and the module opens only events of that type.
each_core_type_has_its_event() {
	local atom_type
	atom_type=$(grep -m 1 -oP 'pmu=cpu_atom .* \Ktype=\d+' events)
	events_are "pmu=cpu_core type=4 config=0x20c4 $USER_BRANCHES" \
		"pmu=cpu_atom $atom_type config=0xc0c4 $USER_BRANCHES"
}

@test "a hybrid CPU is counted on both types of core" {
	judge hybrid counts_equal "$TRACE"
	judge hybrid each_core_type_has_its_event
	judge hybrid-generic-event counts_equal "$TRACE"
}

@test "a third kind of core is counted, and a PMU without CPUs is no obstacle" {
	judge three-kinds counts_equal "$TRACE"
	judge three-kinds grep -q 'pmu=cpu_lowpower cpu=1 .* config=0xc0c4' events
}

@test "a target still forks once the last small core is offline" {
	judge last-small-core exited_with 0
	judge last-small-core log_has forked
}

@test "CAP_BPF and CAP_PERFMON suffice, except at perf_event_paranoid=3, which is named" {
	judge paranoid-2 exited_with 0
	judge paranoid-2 status_is '.samples > 0'
	judge paranoid-3 exited_with 125
	judge paranoid-3 log_has kernel.perf_event_paranoid
}
