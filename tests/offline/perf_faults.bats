#!/usr/bin/env bats
# Recordings that would give a wrong profile if they were taken as they are.
# shellcheck disable=SC2154 # set by the library
# bats file_tags=quick

load ../lib/common
load ../lib/perf_data

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	build_loops
}

# samples COUNT ENTRY...
samples() {
	local i
	for ((i = 0; i < $1; i++)); do
		echo "sample 2 a ${*:2}"
	done
}

# Reads the lines after the mapping.
recording() {
	{ echo "$text" && cat; } | make_perf_data --pipe --more-fields >perf.data
}

# Prints how many of 100 counts are in erratic().
erratic_percent() {
	"$SPGO_BPF" export perf.data --binary loops --format llvm-text 2>messages |
		awk -F: '/^[a-z]/ { total[$1] = $2 }
			END { printf "%.0f", 100 * total["erratic"] / (total["erratic"] + total["steady"]) }'
}

@test "runs that go backwards are told, and refused if they are most" {
	samples 20 "$steady" "$steady" | recording
	run -0 "$SPGO_BPF" export perf.data --binary loops -o out.prof
	[[ $output != *dropped* ]]
	{ samples 15 "$steady" "$steady" && samples 5 "$steady" "$erratic"; } | recording
	run -0 "$SPGO_BPF" export perf.data --binary loops -o out.prof
	assert_contains "$output" "warning: dropped 25.0% of the runs of perf.data"
	{ samples 1 "$steady" "$steady" && samples 19 "$steady" "$erratic"; } | recording
	run -1 "$SPGO_BPF" merge perf.data -o out
	assert_contains "$output" "95.0% of its runs go backwards"
}

@test "so are runs that cross a return, in every format" {
	for format in llvm pprof bolt counts; do
		{ samples 15 "$steady" "$steady" && samples 5 "$erratic" "$steady"; } | recording
		run -0 "$SPGO_BPF" export perf.data --binary loops --format $format -o told.$format
		assert_contains "$output" "warning: dropped 25.0% of the runs of loops"
		{ samples 5 "$steady" "$steady" && samples 15 "$erratic" "$steady"; } | recording
		run -1 "$SPGO_BPF" export perf.data --binary loops --format $format -o refused.$format
		assert_contains "$output" "75.0% of its runs do not fit its code"
		[[ ! -e refused.$format ]]
	done
	run -1 "$SPGO_BPF" doctor loops --profile perf.data
	assert_contains "$output" "75.0% of its runs do not fit its code"
}

@test "a newest entry that cannot have followed itself counts once" {
	IFS=/ read -r from to _ <<<"${leave//0x/}"
	samples 10 "$leave" "$leave" "$erratic" "$erratic" | recording
	run -0 "$SPGO_BPF" export perf.data --binary loops --format bolt
	assert_contains "$output" "B $from $to 10 0"
	run -0 "$SPGO_BPF" export perf.data --binary loops --format counts
	assert_contains "$output" "$from->$to:10"

	samples 1 401010/401020/P 401010/401020/P | recording
	assert_equal "$(our_edges perf.data)" "$PWD/loops 1010 1020 none 1 0"
}

@test "on a Skylake every newest entry is left out, wherever the recording names the processor" {
	stack=$(samples 1 401050/401060/P 401030/401040/P 401010/401020/P)
	printf '%s\n' "$stack" 'feature 9 GenuineIntel,6,85,4' | recording
	diff - <(our_edges perf.data) <<-EOF
		$PWD/loops 1010 1020 1030 1 0
		$PWD/loops 1030 1040 none 1 0
	EOF
	printf '%s\n' "$stack" 'feature 9 GenuineIntel,6,106,6' | recording
	assert_equal "$(our_edges perf.data | wc -l)" 3
}

@test "mispredictions and loads are not counted as executions, by each vendor's numbers" {
	while IFS='|' read -r machine good bad; do
		{
			echo "event $good" && samples 9 "$steady" "$steady" && samples 1 "$erratic" "$erratic"
			echo "event $bad" && samples 20 "$erratic" "$erratic"
			echo "feature $machine"
		} | recording
		assert_equal "$(erratic_percent)" 10
		grep 'skipped 20 samples of the event' messages
	done <<-EOF
		9 GenuineIntel,6,106,6|4 20c4 1000|4 c5 1000
		9 GenuineIntel,6,106,6|4 3c 1000|4 1cd 1000
		9 GenuineIntel,6,151,2|a c0c4 1000|a 20d1 1000
		9 AuthenticAMD,25,17,0|4 d1 1000|4 c3 1000
		9 GenuineIntel,6,106,6|4 20c4 1000|4 1234 1000
	EOF

	# Arm's counts would be refused for this binary, so they are only merged.
	{
		echo "event 8 21 1000" && samples 9 "$steady" "$steady"
		echo "event 8 22 1000" && samples 20 "$erratic" "$erratic"
		echo "feature 6 aarch64"
	} | recording
	run -0 "$SPGO_BPF" merge perf.data -o merged
	assert_contains "$output" 'skipped 20 samples of the event'
}

@test "alone, such an event is refused by its number or name, and an unknown one gets a warning" {
	for event in 'c5 1000' '1234 1000 mem-loads,ldlat=30' '18002c2 1000 uops_retired.stall_cycles'; do
		{ echo "event 4 $event" && samples 5 "$steady" "$steady"; } | recording
		run -1 "$SPGO_BPF" export perf.data --binary loops -o out.prof
		assert_contains "$output" "do not tell how often code runs"
	done
	{ echo 'event 4 1234 1000' && samples 5 "$steady" "$steady"; } | recording
	run -0 "$SPGO_BPF" export perf.data --binary loops -o out.prof
	assert_contains "$output" "r1234, which is not known here"
}

@test "a sample weighs as its period, between events and in frequency mode" {
	{
		echo 'event 4 20c4 9000' && samples 10 "$steady" "$steady"
		echo 'event a c0c4 1000' && samples 10 "$erratic" "$erratic"
	} | recording
	assert_equal "$(erratic_percent)" 10
	{
		printf '%s\n' 'event 4 20c4 0' 'period 9000' && samples 10 "$steady" "$steady"
		echo 'period 1000' && samples 10 "$erratic" "$erratic"
	} | recording
	assert_equal "$(erratic_percent)" 10
}

@test "a recording without branches says so" {
	samples 5 0/0/W | recording
	run -1 "$SPGO_BPF" export perf.data --binary loops -o out.prof
	assert_contains "$output" "every branch stack is empty"
}

@test "a mapping without an inode is of the same file as one with it" {
	records=$(printf '%s\n' 'map 1 a 10000 1000 0 5 /gone/app' 'sample 2 a 10010/10020/P' 'sample 2 b 10010/10020/P')
	for other in 'map 1 b 10000 1000 0 0 /gone/app' 'map-id 1 b 10000 1000 0 2222222222222222 /gone/app'; do
		for listed in round 'build-id 2222222222222222 /gone/app'; do
			printf '%s\n' "$other" "$records" "$listed" | make_perf_data >perf.data
			assert_equal "$(our_edges perf.data)" "/gone/app 10 20 none 2 0"
		done
		assert_contains "$("$TEST_TOOLS/dump_counts" perf.data)" $'build-id 2222222222222222\n'
	done
	printf '%s\n' "$other" "$records" 'build-id 3333333333333333 /gone/app' | make_perf_data >perf.data
	assert_equal "$(our_edges perf.data | wc -l)" 2
}
