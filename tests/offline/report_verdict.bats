#!/usr/bin/env bats
# The verdict names what is wrong with a recording, and the remedy.
# shellcheck disable=SC2154 # set by lib/recording

load ../lib/common
load ../lib/profiles
load ../lib/recording
load ../lib/report

setup_file() {
	export PROCESSES=$BATS_FILE_TMPDIR/processes
	"${PROFILED_CC[@]}" "$WORKLOADS/processes.c" -o "$PROCESSES"
}

setup() {
	enter_test_directory
}

teardown() {
	stop_started
}

# assert_problem ID PART...: in JSON and in the terminal, and in the line that ends a recording.
assert_problem() {
	local part text
	report_holds "[.verdict.problems[].id] | index(\"$1\")" out
	text=$("$SPGO_BPF" report out)
	for part in "${@:2}"; do
		assert_contains "$text" "$part"
		assert_contains "$("$TEST_TOOLS/verdict_line" out)" "$part"
	done
	assert_equal "$("$TEST_TOOLS/verdict_line" out)" "$(jq --raw-output .verdict.line report.json)"
}

# store_run DIRECTORY RUN JSON: counts, and a status with these members.
store_run() {
	echo "$(address_of "$PROCESSES" main) 5000" | store_counts "$PROCESSES" "$1" --source ip --run-id "$2"
	mkdir -p "$1/status"
	jq --arg run "$(printf %032d "$2")" --arg build_id "$(build_id "$PROCESSES")" \
		'{ $run, elapsed_seconds: 60, target_cpu_seconds: 50, binaries: [{ $build_id, samples: 5000 }] } + .' \
		<<<"$3" | tee "$1/status.json" >"$1/status/$2.json"
}

@test "a one-second recording" {
	require_bpf
	"$SPGO_BPF" -o out -- "$PROCESSES" spin 1000 2>log
	assert_problem short_recording "The recording is short" "Record a whole, typical workload"
	assert_equal "$(tail -n 1 log)" "spgo-bpf: $(jq --raw-output .verdict.line report.json)"
}

@test "a target that only slept" {
	require_bpf
	start sleep 1000
	wait_until grep -q '(sleep) S' "/proc/$last/stat"
	"$SPGO_BPF" --quiet -o out --pid "$last" --duration 0.3
	[[ -z $(find out -name '*.spgo') ]]
	assert_problem idle "No samples" "slept" "Record while it is busy"
	report_holds '.verdict.enough == false' out
}

@test "a target that runs mostly generated code" {
	require_bpf
	for source in ip lookahead; do
		rm -rf out
		"$SPGO_BPF" --quiet -o out --source "$source" -F 1000 -- "$PROCESSES" generated
		assert_problem generated_code "mostly generated code" "turn the JIT off"
	done
}

@test "losses are summed over the runs that are reported, by reasons old and new" {
	store_run fleet/a 1 '{"samples": 6000, "lost": {"table_full": 700, "remapped": 0}, "elsewhere": {"moon": 500}}'
	store_run fleet/b 2 '{"samples": 6500, "lost": {"table_full": 200, "gremlins": 3}}'
	echo '{"run": "of other counts", "samples": 1000000}' >fleet/b/status/other.json
	echo '{"run": ' >fleet/b/status/damaged.json
	mkfifo fleet/b/status/pipe.json
	report_holds '.verdict | .enough, .attributed_share == 0.8, .lost_share == 0.16, .seconds == 120,
		([.lost[] | { (.reason): .count }] | add == { table_full: 900, gremlins: 3 }),
		[.elsewhere[] | .reason, .share] == ["moon", 0.04], [.problems[].id] == ["loss"]' fleet
	report_holds '.verdict.seconds == 60' fleet/a/counts/*/*.spgo
	mv fleet/a out
	assert_problem loss "8.3% of the samples were lost" "--table-slots"
	store_run out 1 '{"samples": 6000, "lost": {"table_full": 700, "multiplexed": 6000}}'
	assert_problem loss "mostly as table_full"
}

@test "walks that gave no branches are named, unless they may have been in generated code" {
	store_run out 1 '{"samples": 5000, "walks": {"ended": {"undecoded": 1900, "evicted": 100}}}'
	assert_problem void_walks "40.0% of the samples gave no branches" "Record again" "Biased samples"
	report_holds '.verdict.enough == false' out
	store_run out 1 '{"samples": 7000, "walks": {"ended": {"undecoded": 2000}}, "elsewhere": {"generated_code": 2000}}'
	report_holds '.verdict.problems == []' out
}

@test "a good recording has no problems, and counts without a status are still judged" {
	store_run out 1 '{"samples": 5001, "lost": {"empty_stack": 1}}'
	report_holds '.verdict | .enough and .problems == [] and .more_seconds == 0' out
	rm -r out/status*
	report_holds '.verdict | .enough and .lost_share == null' out
	assert_contains "$("$SPGO_BPF" report out)" "losses are unknown"
}

@test "the time that was recorded is that of the counts at hand, not of their whole run" {
	store_run out 1 '{"samples": 50000}'
	jq '.binaries[0].samples = 50000' out/status.json >out/status/1.json
	report_holds '.verdict.seconds == 6' out
}

@test "a recorder that has only just begun is not taken for one of a sleeping target" {
	require_bpf
	start sleep 1000
	wait_until grep -q '(sleep) S' "/proc/$last/stat"
	start_recorder --pid "$last" --interval 1h
	assert_problem not_saved_yet SIGUSR1
}
