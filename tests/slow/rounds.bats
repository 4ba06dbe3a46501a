#!/usr/bin/env bats
# Lua keeps its gain through three rounds of real recordings.
# shellcheck disable=SC2317 # assert_gain_is_kept calls back

load ../lib/common
load ../lib/rounds

setup() {
	require_bpf
	require_command valgrind
	cd "$BATS_TEST_TMPDIR" || return
}

compile() {
	lua_compile "$@"
}

record() {
	"$SPGO_BPF" record --quiet --source lookahead --frequency 2000 -o "$2" -- "$1" "$WORKLOADS/mix.lua" 200
}

measure() {
	instructions_of "$1" "$WORKLOADS/mix.lua" 10
}

@test "clang keeps Lua's gain" {
	assert_gain_is_kept 1 50 -fprofile-sample-use= clang-19 -O2 -gdwarf-4 -fdebug-info-for-profiling
}

@test "GCC keeps Lua's gain" {
	assert_gain_is_kept 1 50 -fauto-profile= gcc -O2 -g
}
