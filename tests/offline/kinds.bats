#!/usr/bin/env bats
# Counts reach every kind of function, and no function gets another's. tests/slow has GCC 16.
# shellcheck disable=SC2086 # CLANG_PROFILING is a list of flags

load ../lib/common
load ../lib/profiles
load ../lib/kinds

setup() {
	cd "$BATS_TEST_TMPDIR" || return
}

@test "GCC 12 takes the odds of every kind of function, or doctor says which share it loses" {
	gcc_loses gcc g++
	assert_equal "$(<lost)" "openmp second-openmp lambda-inlined"
	assert_told_of out "by the same name" 2 9
	assert_told_of kinds.afdo "inlined lambdas" 1 4
}

@test "clang takes the odds of every kind of function, or doctor says which share it loses" {
	record_kinds clang-19 clang++-19 $CLANG_PROFILING
	"$SPGO_BPF" export out -o kinds.prof
	flags=(-O2 -fopenmp -fprofile-sample-use=kinds.prof -S -emit-llvm)
	clang-19 "${flags[@]}" $CLANG_PROFILING "$WORKLOADS/kinds.c" -o c.ll
	clang++-19 "${flags[@]}" $CLANG_PROFILING -std=c++20 "$WORKLOADS/kinds.cc" -o cxx.ll
	# clang has no nested functions.
	assert_equal "$({ clang_hit_odds c.ll && clang_hit_odds cxx.ll; } | kinds_without_odds)" \
		"target-clones openmp second-openmp nested openmp-c++ target-clones-c++ target-version"
	assert_told_of kinds.prof "OpenMP regions" 20 45
	assert_told_of out "OpenMP regions" 20 45
}

@test "static functions of one name are left out, with a warning, and are not listed as cold" {
	record_namesakes 2 clang-19 $CLANG_PROFILING
	run -0 "$SPGO_BPF" export out --symbol-list -o app.prof
	assert_contains "$output" "such as step, because the compiler knows others by the same name"
	assert_contains "$output" -funique-internal-linkage-names
	clang-19 -O2 -fprofile-sample-use=app.prof -S -emit-llvm one.c
	assert_equal "$(clang_hit_odds one.ll)" "1 0"
	grep -q 'function_entry_count", i64 -1' one.ll
}

@test "with unique names, clang keeps static functions of one name apart" {
	record_namesakes 2 clang-19 $CLANG_PROFILING -funique-internal-linkage-names
	run -0 "$SPGO_BPF" export out -o app.prof
	[[ $output != *warning* ]]
	clang-19 -O2 -funique-internal-linkage-names -fprofile-sample-use=app.prof -S -emit-llvm one.c two.c
	assert_between "$(clang_hit_odds one.ll | cut -d ' ' -f 2)" 76 84
	assert_between "$(clang_hit_odds two.ll | cut -d ' ' -f 2)" 16 24
}

@test "a static function that has nearly all the counts of its name keeps just its own" {
	record_namesakes 16 gcc -g
	"$SPGO_BPF" export out --format llvm-text -o app.txt
	assert_equal "$(awk -F : '$1 == "step" { print $3 }' app.txt)" \
		"$(awk '/^[^ ]/ { inside = /^run_one:/ } inside && sub(/.* step:/, "")' app.txt)"
}

@test "the copies of a header's static function are summed" {
	record_namesakes 2 clang-19 $CLANG_PROFILING
	head -n -1 one.c >step.h
	for file in one two; do
		printf '#include "step.h"\nvoid run_%s(void) { step(); }\n' $file >$file.c
	done
	clang-19 -O2 $CLANG_PROFILING one.c two.c main.c -o app
	nm app | awk '$3 == "step" { print "outside", $1, $1, 100 }' | store_counts app summed
	"$SPGO_BPF" export summed --format llvm-text | grep -E '^step:[0-9]+:200$'
}

@test "functions that the linker folded share their counts, and mere aliases do not" {
	{
		echo 'volatile int sink;'
		printf '__attribute__((noinline)) void %s(int x)\n{\n\tsink = x;\n}\n' first second third
		echo 'void alias(int) __attribute__((alias("first")));'
		echo 'int main(int argc, char **argv) { first(argc); second(argc); third(argc); }'
	} >twins.c
	heads() {
		entry=$(address_of "$1" first)
		echo "outside $entry $entry 600" | store_counts "$1" "$1-out"
		"$SPGO_BPF" export "$1-out" --format llvm-text | awk -F : '/^[^ ]/ { print $1 "=" $3 }' | sort | xargs
	}
	clang-19 -O2 $CLANG_PROFILING -ffunction-sections twins.c -o unfolded
	assert_equal "$(heads unfolded)" "first=600"
	sed -i /alias/d twins.c
	for linker in gold lld mold; do
		clang-19 -O2 $CLANG_PROFILING -ffunction-sections -fuse-ld=$linker -Wl,--icf=all twins.c -o $linker
		assert_equal "$(heads $linker)" "first=200 second=200 third=200"
	done
}

@test "GCC 12 survives vectorizing a loop wherever lines were inserted" {
	export_vectorizable_loop
	for after in 3 5 6; do
		for lines in 1 3 7 40; do
			awk -v after=$after -v lines=$lines '1; NR == after { while (lines--) print "" }' loop.c >edited.c
			gcc -O2 -g -fauto-profile=loop.afdo -fopt-info-vec -c edited.c 2>>notes
		done
	done
	grep -q 'loop vectorized' notes
	# What is there only for GCC is no part of the profile to us.
	assert_equal "$("$TEST_TOOLS/rewrite_profile" llvm-text <loop.afdo | grep -c '^ 2[0-9]')" 0
}
