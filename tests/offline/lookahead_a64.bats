#!/usr/bin/env bats
# The look-ahead machine for A64, against qemu-aarch64. None of this needs privilege.

load ../lib/common
# shellcheck source=scripts/lib/a64_walks.sh
source "$SPGO_ROOT/scripts/lib/a64_walks.sh"

# build_checkers DIRECTORY MAKE-ARGUMENT...: those that run in the emulated process.
build_checkers() {
	sysroot_make trixie arm64 --silent SANITIZE= CFLAGS=-O1 BUILD="$1" LOOKAHEAD_TESTS="$1" "${@:2}"
}

setup_file() {
	[[ $(uname -m) == x86_64 ]] || skip "needs x86-64"
	ROOT=$(sysroot trixie arm64) FLAGS="$(sysroot_flags trixie arm64) -O2 -mbranch-protection=standard -march=armv8.2-a"
	export ROOT FLAGS PROGRAMS=$BATS_FILE_TMPDIR
	build_checkers "$PROGRAMS" "$PROGRAMS"/check_{instructions,string_functions}
	# shellcheck disable=SC2086 # several flags
	clang-19 $FLAGS "$WORKLOADS/aarch64_corners.c" -o "$PROGRAMS/corners"
}

setup() {
	cd "$BATS_TEST_TMPDIR" || return
}

# emulate CPU COMMAND...
emulate() {
	qemu-aarch64 -L "$ROOT" -cpu "$@"
}

# walks_are_right CPU OPTIONS COMMAND...: and most of them get as far as they may.
walks_are_right() {
	run -0 a64_check_walks "$BUILD/tests/lookahead/a64_check_walks.so" "$ROOT" "$@"
	[[ $output =~ [0-9]{6}\ branches,\ 0\ wrong\ walks,\ mean\ depth\ 2[0-9]{2} ]]
}

@test "every form agrees with the emulator, on random and on partly unknown operands" {
	run -0 emulate "$A64_NEWER_CPU" "$PROGRAMS/check_instructions" 1 60
	[[ $output =~ \ [0-9]{5,}\ cases\ compared,\ [0-9]{3,}\ faults\ foreseen,\ 0\ wrong ]]
}

@test "glibc's string functions return the right results, without SVE and with both its lengths" {
	local cpu
	for cpu in "$A64_OLDER_CPU" "$A64_NEWER_CPU" "${A64_NEWER_CPU/vq=2/vq=1}"; do
		run -0 emulate "$cpu" "$PROGRAMS/check_string_functions" 1 100
		assert_contains "$output" '2000 calls of 20 functions, 0 wrong'
	done
}

@test "walks get through signed returns, tags, atomics, exclusive pairs, the thread pointer and the clock" {
	local cpu
	for cpu in "$A64_OLDER_CPU" "$A64_NEWER_CPU"; do
		walks_are_right "$cpu" '--gap 1000' "$PROGRAMS/corners" 5000
		[[ $output =~ \ [89][0-9]\..%\ full_depth ]]
	done
}

@test "walks agree with the emulator in a C++ program, from the dynamic linker to its exit" {
	sed 's/20000/1000/' "$WORKLOADS/words.cc" >words.cc
	# shellcheck disable=SC2086 # several flags
	clang++-19 $FLAGS words.cc -o words
	walks_are_right "$A64_NEWER_CPU" '' ./words 1
}

@test "a wrong rule for the carry flag fails both checks" {
	local right='top_bit(carries, size)' text
	cp -r "$SPGO_ROOT/bpf" .
	text=$(<bpf/lookahead/a64/integer.h)
	assert_contains "$text" "$right"
	printf '%s\n' "${text//"$right"/"top_bit(carries & a.bits, size)"}" >bpf/lookahead/a64/integer.h

	build_checkers "$PWD/a64" MACHINE_DIR="$PWD/bpf" "$PWD/a64/check_instructions"
	run -1 emulate "$A64_NEWER_CPU" a64/check_instructions 1 2
	assert_contains "$output" 'wrong: flags after'

	make --silent --directory "$SPGO_ROOT" CFLAGS=-O1 BUILD="$BUILD" MACHINE_DIR="$PWD/bpf" \
		LOOKAHEAD_TESTS="$PWD/host" "$PWD/host/a64_check_walks.so"
	run -1 a64_check_walks "$PWD/host/a64_check_walks.so" "$ROOT" "$A64_OLDER_CPU" '' "$PROGRAMS/corners" 10
	assert_contains "$output" 'wrong: flags after'
}
