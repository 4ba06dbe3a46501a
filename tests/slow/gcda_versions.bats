#!/usr/bin/env bats
# No document specifies GCC's dump, so each release judges the .gcda files that are made from its own.

load ../lib/common
load ../lib/profiles
load ../lib/conda
load ../lib/gcda

setup() {
	require_command micromamba
	cd "$BATS_TEST_TMPDIR" || return
}

takes_gcda_files() {
	local gcc cxx
	gcc=$(conda_gcc "$1" gcc) cxx=$(conda_gcc "$1" g++)
	gcda_serves "$gcc" -O2
	gcda_serves "$gcc" -O3 -flto
	gcda_serves "$cxx" -O3
	gcda_serves "$cxx" -O2 -flto
	gcda_serves_library "$gcc"
	gcda_reads_every_kind "$gcc" "$cxx"
	gcda_survives_edit "$gcc"
}

@test "GCC 11 takes .gcda files" {
	takes_gcda_files 11
}

@test "GCC 13 takes .gcda files" {
	takes_gcda_files 13
}

@test "GCC 14 takes .gcda files" {
	takes_gcda_files 14
}

@test "GCC 15 takes .gcda files" {
	takes_gcda_files 15
}

@test "GCC 16 takes .gcda files" {
	takes_gcda_files 16
}
