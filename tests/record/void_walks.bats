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

# start_32_bit_work OPTION...: behind a shell, so that the recorder cannot know of it beforehand.
start_32_bit_work() {
	cc -m32 -nostdlib -static -Wl,--build-id "$WORKLOADS/spin32.S" -o spin32
	./spin32 || skip "this kernel runs no 32-bit programs"
	start sh -c 'while ./spin32; do :; done'
	start_recorder --pid "$last" -F 500 --interval 0.2 "$@"
}

has_counted_32_bit_code() {
	status_holds 'any(.binaries[]; (.path | endswith("/spin32")) and .samples > 0)'
}

@test "auto moves on to ip when a busy target gives only void walks" {
	start_32_bit_work --format counts
	status_holds '.source == "lookahead"' || skip "this machine has branch hardware"
	wait_until has_counted_32_bit_code
	stop_recorder
	status_holds '.source == "ip" and .depth == 1 and .lost.empty_stack > 0'
	status_holds '.source_reason | startswith("lookahead gave samples without branches")'
}

@test "a source that was named stays, and the recorder warns while it runs" {
	start_32_bit_work --format counts --source lookahead
	wait_until grep -q 'warning: lookahead gave samples without branches.*--source ip' recorder.log
	stop_recorder
	status_holds '.source == "lookahead"'
}
