#!/usr/bin/env bats
# What the kernel's own driver withholds from lbr, and what it costs. The emulator's exact trace is
# the judge. sharing_the_pmu_scenarios says how each scenario was recorded.

load ../lib/common
load ../guest/results

setup() {
	LUA=$(lua_build_clang)
	export LUA
}

# play SCENARIO [KERNEL]: by default under both kernels.
play() {
	# shellcheck disable=SC2034 # for results.bash
	(($# == 1)) || KERNELS=("$2")
	SCENARIO=$1 play_scenarios "$BATS_TEST_DIRNAME/sharing_the_pmu_scenarios" --pmu-model skylake --timeout 3600
}

# weights_make_up_for REASON: by the stored periods, the samples stand for all taken branches. The
# bounds are wide because the estimates rest on time, which in a guest also passes while it waits.
# Without the correction, they would stand for about a fifth.
weights_make_up_for() {
	local taken weighed

	exited_with 0
	taken=$("$TEST_TOOLS/compare_edges" maps edges out | jq .taken_branches)
	weighed=$("$TEST_TOOLS/dump_counts" out |
		awk '$1 == "stratum" { sum += $5 * ($9 + $10) } END { printf "%.0f", sum }')
	status_is ".lost.$1 > .samples / 2 and ($weighed / $taken | . > 0.5 and . < 2)"
}

@test "a throttled counter's loss is counted and made up for, and its period grows" {
	play throttled
	judge throttled weights_make_up_for throttled
	judge throttled status_is '.period > 1009'
	judge throttled log_has 'perf_event_max_sample_rate allows only 1000'
}

@test "beside more events than there are counters, lbr starts, and its loss is counted and made up for" {
	play multiplexed
	judge multiplexed weights_make_up_for multiplexed
}

@test "the driver's work at each switch is charged, and windows keep it down without a loss" {
	play switches
	judge switches exited_with 0
	judge switches status_is '.switch_cpu_seconds > 0 and .enabled_share < 1'
	judge switches status_is '.lost.multiplexed <= .samples / 10'
	# The timer beside the counter costs more than this budget has for outsiders, at any period.
	judge switches status_is '.period < 250e6'
}

# Linux 6.12 did not yet apply that limit to them.
@test "a low kernel.perf_event_max_stack does not shorten the branch stacks" {
	play short_call_chains newest
	judge short_call_chains status_is '.branches / .samples > 0.9 * .depth'
}
