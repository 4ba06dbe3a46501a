#!/usr/bin/env bats
# Each version of GCC's file format is judged by releases that read it, taken from conda-forge.

load ../lib/common
load ../lib/profiles
load ../lib/conda
load ../lib/kinds

setup() {
	require_command micromamba
	cd "$BATS_TEST_TMPDIR" || return
}

applies_profiles() {
	local gcc
	gcc=$(conda_gcc "$1" gcc)
	assert_equal "$("$gcc" -dumpversion | cut -d . -f 1)" "$1"
	mkdir small large c++ lua
	cd small && gcc_applies_biased_profile "$gcc" 1
	cd ../large && gcc_applies_biased_profile "$gcc" $((1 << 31))
	cd ../c++ && gcc_applies_shapes_profile "$(conda_gcc "$1" g++)"
	cd ../lua && gcc_applies_lua_profile "$gcc"
	lua_compile optimized "$gcc" -O2 -g -fauto-profile=lua.afdo
	assert_equal "$(./optimized "$WORKLOADS/mix.lua" 3)" "$("$(lua_build "$gcc" -O2 -g)" "$WORKLOADS/mix.lua" 3)"
}

@test "GCC 11 applies version 1" {
	applies_profiles 11
}

@test "GCC 13 applies version 2" {
	applies_profiles 13
}

@test "GCC 14 applies version 2" {
	applies_profiles 14
}

@test "GCC 15 applies version 2" {
	applies_profiles 15
}

@test "GCC 16 applies version 3" {
	applies_profiles 16
}

@test "GCC 13 takes the odds of every kind of function, or doctor says which share it loses" {
	gcc_loses "$(conda_gcc 13 gcc)" "$(conda_gcc 13 g++)"
	assert_equal "$(<lost)" "openmp second-openmp lambda-inlined"
}

@test "GCC 16 takes the odds of every kind of function, or doctor says which share it loses" {
	gcc_loses "$(conda_gcc 16 gcc)" "$(conda_gcc 16 g++)"
	assert_equal "$(<lost)" "target-clones template-constructor-inlined target-clones-c++"
	assert_told_of kinds.afdo target_clones 1 6
	assert_told_of kinds.afdo "inlined constructors" 2 12
	run ! grep -E '^;; Function.*(sse4_2|_omp_fn|actor),.*unlikely' c.dump cxx.dump
}

@test "GCC 16 keeps static functions of one name apart" {
	gcc=$(conda_gcc 16 gcc)
	record_namesakes 2 "$gcc" -g -freorder-blocks-algorithm=simple
	run -0 "$SPGO_BPF" export out -o app.afdo
	[[ $output != *warning* ]]
	for file in one two; do
		"$gcc" -O2 -g -fauto-profile=app.afdo -fdump-tree-optimized=$file.dump -c $file.c
	done
	assert_between "$(gcc_hit_odds one.dump | cut -d ' ' -f 2)" 76 84
	assert_between "$(gcc_hit_odds two.dump | cut -d ' ' -f 2)" 16 24
	assert_equal "$("$SPGO_BPF" diff app.afdo app --json | jq .match.lines_percent)" 100
}

@test "GCC 16 takes a side that never ran for impossible" {
	gcc=$(conda_gcc 16 gcc)
	"$gcc" -O2 -g "$WORKLOADS/marked.c" -o marked
	traced_edges marked | store_counts marked out
	"$SPGO_BPF" export out -o marked.afdo
	"$gcc" -O2 -g -fauto-profile=marked.afdo -fdump-tree-optimized=dump -c "$WORKLOADS/marked.c"
	assert_equal "$(gcc_odds dump one_sided)" 100
}

@test "--gcc-version carries a profile from GCC 12 to other releases" {
	gcc -O2 -g "$WORKLOADS/biased.c" -o biased
	traced_edges biased | store_counts biased out
	for version in 11 15 16; do
		"$SPGO_BPF" export out --gcc-version "$version" -o biased.afdo
		"$(conda_gcc "$version" gcc)" -O2 -g -fauto-profile=biased.afdo -fdump-tree-optimized=dump \
			-c "$WORKLOADS/biased.c"
		assert_between "$(gcc_odds dump decide)" 88 92
	done
}

@test "the copies of a loop that GCC 16 vectorized add up to its iterations" {
	cat >loop.c <<-END
		static int values[4096];
		__attribute__((noinline)) static void bump(int count)
		{
			for (int i = 0; i < count; i++)
				values[i] += i;
		}
		int main(int argc, char **argv)
		{
			while (values[0] == 0)
				bump(61 + argc);
		}
	END
	"$(conda_gcc 16 gcc)" -O3 -g loop.c -o loop
	traced_edges loop | store_counts loop out
	per_call=$("$SPGO_BPF" export out --format llvm-text |
		awk -F : '/^bump:/ { calls = $3 } calls && $1 == " 3" && !seen++ { print int($2 / calls) }')
	assert_between "$per_call" 60 64
}
