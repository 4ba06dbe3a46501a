#!/usr/bin/env bats
# The harness of the gain benchmarks. No test here judges a time.

load ../lib/common
load ../lib/profiles
load ../lib/recording

GAINS=$SPGO_ROOT/scripts/gains

setup() { enter_test_directory; }

study() {
	env -u MAKEFLAGS SPGO_TEST_CACHE="$PWD/cache" "$SPGO_ROOT/scripts/bench/gains" --programs demo --compilers clang-19 \
		--orders 2 --seconds 1 --results results "$@"
}

@test "the suite says how long it takes, writes its results, and resumes" {
	require_bpf
	run -0 study --builds=control,lookahead,instrumented,bolt
	assert_contains "${lines[0]}" "This takes about"
	assert_equal "$(jq -c '.programs[].builds | map(.build)' results.json)" '["control","lookahead","instrumented","bolt"]'
	jq -e '(.timings | length == 5 * 2 * 2 and all(.seconds > 0)) and .recordings[0].samples > 0' results.json
	assert_contains "$(<results.svg)" "demo, clang-19"
	grep 'with the profile, covering' cache/gains/default/*-build-lookahead-*.log
	for build in lookahead instrumented; do
		run -1 cmp -s cache/gains/default/*-build-{plain,$build}-*/program-1
	done
	for build in plain lookahead; do
		for order in 1 2; do
			echo $((0x$(address_of cache/gains/default/*-build-$build-*/program-$order main) % 64))
		done | { read -r first && read -r second && assert_equal $(((second - first) & 63)) 16; }
	done

	mv results.json first.json
	interrupted=(cache/gains/default/*-time-30-2-*.done)
	rm "${interrupted[0]}"
	run -0 study --builds 'control, lookahead instrumented bolt'
	assert_equal "$(grep -o 'clang-19: .*' <<<"$output")" "clang-19: time-30-2"
	kept='.timings | map(select(.job == "20"))'
	assert_equal "$(jq "$kept" results.json)" "$(jq "$kept" first.json)"

	echo older >cache/gains/default/stamp
	run -2 study
	assert_contains "$output" "has changed since the run 'default' began"
}

@test "builds that print different results, fail or print nothing are not timed" {
	printf '#!/bin/sh\necho %s\n' 1 >one
	printf '#!/bin/sh\necho %s\n' 2 >two
	chmod +x one two
	in_turns() { BUILD=${TEST_TOOLS%/tests/tools} bash -c 'source "$0" && run_in_turns 1 "$@" --' "$GAINS/timing.sh" "$@"; }
	run -0 in_turns ./one ./one
	run -1 in_turns ./one ./two
	assert_contains "$output" "different results"
	run -1 in_turns ./one /bin/false
	assert_contains "$output" "/bin/false"
	assert_contains "$output" "failed with status 1"
	run -1 in_turns /bin/true /bin/true
	assert_contains "$output" "printed nothing"
}

@test "servers are timed on whole replies, and one that fails or answers with an error is not" {
	ask_in_turns() { "${TEST_TOOLS%/tests/tools}/scripts/gains/ask_in_turns" 1 "$@"; }
	redis=$(command -v redis-server)
	printf '%s\n' 'RPUSH list *2 -1' 'LRANGE list 0 -1' 'GET nothing' 'INCR counter' >requests
	ask_in_turns "$redis" "$redis" -- requests 2 1 >single
	ask_in_turns "$redis" -- requests 2 4 >pipelined
	ask_in_turns "$redis" -- requests 3 4 >longer
	jq -se 'length == 3 and all(.seconds > 0) and (map(.digest) | unique | length) == 1' single pipelined
	[[ $(jq .digest longer) != "$(jq .digest pipelined)" ]]

	echo 'INCR list' >>requests
	run -1 ask_in_turns "$redis" -- requests 1 1
	assert_contains "$output" "answers -WRONGTYPE"
	run -1 ask_in_turns /bin/false -- requests 1 1
	assert_contains "$output" "/bin/false does not listen"
}

@test "a bad option is refused by name" {
	for arguments in '--programs perl' '--builds fast' '--orders 0' '--orders' '--run ../x' '--frobnicate 1' \
		'--programs lua --compilers gcc-12 --jobs trained'; do
		read -ra words <<<"$arguments"
		run -2 study "${words[@]}"
		assert_contains "$output" "See --help."
	done
}

# rows PROGRAM BUILD SECONDS...: one for each link order.
rows() {
	jq -nc --arg program "$1" --arg build "$2" '$ARGS.positional | to_entries[] |
		{kind: "timing", $program, compiler: "cc", $build, set: "timing", job: "a", order: .key, seconds: .value}' \
		--jsonargs "${@:3}"
}

# Worked by hand: the logarithms of 0.8, 0.9 and 1 have the mean −0.10950 and the standard error 0.06445.
@test "the summary has the right means, intervals and shares" {
	{
		rows x plain 1 2 4 && rows x lookahead 0.8 1.8 4 && rows x instrumented 0.6 1.6 4
		rows '<y>' plain 1 1 1 && rows '<y>' lookahead 1 1 1 && rows '<y>' instrumented 1 1 1
	} | jq --slurp --from-file "$GAINS/summary.jq" >results.json
	thousandths() { jq -c "$1 | [.low, .value, .high | . * 1000 | round]" results.json; }
	assert_equal "$(thousandths '.programs[0].builds[0].ratio')" '[679,896,1183]'
	assert_equal "$(thousandths '.programs[0].builds[0].share')" '[500,500,500]'
	assert_equal "$(thousandths '.means[0].builds[0].ratio')" '[824,947,1088]'
	assert_equal "$(jq '.programs[1].builds[0].share' results.json)" null
	assert_contains "$(jq -r --from-file "$GAINS/table.jq" results.json)" '| x | cc | timing | 10.4 ± 25.2 |'
	assert_contains "$(jq -r --from-file "$GAINS/chart.jq" results.json)" '&lt;y&gt;, cc'
}
