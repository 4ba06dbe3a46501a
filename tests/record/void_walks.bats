#!/usr/bin/env bats
# Look-ahead where walks are hard to come by. scripts/bench/void_walks measures more programs.
# shellcheck disable=SC2016,SC2154 # quoted on purpose; set by the library

load ../lib/common
load ../lib/recording

setup() { prepare_to_record; }

teardown() { stop_started; }

# Counts the walks that went as far as they may, so that no other end can hide under a new name.
assert_most_walks_go_all_the_way() {
	local share
	status 'del(.binaries) | tojson'
	share=$(status '(.walks.ended | .full_depth + .step_limit + .time_limit + .system_call) /
		(.samples - .elsewhere.kernel + (.lost | add)) * 100 | floor')
	((share >= 85)) || fail "only $share% of the samples in user code gave such a walk"
	status_holds '.walks.mean_depth >= 16'
}

has_walked() {
	status_holds "(.walks.ended | add) >= $1"
}

@test "in a program as large as clang, the first walks give branches" {
	local compilations=0
	# A copy, so that --exe finds no other compiler.
	cp "$(realpath "$(command -v clang-19)")" clang
	start_recorder --source lookahead --exe clang -F 1000 --interval 0.2 --format counts
	until has_walked 500; do
		./clang -resource-dir "$(clang-19 -print-resource-dir)" -O2 -c "$WORKLOADS/shapes.cc" -o /dev/null
		await_drain
		((++compilations < 50))
	done
	stop_recorder
	assert_most_walks_go_all_the_way
}

@test "threads that keep mapping and unmapping memory are walked" {
	"${PROFILED_CC[@]}" -pthread "$WORKLOADS/mappers.c" -o mappers
	"$SPGO_BPF" -o out --source lookahead -F 1000 --format counts -- ./mappers 3000
	has_walked 200
	assert_most_walks_go_all_the_way
}
