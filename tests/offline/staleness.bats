#!/usr/bin/env bats
# Counts of an older source: how well they still match, and where `export --program` puts them.
# bats file_tags=quick
# shellcheck disable=SC2016,SC2086 # awk and sed programs; lists of flags

load ../lib/common
load ../lib/profiles

CLANG="clang-19 -w -O2 $CLANG_PROFILING"

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	cat >app.c <<-'END'
		#include <stdlib.h>
		volatile unsigned sink, other;
		__attribute__((noinline)) void first(void) { sink = 1; }
		__attribute__((noinline)) void second(void) { sink = 2; }
		__attribute__((noinline)) unsigned work(unsigned x)
		{
		  x = x * 1664525u + 1013904223u;
		  first();
		  if (x >> 31)
		    sink += x;
		  second();
		  other ^= x >> 3;
		  return x + other;
		}
		int main(void) { for (unsigned x = 1;;) x = work(x); }
	END
	mkdir old gcc
	$CLANG app.c -o old/app
	gcc -O2 -g app.c -o gcc/app
	traced_edges old/app | store_counts old/app out --end-ns 1000000000000000000
	traced_edges gcc/app | store_counts gcc/app gcc-out
	"$SPGO_BPF" export out --format llvm-text -o app.prof
	"$SPGO_BPF" export gcc-out -o app.afdo
}

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	cp -r "$BATS_FILE_TMPDIR"/* .
}

# rebuild SED-SCRIPT [COMPILER...]
rebuild() {
	sed "$1" app.c | ${2:-$CLANG} -x c - -o app
}

# match_of OLD KEY
match_of() {
	"$SPGO_BPF" diff "$1" app --json | jq ".match.$2 | round"
}

# share_from OFFSET: of all counts, the percentage on that line of work() and those below it.
share_from() {
	awk -v first="$1" '/^[^ ]/ { inside = /^work:/ } /^ / { all += $2; if (inside && $1 + 0 >= first) part += $2 }
		END { printf "%.0f\n", 100 * part / all }' app.prof
}

@test "one comment makes stale exactly the lines below it, by the manifest or by the counts" {
	for line in 7 9 12; do
		rebuild "${line}i/* note */"
		expected=$((100 - $(share_from $((line - 5)))))
		for old in app.prof out; do
			assert_between "$(match_of $old lines_percent)" $((expected - 1)) $((expected + 1))
			assert_equal "$(match_of $old unknown_percent)" 0
		done
	done
	rebuild '7i/* note */'
	run -1 "$SPGO_BPF" doctor app --profile app.prof
	assert_contains "$output" 'is stale'
	rebuild '7i/* note */' 'gcc -O2 -g'
	assert_between "$(match_of app.afdo lines_percent)" 10 50
}

@test "a new indentation is no edit" {
	rebuild 's/^  /\t/'
	assert_between "$(match_of app.prof lines_percent)" 85 100
}

@test "without its own manifest, the match is unknown and passes no threshold" {
	rebuild ''
	"$SPGO_BPF" diff app.prof app --min-match 99
	cp app.afdo.manifest.json app.prof.manifest.json
	assert_equal "$(match_of app.prof unknown_percent)" 100
	run -3 "$SPGO_BPF" diff app.prof app --min-match 50
	assert_contains "$output" 'Match: unknown; at most 100'
	run -0 "$SPGO_BPF" doctor app --profile app.prof
	assert_contains "$output" 'is stale is unknown'
}

# lines_of_work PROFILE
lines_of_work() {
	awk '/^[^ ]/ { inside = /^work:/ } inside && /^ / && $2 > 1 { print $1 + 0 }' "$1" | uniq | xargs
}

@test "--program moves an older release's counts to their statements, and none to a new abort()" {
	before=$(lines_of_work app.prof)
	assert_equal "$before" '1 2 3 4 5 6 7 8'
	rebuild '8i\  if (other == 12345)\n    abort();
		/other ^=/d'
	entry=$(address_of app first)
	store_counts app out --run-id 2 --end-ns 1100000000000000000 <<<"outside $entry $entry 1"
	"$SPGO_BPF" export out --program app --format llvm-text -o both.prof
	assert_equal "$(lines_of_work both.prof)" '1 2 5 6 7 8 9'
	assert_equal "$(match_of both.prof lines_percent)" 100
}

@test "--for moves the counts to a build that was never recorded, and leaves out a rewritten function" {
	require_native
	edit='8i\  if (other == 12345)\n    abort();
		/other ^=/d'
	rebuild "$edit"
	"$SPGO_BPF" export out --for app --format llvm-text -o moved.prof
	assert_equal "$(lines_of_work moved.prof)" '1 2 5 6 7 8 9'
	assert_equal "$(match_of moved.prof lines_percent)" 100
	assert_contains "$(readelf -n app)" "Build ID: $(jq -er '.for[0]' moved.prof.manifest.json)"
	rebuild "$edit" 'gcc -O2 -g'
	cp app new
	"$SPGO_BPF" build --profile out --for new -- sh -c 'rm new && gcc -O2 app.c -o new'
	"$SPGO_BPF" export gcc-out --for app -o moved.afdo
	assert_between "$(match_of app.afdo lines_percent)" 0 60
	assert_between "$(match_of moved.afdo lines_percent)" 95 100

	rebuild '3c void first(void)\n{\n\n srand(other);\n}'
	"$SPGO_BPF" export out --for app --format llvm-text -o moved.prof
	grep -q ^first: app.prof
	run -1 grep -E '^first:0:' moved.prof
	run -2 "$SPGO_BPF" export out --for app --format pprof -o moved.pprof
	clang-19 -O2 -g "$WORKLOADS/demo.c" -o other
	run -1 "$SPGO_BPF" export out --for other -o moved.prof
	assert_contains "$output" '--for names another program'
	strip app
	run -1 "$SPGO_BPF" export out --for app -o moved.prof
	assert_contains "$output" 'app has no debug info'
}

@test "a call that replaces another on its line gets none of its counts" {
	rebuild 's/  second();/  exit(x);/; s/  exit/  if (!x) exit/'
	entry=$(address_of app first)
	store_counts app out --run-id 2 --end-ns 1100000000000000000 <<<"outside $entry $entry 1"
	"$SPGO_BPF" export out --program app --format llvm-text -o both.prof
	assert_equal "$(lines_of_work both.prof)" '1 2 3 4 5 7 8'
}
