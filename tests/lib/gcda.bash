# shellcheck shell=bash
# For the tests of .gcda files: `load ../lib/gcda`, after profiles. All work in the current directory,
# on a copy of tests/workloads/odds.

export GCDA_GRAPH_FLAGS='-fprofile-generate -fprofile-update=single -ftest-coverage -fdump-ipa-profile-blocks-lineno-asmname'
export GCDA_USE_FLAGS='-fprofile-use -fprofile-correction -fprofile-partial-training -Wno-missing-profile -Wno-coverage-mismatch'

# record_odds COMPILER FLAG...: builds `app` from the copy, and stores its counts in `out`.
record_odds() {
	cp "$WORKLOADS"/odds/* . && rm -rf out && "$@" -g near.c far.c -o app &&
		traced_edges app | store_counts app out
}

# rebuild_odds COMPILER FLAG...: with those counts. GCC's last view of the code is in the file `dump`.
rebuild_odds() {
	rm -f ./*.optimized
	"$SPGO_BPF" build --profile out -- "$@" -Werror -fdump-tree-optimized-asmname near.c far.c -o rebuilt 2>messages ||
		{ cat messages >&2 && return 1; }
	cat ./*.optimized >dump
}

# counted_calls NAME: how often the dump says that a function is called. Guesses do not count.
counted_calls() {
	awk -v call="^  (_ZL[0-9]+)?$1(v|[.][a-z_.0-9]+)? [(]" '
		/^  <bb / { count = match($0, /\[count: [0-9]+/) ? substr($0, RSTART + 8) + 0 : 0 }
		$0 ~ call { sum += count }
		END { print sum + 0 }' dump
}

# assert_odds NAME PERCENT: within 3 points.
assert_odds() {
	local yes no
	yes=$(counted_calls "$1_yes") no=$(counted_calls "$1_no")
	((yes + no > 0)) || fail "the branch $1 has no counts"
	assert_between $((100 * yes / (yes + no))) $(($2 - 3)) $(($2 + 3)) || fail "in the branch $1"
}

assert_near_odds() {
	assert_odds plain 90
	assert_odds first 75
	assert_odds second 20
	assert_odds early 80
	assert_odds late 70
	# Only a promoted call can be inlined.
	sed -n '/^;; Function call_through/,/^}/p' dump | grep -q target_yes
}

assert_far_odds() {
	assert_odds far 30
	assert_odds namesake 10
}

# gcda_serves COMPILER FLAG...
gcda_serves() {
	record_odds "$@"
	rebuild_odds "$@"
	assert_contains "$(<messages)" "2 units with samples got a .gcda file"
	assert_near_odds
	assert_far_odds
	[[ $1 != *++* ]] || assert_odds lambda 60
	if is_foreign rebuilt; then qemu-aarch64 ./rebuilt 100; else ./rebuilt 100; fi
}

# gcda_reads_every_kind GCC G++: thunks, coroutines, exceptions, OpenMP, clones and more.
gcda_reads_every_kind() {
	record_odds "$1" -O2
	mkdir -p kinds
	# shellcheck disable=SC2086 # a list of flags
	"$1" -O2 -g $GCDA_GRAPH_FLAGS -fopenmp -flto -c near.c "$WORKLOADS/kinds.c" -dumpdir kinds/c- &&
		"$2" -O2 -g $GCDA_GRAPH_FLAGS -fopenmp -flto -std=c++20 -c "$WORKLOADS/kinds.cc" -o kinds/cxx.o
	"$SPGO_BPF" export out --format gcda --graphs kinds
	assert_equal "$(echo kinds/*.gcda)" "kinds/c-kinds.gcda kinds/c-near.gcda kinds/cxx.gcda"
	# shellcheck disable=SC2086
	"$1" -O2 -g $GCDA_USE_FLAGS -Werror=coverage-mismatch -fopenmp -c near.c "$WORKLOADS/kinds.c" -dumpdir kinds/c- &&
		"$2" -O2 -g $GCDA_USE_FLAGS -Werror=coverage-mismatch -fopenmp -std=c++20 -c "$WORKLOADS/kinds.cc" -o kinds/cxx.o
}

# gcda_serves_library COMPILER
gcda_serves_library() {
	local build="$1 -O2 -g -fdump-tree-optimized-asmname -fPIC -shared far.c -o libfar.so &&
		$1 -O2 -g -fdump-tree-optimized-asmname near.c -L. -lfar -Wl,-rpath,$PWD -o app"
	cp "$WORKLOADS"/odds/* . && rm -rf out
	sh -c "$build"
	trace_stretch app
	edges_of_trace trace app --one-stretch | store_counts app out
	edges_of_trace trace libfar.so --one-stretch | store_counts libfar.so out
	rm ./*.optimized
	"$SPGO_BPF" build --profile out -- sh -c "$build"
	cat ./*.optimized >dump
	assert_near_odds
	assert_far_odds
}

# gcda_survives_edit COMPILER: lines move, and a function that ran gets a branch and a loop.
gcda_survives_edit() {
	local name
	record_odds "$1" -O2
	cat >added <<-END
		if (i & 64) {
		added_yes();
		} else {
		added_no();
		}
		for (unsigned long k = sink; k < i; k++)
		looped_yes();
	END
	# Indented as the old branch below it, which it then resembles.
	sed -i 's/^/\t/; /();$/s/^/\t/' added
	sed -i -e '/^SIDES(plain)/i SIDES(added)\nSIDES(looped)' \
		-e "/^#include <stdlib.h>/i $(printf '/* A comment. */\\n%.0s' {1..200})" \
		-e '/void decide(/,/^}/{/sink += 2;/r added' -e '}' \
		-e '/^\t\tinlined_late(i);/i \\t\t/* Two\n\t\t   lines. */' near.c
	rebuild_odds "$1" -O2
	assert_near_odds
	for name in added_yes added_no looped_yes; do
		(($(counted_calls $name) > $(counted_calls plain_no))) || fail "$name is taken for cold"
	done
	! nm rebuilt | grep -F decide.cold || fail "a part of the function is taken for cold"
}
