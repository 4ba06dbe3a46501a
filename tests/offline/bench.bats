#!/usr/bin/env bats
# `bench`. Where a test judges a time, the commands differ many times over.
# shellcheck disable=SC2016,SC2154 # commands for another shell; `run` sets stderr

load ../lib/common

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	gcc -O1 -pthread "$WORKLOADS/burn.c" -o burn
}

setup() {
	require_native
	cd "$BATS_TEST_TMPDIR" || return
	cp "$BATS_FILE_TMPDIR/burn" .
}

# bench_is FILTER ARGUMENT...: leaves the messages in `stderr`.
bench_is() {
	run -0 --separate-stderr "$SPGO_BPF" bench --json "${@:2}"
	jq -e "$1" <<<"$output" >/dev/null || fail "not $1: $output $stderr"
}

count_burners() { pgrep -cf "^$PWD/burn" || true; }
has_burners() { (($(count_burners) == $1)); }

# bats test_tags=quick
@test "the CPU time of pipelines, background jobs and orphans counts" {
	bench_is '.rounds == 2 and .method == "turns" and .outputs == "same" and
		(.commands | map(.round_seconds | length) == [2, 2, 2] and all(.cpu_seconds >= 0.06))' \
		--turns --rounds 2 './burn 30 | ./burn 30' './burn 30 & ./burn 30; wait' '(./burn 60 &) | cat'
}

@test "a large difference is found in either direction, with a row for each command" {
	bench_is '.verdict == "faster" and .saved_percent > 40 and .saved_percent < 90 and .interval_percent > 0 and
		.saved_percent == .commands[1].saved_percent and .commands[2].verdict == "slower"' \
		--rounds 8 './burn 80' './burn 20' './burn 240'
	run -0 "$SPGO_BPF" bench './burn 100' './burn 20'
	assert_contains "$output" "B is faster: it takes"
	assert_contains "$output" "95% interval"
}

# bats test_tags=quick
@test "one round has no interval, and tells nothing apart" {
	bench_is '.interval_percent == null and .verdict == "indistinguishable"' --rounds 1 './burn 50' './burn 20'
	run -0 "$SPGO_BPF" bench --rounds 1 './burn 50' './burn 20'
	assert_contains "$output" "Cannot tell B from A"
}

# bats test_tags=quick
@test "a command that fails is named, with its status and its last messages" {
	for method in --turns --whole-runs --quiet; do
		run -1 --separate-stderr "$SPGO_BPF" bench "$method" './burn 30' 'seq 100000 >&2; printf "\033[2J" >&2; exit 7'
		assert_equal "$output" ""
		assert_contains "$stderr" "B ('seq 100000"
		assert_contains "$stderr" "failed with status 7"
		assert_contains "$stderr" $'  100000\n'
		[[ $stderr != *$'\033'* && ${#stderr} -lt 1000 ]]
	done
	run -1 "$SPGO_BPF" bench no-such-program true
	assert_contains "$output" "a program was not found"
	run -1 "$SPGO_BPF" bench true 'kill -KILL $$'
	assert_contains "$output" "signal 9"
	run -0 "$SPGO_BPF" bench --rounds 1 'no-such-program | cat' true
	assert_contains "$output" "A succeeds, but names a program that was not found"
}

# bats test_tags=quick
@test "outputs that differ are told from an output that varies" {
	bench_is '.outputs == "different"' --rounds 2 'echo 1' 'echo 2'
	assert_contains "$stderr" "the outputs of A and B differ"
	bench_is '.outputs == "varying" and (.commands | map(.output_varies)) == [false, true]' --rounds 2 'echo 1' 'echo $$'
	assert_contains "$stderr" "the output of B varies"
	[[ $stderr != *differ* ]]
}

@test "a huge output takes no memory, and its last byte counts" {
	zeros='head -c 300M /dev/zero'
	command time -o kilobytes -f %M "$SPGO_BPF" bench --json --turns --rounds 1 "$zeros; echo 1" "$zeros; echo 2" >result
	jq -e '.outputs == "different" and .commands[0].output_bytes == 300 * 1048576 + 2' result
	(($(<kilobytes) < 200000))
}

@test "commands that do nothing or only sleep are called that" {
	bench_is '.commands | .[0].too_short and .[1].mostly_waits' --rounds 3 true 'sleep 1'
	assert_contains "$stderr" "A does next to nothing"
	assert_contains "$stderr" "B mostly waits"
}

@test "commands that write to a file never overlap, and alternate" {
	job() { echo "echo $1 >>log; ./burn 30; echo $1 >>log"; }
	bench_is '.method == "whole_runs" and .method_reason == "A writes to log"' --rounds 2 "$(job a)" "$(job b)"
	assert_contains "$stderr" "one after the other"
	[[ $(tr -d '\n' <log) =~ ^aabb(aabbbbaa|bbaaaabb)$ ]]

	rm log
	bench_is '.method == "whole_runs" and .method_reason == null' --whole-runs --rounds 2 "$(job a)" "$(job b)"
	[[ $(tr -d '\n' <log) =~ ^aabb(aabbbbaa|bbaaaabb)$ ]]
}

@test "whatever else must not overlap is seen in the first run" {
	touch file
	while IFS='|' read -r command reason; do
		bench_is ".method_reason | startswith(\"B $reason\")" --rounds 1 : "$command"
	done <<-EOF
		mv file moved; mv moved file|changes moved
		rm -f absent|removes absent
		mktemp -p "$PWD"|creates $PWD/tmp.
		flock 3 3<file|takes a lock
		setsid -w true|starts a session
		./burn 1 socket|uses the network
		./burn 1000 threads|keeps several threads busy
	EOF
}

@test "reading, /dev/null and a temporary file of its own do not keep a command from turns" {
	bench_is '.method_reason // "" | test("writes|creates|removes|changes|uses") | not' --rounds 1 \
		'cat burn >/dev/null 2>/dev/stderr' 'file=$(mktemp); echo 1 >"$file"; bash -c "rm $file"'
}

@test "a command that fails or prints otherwise only in turns is timed in whole runs" {
	(($(nproc) > 1)) || skip "needs two CPUs"
	bench_is '.method_reason == "B failed in turns, but not alone" and .rounds == 2' --rounds 2 : '[ $(nproc) -gt 1 ]'
	bench_is '(.method_reason | test("B prints something else")) and .outputs == "different"' --rounds 2 : nproc
}

@test "processes that outlast a command are ended" {
	bench_is '.method == "whole_runs"' --rounds 1 : "$PWD/burn 60000 &"
	assert_contains "$stderr" "B leaves processes running"
	has_burners 0
}

@test "no process is left after a signal, not even a stopped one, or one that hides and ignores SIGTERM" {
	job="trap '' TERM; (setsid $PWD/burn 60000 &); timeout 100 $PWD/burn 60000 | cat"
	for signal in INT TERM HUP KILL; do
		env --default-signal "$SPGO_BPF" bench --turns "$job" "$job" 2>messages 3>&- &
		wait_until has_burners 4
		kill -"$signal" $!
		status=0 && wait $! || status=$?
		assert_equal "$status" $((128 + $(kill -l "$signal")))
		if [[ $signal == KILL ]]; then
			wait_until has_burners 0
		else
			has_burners 0
			assert_contains "$(<messages)" "interrupted by SIG$signal"
		fi
	done
}

@test "--duration ends a command that hangs, and keeps the rounds before it" {
	run -1 "$SPGO_BPF" bench --duration 0.3 'sleep 600' true
	assert_contains "$output" "--duration passed"
	bench_is '.rounds == 2' --turns --duration 5 --rounds 9 'echo >>runs; [ $(wc -l <runs) -lt 3 ] || sleep 600' true
}

@test "rounds are shown on a terminal, but not with -q or in a pipe" {
	command="$SPGO_BPF bench --rounds 2 true true"
	assert_contains "$(script -qec "$command" /dev/null </dev/null)" "timing: round 2 of 2"
	run -0 script -qec "$command -q" /dev/null </dev/null
	[[ $output == *"95% interval"* && $output != *timing:* ]]
	run -0 sh -c "$command"
	[[ $output != *timing:* ]]
}

# bats test_tags=quick
@test "a bad command line is refused before anything runs" {
	refuses() {
		run -2 "$SPGO_BPF" bench "${@:2}"
		assert_contains "$output" "$1"
	}
	refuses "not 1" 'touch ran'
	refuses "not 27" 'touch ran' {1..26}
	refuses "command 2 is empty" 'touch ran' ''
	refuses --rounds --rounds 0 'touch ran' true
	refuses "Choose one" --turns --whole-runs 'touch ran' true
	[[ ! -e ran ]]
}
