#!/usr/bin/env bats
# The look-ahead machine, compiled natively, against the real CPU. None of this needs privilege.

load ../lib/common

readonly CHECKERS=$BUILD/tests/lookahead

setup() {
	[[ $(uname -m) == x86_64 ]] || skip "needs x86-64"
	cd "$BATS_TEST_TMPDIR" || return
}

# check_instructions DIRECTORY CASES
check_instructions() {
	run "$1/check_instructions" 1 "$2"
	((status != 77)) || skip "$output"
}

# check_string_functions DIRECTORY CASES
check_string_functions() {
	run "$1/check_string_functions" 1 "$2"
	((status != 77)) || skip "$output"
}

# walks_are_right BRANCHES OPTION... COMMAND...
walks_are_right() {
	run -0 env -i PATH="$PATH" "$CHECKERS/check_walks" --branches "$@"
	assert_contains "$output" ' 0 wrong walks'
}

# build_mutant FILE OLD NEW CHECKER...: builds those in ./mutant, with one change to the machine.
build_mutant() {
	local text

	cp -r "$SPGO_ROOT/bpf" .
	text=$(<"bpf/lookahead/$1")
	assert_contains "$text" "$2"
	printf '%s\n' "${text//"$2"/"$3"}" >"bpf/lookahead/$1"
	shift 3
	make --silent --jobs 2 --directory "$SPGO_ROOT" BUILD="$BUILD" MACHINE_DIR="$PWD/bpf" \
		LOOKAHEAD_TESTS="$PWD/mutant" --old-file "$BUILD/internal.a" \
		"${@/#/$PWD/mutant/}"
}

@test "the table of forms agrees with Zydis and the rules, on random encodings and on libc" {
	run -0 "$CHECKERS/check_forms" --seed 1 --random 1000000 "$(cc -print-file-name=libc.so.6)"
	[[ ${lines[0]} =~ \ 0\ wrong,.*\ [1-9][0-9]{3,}\ EVEX\ passed ]]
	[[ ${lines[1]} =~ \ 0\ wrong,\ 0\ refused,\ [1-9][0-9]*\ EVEX\ passed ]]
}

@test "a wrong row in the table fails on both" {
	run -1 "$CHECKERS/check_forms" --spoil --random 10000
	assert_contains "$output" 'wrong: '
	run -1 "$CHECKERS/check_forms" --spoil "$(cc -print-file-name=libc.so.6)"
	assert_contains "$output" 'wrong: '
}

@test "every instruction agrees with the CPU, on random and on partly unknown operands" {
	check_instructions "$CHECKERS" 200
	assert_equal "$status" 0
	assert_contains "$output" ' 0 wrong'
	if grep -qw avx512vl /proc/cpuinfo; then
		[[ $output =~ \ [1-9][0-9]+\ of\ them\ EVEX ]]
	fi
}

@test "glibc's string functions return the right results, also those for AVX-512 on any CPU" {
	check_string_functions "$CHECKERS" 400
	assert_equal "$status" 0
	[[ $output =~ \ [1-9][0-9]+\ of\ them\ AVX-512,\ 0\ wrong ]]
}

@test "a wrong rule for masks fails the string functions" {
	build_mutant x86/avx512.h 'mask.bits >> first_bit % 8' 'mask.bits >> 1' check_string_functions
	check_string_functions mutant 50
	assert_equal "$status" 1
	assert_contains "$output" 'wrong: stores in __memset_evex'
}

@test "walks agree with single-stepping through string instructions and self-patching code" {
	cc -O2 -static "$WORKLOADS/corners.c" -o corners
	walks_are_right 3000 --gap 0 ./corners
	assert_contains "$output" patched_code
	assert_contains "$output" too_many_stores
}

@test "walks agree with single-stepping through the dynamic linker" {
	walks_are_right 6000 --gap 0 ls -l /
}

@test "walks agree with single-stepping through the clocks, whose time is the kernel's" {
	grep -Eqx 'tsc|kvm-clock|hyperv_clocksource_tsc_page' /sys/devices/system/clocksource/*0/current_clocksource ||
		skip "this machine's vDSO makes a system call for the time"
	cc -O2 "$WORKLOADS/clocks.c" -o clocks
	walks_are_right 3000 ./clocks
	[[ $output =~ \ [1-9][0-9]+\ readings ]]
}

@test "walks agree with single-stepping in awk, which computes in floating point" {
	walks_are_right 3000 awk -f "$WORKLOADS/words.awk"
}

@test "walks agree with single-stepping in gzip" {
	walks_are_right 2000 gzip --stdout "$SPGO_BPF"
}

@test "a wrong rule for the carry flag fails both checks" {
	build_mutant x86/integer.h 'top_bit(borrows, size) * FLAG_CARRY' \
		'top_bit(borrows & difference, size) * FLAG_CARRY' check_{instructions,walks}
	run -1 mutant/check_walks --gap 0 ls -l /
	assert_contains "$output" 'wrong: flags after'
	check_instructions mutant 100
	assert_equal "$status" 1
	assert_contains "$output" 'wrong: cmp '
}
