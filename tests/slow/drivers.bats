#!/usr/bin/env bats
# The recorder under the kernel's own drivers, on an emulated PMU. The emulator's exact trace is the
# judge. drivers_scenarios says how each scenario was recorded.

load ../lib/common
load ../guest/results
source "$SPGO_ROOT/scripts/lib/drivers.sh"

setup() {
	LUA=$(lua_build_clang)
	export LUA
	cd "$BATS_TEST_TMPDIR" || return
}

# play MODEL KERNEL SCENARIO...: `judge` then sees the results of this guest alone.
play() {
	KERNELS=("$2")
	rm -rf "${BATS_FILE_TMPDIR:?}/$2"
	SCENARIOS=${*:3} play_scenarios "$BATS_TEST_DIRNAME/drivers_scenarios" --pmu-model "$1" --timeout 3600
}

# figures_are JQ-CONDITION: of compare_edges's figures, together with status.json.
figures_are() {
	exited_with 0
	"$TEST_TOOLS/compare_edges" maps edges out | jq --slurpfile status out/status.json '. + $status[0]' >figures.json
	jq --exit-status "$1" figures.json >/dev/null || fail "the figures fail $1: $(<figures.json)"
}

# If the period times the samples is all taken branches, then each CPU counted the right event.
readonly WHOLLY_SAMPLED='(.samples * .period / .taken_branches - 1 | fabs) < 0.02'

counts_what_ran() {
	figures_are ".false_edges == 0 and .overlap > 90 and $WHOLLY_SAMPLED"
}

# matches_trace_and_perf MODEL
matches_trace_and_perf() {
	local kernel recordings program

	for kernel in "${KERNELS[@]}"; do
		recordings=$(drivers_recordings "$1" "$kernel")
		for program in lua redis; do
			echo "$program, on Linux $kernel:"
			drivers_score $program "$recordings" | tee figures.json
			jq --exit-status ".false_edges == 0 and .overlap >= 95 and $WHOLLY_SAMPLED" figures.json
			# The driver wipes the records at each switch, so a sample right after one can be empty.
			jq --exit-status '.lost < .samples / 500' figures.json
			# Both likenesses are estimates from samples.
			jq --exit-status '.perf_with_perf > 90 and .ours_with_perf > .perf_with_perf - 1.5' figures.json
		done
	done
}

# passes_self_test DEPTH
passes_self_test() {
	jq --compact-output .exactness report.json
	exited_with 0
	jq --exit-status ".exactness.passed and .event == \"taken-branches\" and .cpu.pmus[0].depth == $1" report.json
}

judge_targets_and_perf() {
	judge command figures_are '.false_edges == 0 and .edges > 0'
	judge cgroup counts_what_ran
	# Each sample of perf's freezes the records for a moment, and so leaves a gap in ours.
	judge beside-perf figures_are ".false_percent < 0.1 and .overlap > 90 and $WHOLLY_SAMPLED"
	judge beside-perf perf_saw_what_ran
}

judge_hybrid() {
	judge process counts_what_ran
	judge last-small-core exited_with 0
	judge last-small-core log_has forked
}

perf_saw_what_ran() {
	"$TEST_TOOLS/compare_edges" maps edges perf.data | jq --exit-status '.edges > 100 and .false_percent < 2'
}

@test "AMD: counts match the trace, and the profile matches perf's, for Lua and Redis" {
	matches_trace_and_perf zen4
}

@test "Intel: counts match the trace, and the profile matches perf's, for Lua and Redis" {
	matches_trace_and_perf skylake
}

@test "Zen 4, Linux 6.1: the self-test, a command, a cgroup, and perf at the same time" {
	play zen4 6.1 self-test command beside-perf cgroup
	judge self-test passes_self_test 16
	judge_targets_and_perf
}

@test "Skylake, Linux 6.12: the self-test, a command, a cgroup, and perf at the same time" {
	play skylake 6.12 self-test command beside-perf cgroup
	judge self-test passes_self_test 32
	judge_targets_and_perf
}

@test "Zen 4, Linux 6.12: the self-test, and counters that open but never fire" {
	play zen4 6.12 self-test taken-stands all-stand
	judge self-test passes_self_test 16
	judge taken-stands figures_are '.event == "branches" and .false_edges == 0'
	judge taken-stands log_has 'the counter of all branches'
	judge all-stand exited_with 0
	judge all-stand status_is '.source == "ip" and .samples > 0'
	judge all-stand log_has 'lbr cannot work because the event taken-branches opens but never fires'
}

@test "Skylake, Linux 6.1: the self-test, and records that are doubled or blank" {
	play skylake 6.1 self-test doubled blank
	judge self-test passes_self_test 32
	judge doubled counts_what_ran
	judge blank exited_with 125
	judge blank log_has 'fires, but its samples hold no branches'
}

@test "architectural LBR is counted, and auto moves on when its records turn blank" {
	play sapphirerapids 6.12 process blank-later
	judge process counts_what_ran
	judge blank-later exited_with 0
	judge blank-later log_has 'with the source lbr'
	judge blank-later log_has 'goes on with the poorer source lookahead'
}

@test "a hybrid, Linux 6.1: both kinds of core count, and a target forks once the last small one is offline" {
	play alderlake 6.1 process generic-event last-small-core
	judge_hybrid
	judge generic-event figures_are '.false_edges == 0 and .samples * .period > .taken_branches'
}

@test "a hybrid, Linux 6.12: likewise" {
	play alderlake 6.12 process cgroup last-small-core
	judge_hybrid
	judge cgroup counts_what_ran
}

@test "a hybrid model without small cores is counted, though the driver shows a PMU for them" {
	play alderlake-big 6.1 process
	judge process counts_what_ran
}

@test "a third kind of core is counted" {
	play arrowlake-h newest cgroup
	judge cgroup counts_what_ran
}

@test "without branch records, look-ahead runs on the timer, and on the counter if -c asks for it" {
	play zen2 6.12 walks-on-counter walks-on-timer
	judge walks-on-counter status_is '.source == "lookahead" and .event == "taken-branches"'
	judge walks-on-counter figures_are '.false_edges == 0 and .samples * .period > .taken_branches / 2'
	judge walks-on-counter log_has 'keeps no branch records'
	judge walks-on-timer status_is '.source == "lookahead" and .event == "cpu-clock" and .samples > 0'
}
