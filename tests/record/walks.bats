#!/usr/bin/env bats
# Look-ahead in generated code, and beside a process that shares the time.
# shellcheck disable=SC2154 # set by lib/recording

load ../lib/common
load ../lib/profiles
load ../lib/recording

setup() { prepare_to_record; }

teardown() { stop_started; }

# arrivals PROGRAM FUNCTION: the weight of the saved branches to its start.
arrivals() {
	"$TEST_TOOLS/dump_counts" --vaddr "out/counts/$(build_id "$1")" |
		awk -v to="$(address_of "$1" "$2")" '$1 == "edge" && $3 "" == to { sum += $5 + $6 } END { print sum + 0 }'
}

@test "walks pass through 16 MB of generated code, and a short way is no likelier than a long one" {
	"${PROFILED_CC[@]}" -fno-unroll-loops -no-pie "$WORKLOADS/emulator.c" -o emulator
	start ./emulator
	start_recorder --source lookahead -F 1000 --walk-time 400 --interval 0.2 --format counts --pid "$last"
	wait_until status_holds '.samples > 2000'
	stop_recorder
	status_holds '.walks.ended | .full_depth + .time_limit > 0.95 * add'
	short=$(arrivals emulator short_way) long=$(arrivals emulator long_way)
	echo "short $short, long $long"
	assert_between $((100 * short / (short + long))) 45 55
}

@test "a walk's clock is never behind a time that another process has stored" {
	"${PROFILED_CC[@]}" -no-pie "$WORKLOADS/time_stamps.c" -o time_stamps
	start ./time_stamps write stamp
	start ./time_stamps read stamp
	start_recorder --source lookahead -F 1000 --interval 0.2 --format counts --pid "$last"
	wait_until status_holds '.samples > 1000'
	stop_recorder
	(($(arrivals time_stamps in_order) > 0))
	assert_equal "$(arrivals time_stamps from_the_future)" 0
}
