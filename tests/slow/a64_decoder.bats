#!/usr/bin/env bats
# The A64 decoder against a disassembler that knows the branches of Armv9.6.

load ../lib/common
load ../lib/aarch64

@test "the decoder agrees with llvm-objdump 22 on half a million random words" {
	cd "$BATS_TEST_TMPDIR"
	name_cross_clang
	build_random_words random 500000
	assert_decodes_as llvm-objdump-22 random
}
