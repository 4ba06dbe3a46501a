#!/usr/bin/env bats
# Counts are never shown beside other text than the compiled one, without a word.

load ../lib/common
load ../lib/profiles
load ../lib/report

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	mkdir -p src build
}

# count_build COMPILER [FLAG...]
count_build() {
	cp "$WORKLOADS/biased.c" src
	(cd build && "$@" -O2 ../src/biased.c -o ../app)
	touch --date '-2 min' src/biased.c && touch --date '-1 min' app
	rm -rf out
	random_edges app 100 | store_counts app out
}

# checked [OPTION...]: the check of decide(), and whether it has text and a problem.
checked() {
	"$SPGO_BPF" report out --function decide --json "$@" | jq --raw-output '.functions[.chosen[0]].source[0] |
		"\(.check) \(any(.lines[]; has("text"))) \(.problem != null)"'
}

@test "a checksum finds any edit, and lets a file pass that is only newer" {
	for flags in '' -gsplit-dwarf -gdwarf64 -gz=zlib '-flto -fuse-ld=lld' "-fdebug-prefix-map=$PWD/src=/moved"; do
		echo "$flags"
		# shellcheck disable=SC2086 # a list of flags
		count_build clang-19 -gdwarf-5 $flags
		touch src/biased.c
		assert_equal "$(checked)" "same true false"
		sed -i 's/i % 10/i % 11/' src/biased.c && touch --date '-1 day' src/biased.c
		assert_equal "$(checked)" "changed false true"
	done
	run -0 "$SPGO_BPF" report out --function decide
	assert_contains "$output" "has changed since it was compiled"
	[[ $output != *'i % 11'* ]]
	mkdir old && sed 's/$/\r/' "$WORKLOADS/biased.c" >old/biased.c
	assert_equal "$(checked --source-dir old)" "same true false"
}

@test "a header that changed between two compilations is doubted" {
	echo 'static inline int decide(int n) { return n * 77; }' >src/shared.h
	printf '%s\n' '#include "shared.h"' 'int NAME(int n) { return decide(n); }' >src/user.c
	clang-19 -O2 -gdwarf-5 -DNAME=first -c src/user.c -o first.o
	sed -i s/77/99/ src/shared.h
	clang-19 -w -O2 -gdwarf-5 -DNAME=second -shared src/user.c first.o -o app
	entries_of app | store_counts app out --source ip
	assert_equal "$(checked)" "doubtful true true"
}

@test "without a checksum, the file's age and its lines are the evidence" {
	for compiler in 'gcc -g' 'clang-19 -gdwarf-4'; do
		# shellcheck disable=SC2086 # a list of flags
		count_build $compiler
		assert_equal "$(checked)" "unchecked true false"
		assert_contains "$("$SPGO_BPF" report out --function decide)" "an edit can go unnoticed"
		touch src/biased.c
		assert_equal "$(checked)" "doubtful true true"
		assert_contains "$("$SPGO_BPF" report out --function decide)" "newer than the binary"
		sed -i '1i // a new line' src/biased.c
		assert_equal "$(checked)" "changed false true"
		sed '/i % 10/s/.*//' "$WORKLOADS/biased.c" >src/biased.c && touch --date '-1 day' src/biased.c
		assert_equal "$(checked)" "doubtful true true"
	done
}
