#!/usr/bin/env bats
# --until-enough: when a recording stops, and how a command runs again.
# shellcheck disable=SC2154,SC2016 # the library sets $recorder and $last; inner shells expand the rest

load ../lib/common
load ../lib/recording

FAST=(-F 2000 --source ip)
# For a few runs that do no work: too few samples for the recorder to see that, however slow they are.
SLOW=(-F 50)

setup_file() { build_processes; }
setup() { prepare_to_record; }
teardown() { stop_started; }

# until_enough ARGUMENT...
until_enough() {
	"$SPGO_BPF" -o out --until-enough "${FAST[@]}" "$@"
}

assert_reason() {
	assert_equal "$(status '"\(.state) \(.until_enough.reason)"')" "finished $1"
}

# assert_enough [REPORT-OPTION...]
assert_enough() {
	assert_reason enough
	assert_equal "$("$SPGO_BPF" report out --json "$@" | jq --raw-output '.verdict | "\(.enough) \(.build_id)"')" \
		"true $(status .until_enough.build_id)"
}

@test "a script runs again until report agrees, and no run is cut short" {
	until_enough -- sh -c 'echo begin >>log; "$PROCESSES" spin 30; echo end >>log' </dev/null
	assert_enough
	assert_equal "$(status .until_enough.build_id)" "$(build_id "$PROCESSES")"
	status_holds '.until_enough | .runs > 3 and .command_status == 0'
	assert_equal "$(grep -c begin log) $(grep -c end log)" "$(status '.until_enough | "\(.runs) \(.runs)"')"
	assert_not_counted "$(build_id "$SPGO_BPF")"
}

@test "a long run is recorded to its end, and then its counts serve the next recording" {
	until_enough -- sh -c '"$PROCESSES" spin 2000; "$PROCESSES" leaderless . >/dev/null'
	assert_enough
	assert_contains "$(counted_functions --binary "$PROCESSES")" early_thread
	until_enough -- "$PROCESSES" spin 100
	assert_enough
	status_holds '.until_enough.samples > .samples + 1000'
}

@test "the counts of an older build do not make a new one enough" {
	cp "$(build_copy 0a0a0a0a)" app
	until_enough -- ./app spin 200
	install "$(build_copy 0b0b0b0b)" app
	until_enough -- ./app spin 50
	assert_enough
	status_holds '.until_enough | .build_id == "0b0b0b0b" and .runs > 1'
}

@test "a hotter program without debug info is not the one that is judged" {
	clang-19 -O1 "$WORKLOADS/processes.c" -o client
	until_enough -- sh -c './client spin 120; "$PROCESSES" spin 60'
	assert_enough --binary "$PROCESSES"
	assert_equal "$(status .until_enough.build_id)" "$(build_id "$PROCESSES")"
}

@test "every run starts as the first did: user, directory, variables, signals, limits and input" {
	enter_public_directory
	install -d -o nobody runs
	printf 'skipped\nwanted\n' >input
	{
		read -r _
		run -7 until_enough "${SLOW[@]}" --user nobody -- bash -c 'n=$(ls runs | wc -l)
			{ id; pwd; env | sort; ulimit -n; cat; ls /proc/self/fd
			grep -E "^(Sig[BI]|Cap|NoNewPrivs|PPid)" /proc/$$/status; } >runs/$n
			((n < 2)) || exit 7'
	} <input
	assert_contains "$output" "bash failed with status 7 in run 3"
	assert_reason command_failed
	grep -qx wanted runs/0
	grep -qx USER=nobody runs/0
	diff runs/0 runs/1
	diff runs/0 runs/2
}

@test "a failure is told from a lack of samples" {
	run -1 until_enough -- sh -c 'exit 3'
	status_holds '.until_enough | .reason == "command_failed" and .command_status == 3'
	printf '#!/bin/sh\nrm once\n' >once
	chmod +x once
	run -127 until_enough "${SLOW[@]}" -- ./once
	assert_reason command_failed
	run -5 until_enough --duration 0.1 -- sh -c 'until grep -qs duration out/status.json; do sleep 0.1; done; exit 5'
	assert_reason command_failed
}

@test "a command that does nothing" {
	run -3 until_enough -- sleep 1
	assert_contains "$output" "sleep is idle"
	assert_reason idle
	start_recorder --until-enough -- sleep 600
	wait_until grep -q "sleep is idle" recorder.log
	stop_recorder || true
	run -3 until_enough -- true
	assert_reason idle
}

@test "a program without debug info, and one that stays in the kernel" {
	clang-19 -O1 "$WORKLOADS/processes.c" -o bare
	run -3 until_enough -- ./bare spin 200
	assert_contains "$output" "without debug info"
	assert_reason no_profile
	run -3 until_enough -- dd if=/dev/urandom of=/dev/null bs=1M count=100
	assert_reason no_profile
}

@test "a pipe that is used up, or a process that is left running, keeps a command from running again" {
	run -3 until_enough "${SLOW[@]}" -- sh -c 'cat; "$PROCESSES" spin 10' <<<input
	assert_contains "$output" "used up the pipe"
	assert_reason cannot_repeat
	until_enough -- sh -c 'sleep 600 & echo $! >>children' >log 2>&1 3>&- || code=$?
	mapfile -t started <children
	assert_equal "$code ${#started[@]}" "3 1"
	assert_reason cannot_repeat
}

@test "a signal reaches a later run, and is no failure of the command" {
	start_recorder --until-enough "${SLOW[@]}" -- sh -c '[ -e first ] || exec touch first; touch second; exec sleep 600'
	wait_until test -e second
	stop_recorder || code=$?
	assert_equal "$code" 3
	assert_reason interrupted
}

@test "a launched server is left running, and its profile is written meanwhile" {
	start_recorder --until-enough "${FAST[@]}" -- "$PROCESSES" linger 2000
	wait_until grep -q "goes on until" recorder.log
	[[ -e out/processes.prof ]]
	stop_recorder
	status_holds '.until_enough | .reason == "interrupted" and .enough and .runs == 1'
}

@test "an attached target has enough, and runs on" {
	start "$PROCESSES" spin 600000
	until_enough --pid "$last"
	assert_enough
	kill -0 "$last"
}

@test "beside another target, the command is a load that runs again" {
	until_enough --exe "$PROCESSES" -- "$PROCESSES" spin 100
	assert_enough
	status_holds '.until_enough.runs > 1'
}

@test "an attached target that outlasts --duration, sleeps or ends" {
	start sleep 600
	target=$last
	run -3 until_enough --pid "$last" --duration 0.2
	assert_reason duration
	run -3 until_enough --pid "$last"
	assert_reason idle
	start_recorder --until-enough "${FAST[@]}" --pid "$last"
	kill "$target"
	wait "$recorder" || code=$?
	assert_equal "$code" 3
	assert_reason target_ended
}

@test "a terminal shows the error while recording" {
	for option in --until-enough ''; do
		rm -rf out
		# The target works until its error has been shown.
		start script --quiet --flush --return --command "$SPGO_BPF -o out ${FAST[*]} $option -- sh -c '
			until grep -aq \"samples  [e]rror [0-9.]*%\" typescript$option; do $PROCESSES spin 100; done
			$PROCESSES spin 10'" "typescript$option" </dev/null >/dev/null
		wait_until grep -aqs 'samples  error [0-9.]*%' "typescript$option"
		wait "$last"
	done
}
