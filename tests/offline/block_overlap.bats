#!/usr/bin/env bats
# The scorer of scripts/bench/accuracy, on counts whose figures were worked by hand.
# bats file_tags=quick

load ../lib/common

# Four functions of one instruction at 10000 to 10003, and a stub like those of the PLT at 10004.
setup() {
	cd "$BATS_TEST_TMPDIR" || return
	printf '%s\n' '.globl _start' _start: ret ret ret ret 'jmp *%rax' | as -o program.o
	ld -Ttext=0x10000 program.o -o program
	printf '0x%s\n' '10000 1000 1000' '10001 1000 1000' '10002 1000 1000' '10003 6000 6000' '10004 1000 1000' >exact
}

# score RUN...
score() {
	printf '%s\n' $# "$@" 0 | "${TEST_TOOLS%/tests/tools}/scripts/bench/block_overlap" program exact
}

@test "counts in the exact proportions overlap wholly, and have no spread" {
	assert_equal "$(score 10000-10004:1 10003-10003:5)" '100.0 1.0 1.0 3'
}

@test "the spread is among the functions that run equally often, without stubs" {
	assert_equal "$(score 10000-10000:5 10001-10001:10 10002-10002:20 10003-10003:25 10004-10004:40)" '60.0 4.0 4.0 3'
	assert_equal "$(score 10001-10004:1)" '55.0 inf inf 3'
}

@test "counts without runs are refused" {
	run -1 score
	assert_contains "$output" "no runs"
}

@test "a repeated string instruction counts once, not for each round" {
	printf '.globl _start\n_start: rep stosq\nret\n' | cc -x assembler -nostdlib -static -Wl,-Ttext=0x10000 - -o program
	printf '%s\n' '10000 700 7' '10003 7 0' >exact
	[[ $(score 10000-10003:5) == '100.0 '* ]]
}
