#!/usr/bin/env bats
# .gcda files from samples, judged by the system's GCC. tests/slow/gcda_versions.bats has the others.

load ../lib/common
load ../lib/profiles
load ../lib/gcda

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	export TMPDIR=$BATS_FILE_TMPDIR
}

# write_graphs [FLAG...]: into the directory `graphs`.
write_graphs() {
	mkdir -p graphs/deep
	# shellcheck disable=SC2086 # a list of flags
	gcc -O2 -g $GCDA_GRAPH_FLAGS "$@" -c near.c -o graphs/near.o &&
		gcc -O2 -g $GCDA_GRAPH_FLAGS "$@" -c far.c -o graphs/deep/far.c.o
}

# refuses STATUS TEXT [OPTION...]
refuses() {
	run "-$1" "$SPGO_BPF" export out --format gcda "${@:3}"
	assert_contains "$output" "$2"
	assert_equal "$(find . -name '*.gcda' -size +0 -newer app | grep -v mine)" ""
}

@test "GCC takes the odds of a branch, also in a macro and in inlined functions" {
	gcda_serves gcc -O2
}

@test "likewise in C++ and its lambdas, at -O3" {
	gcda_serves g++ -O3
}

@test "likewise in a function that LTO inlined into another unit" {
	gcda_serves g++ -O2 -flto
	run ! grep -E ' _Z3farm$' <(nm app)
}

@test "likewise in a shared library" {
	gcda_serves_library gcc
}

@test "after an edit the counts follow their lines, and new code is not taken for cold" {
	gcda_survives_edit gcc
}

@test "a function that was rewritten gets no counts, and is not taken for cold" {
	record_odds gcc -O2
	printf '\t%s\n' 'for (unsigned long k = 0; k < i; k += sink)' $'\t(k & 8) ? first_yes() : first_no();' \
		'(i & 2) ? second_yes() : second_no();' >body
	sed -i -e '/^\tDECIDE_TWICE(i);/{r body' -e 'd}' -e '/^\tsink += 5;/d' near.c
	rebuild_odds gcc -O2
	assert_odds plain 90
	assert_equal "$(counted_calls first_yes) $(counted_calls second_no)" "0 0"
	assert_contains "$(sed -n '/^;; Function in_macro/,/^}/p' dump)" "local count"
	run ! grep -E '^;; Function in_macro.*(unlikely|once)' dump
}

@test "a unit that has changed too much is named, and gets the AutoFDO profile" {
	record_odds gcc -O2
	cat >far.c <<-END
		#include "sides.h"
		static OUT_OF_LINE void decide(unsigned long i) { while (sink < i) sink += 2; }
		void far(unsigned long i) { for (int k = 0; k < 3; k++) decide(i + sink); }
	END
	rebuild_odds gcc -O2
	assert_contains "$(<messages)" "far.c has changed too much"
	assert_contains "$(<messages)" "It gets the AutoFDO profile instead."
	assert_near_odds
	assert_equal "$(readelf -wi rebuilt | grep DW_AT_producer | grep -c -e -fauto-profile)" 1
}

@test "the project's own AutoFDO profile does not displace the files" {
	record_odds gcc -O2
	"$SPGO_BPF" export out -o own.afdo
	rebuild_odds gcc -O2 -fauto-profile=own.afdo
	assert_near_odds
}

@test "a source that is compiled twice, with other macros, gets counts both times" {
	cp "$WORKLOADS"/odds/sides.h .
	cat >twice.c <<-END
		#include "sides.h"
		void YES(void), NO(void);
		OUT_OF_LINE void NAME(unsigned long i)
		{
		if (i % 10 < TENTHS)
		YES();
		else
		NO();
		}
	END
	cat >main.c <<-END
		#include "sides.h"
		#define SIDE(name, n) OUT_OF_LINE void name(void) { sink += n; }
		SIDE(a_yes, 1) SIDE(a_no, 2) SIDE(b_yes, 3) SIDE(b_no, 4)
		void a(unsigned long), b(unsigned long);
		int main(void) { for (unsigned long i = 0;; i++) a(i), b(i), b(i), b(i); }
	END
	build='gcc -O2 -g -fdump-tree-optimized-asmname -c twice.c'
	build="$build -DNAME=a -DYES=a_yes -DNO=a_no -DTENTHS=9 -o a.o &&
		$build -DNAME=b -DYES=b_yes -DNO=b_no -DTENTHS=2 -o b.o && gcc -O2 -g main.c a.o b.o -o app"
	sh -c "$build"
	traced_edges app | store_counts app out
	run -0 "$SPGO_BPF" build --profile out -- sh -c "$build"
	[[ $output != *warning* ]]
	cat ./*.optimized >dump
	assert_odds a 90
	assert_odds b 20
}

@test "a program of which this GCC could read no AutoFDO profile is served too" {
	cp "$WORKLOADS"/odds/sides.h .
	cat >near.c <<-END
		#include "sides.h"
		void first_yes(void), first_no(void);
		int main(void) { for (unsigned long i = 0;; i++) if (i % 4) first_yes(); else first_no(); }
	END
	echo 'void first_yes(void) {} void first_no(void) {}' >far.c
	gcc -O2 -c far.c
	gcc -O2 -g near.c far.o -o app
	traced_edges app | store_counts app out
	run -1 "$SPGO_BPF" export out --gcc-version 12 -o app.afdo
	rebuild_odds gcc -O2
	assert_odds first 75
}

@test "a unit without samples is compiled as without a profile" {
	echo 'int idle(int n) { int s = 0; while (n--) s += n * s; return s; }' >idle.c
	record_odds gcc -O2 idle.c
	sed 's/idle/main/' idle.c >new.c
	for name in idle new; do
		gcc -O2 -g -c $name.c -o plain.o
		"$SPGO_BPF" build --profile out -- gcc -O2 -c $name.c
		cmp $name.o plain.o
	done
}

@test "the counts follow a file that was renamed" {
	record_odds gcc -O2
	mv near.c other.c && echo >near.c
	rebuild_odds gcc -O2 other.c
	assert_near_odds
	assert_far_odds
}

@test "getting the graphs leaves no trace, wherever the object lies" {
	local deep object
	deep=$(printf '%0100d/' 1 2 3)
	record_odds gcc -O2
	mkdir -p tree/{objects,"$deep"} scratch
	ln -s tree link
	for object in objects/near.c.o ../tree/near.o "$PWD/tree/whole.o"; do
		for directory in link "tree/$deep"; do
			mkdir -p "$directory"/{objects,../tree}
			(
				cd "$directory"
				command=(gcc -O2 -g -Werror -MD -MP -fstack-usage -gsplit-dwarf -frandom-seed=1
					-fdump-tree-optimized-asmname="$BATS_TEST_TMPDIR/dump" -c "$BATS_TEST_TMPDIR/near.c" -o "$object")
				"${command[@]}"
				cp "${object%.o}.d" "$BATS_TEST_TMPDIR/depends"
				echo mine >"${object%.o}.gcda"
				before=$(find "$BATS_TEST_TMPDIR" | sort)
				rm "$BATS_TEST_TMPDIR/dump"
				TMPDIR=$BATS_TEST_TMPDIR/scratch "$SPGO_BPF" build --profile "$BATS_TEST_TMPDIR/out" -- "${command[@]}"
				assert_equal "$(find "$BATS_TEST_TMPDIR" | sort)" "$before"
				cmp "${object%.o}.d" "$BATS_TEST_TMPDIR/depends"
			)
			assert_odds plain 90
		done
	done
}

@test "a source that does not compile fails with GCC's own message" {
	record_odds gcc -O2
	echo 'int broken(void) { return nothing; }' >>near.c
	run -1 "$SPGO_BPF" build --profile out -- gcc -O2 -c near.c
	assert_contains "$output" "undeclared"
	[[ $output != *warning* ]]
}

@test "ip samples give an AutoFDO profile, and say so" {
	record_odds gcc -O2
	rm -r out
	traced_edges app | awk '$1 == "none" { print "none", $2, "none", $4 }' | store_counts app out --source ip
	rebuild_odds gcc -O2
	assert_contains "$(<messages)" "GCC gets an AutoFDO profile"
	write_graphs
	refuses 1 "has only ip samples" --graphs graphs
}

@test "export writes a file beside each .gcno file, which fits GCC's graphs exactly" {
	record_odds gcc -O2
	write_graphs -pthread
	run -0 "$SPGO_BPF" export out --format gcda --graphs graphs
	assert_contains "$output" "to 2 .gcda files below graphs. Build with: gcc $GCDA_USE_FLAGS"
	# Without -fprofile-correction, GCC stops at counts that do not add up.
	flags=(-O2 -g -fprofile-use -Wno-missing-profile -Werror -fdump-tree-optimized-asmname)
	gcc "${flags[@]}" -c near.c -o graphs/near.o
	gcc "${flags[@]}" -c far.c -o graphs/deep/far.c.o
	cat graphs/*.optimized graphs/deep/*.optimized >dump
	assert_near_odds
	assert_far_odds
	"$SPGO_BPF" export out --format gcda --graphs graphs -o elsewhere
	cmp {graphs,elsewhere}/near.gcda
	cmp {graphs,elsewhere}/deep/far.c.gcda
	# The summary, by which GCC tells what is hot.
	cmp -n 32 graphs/near.gcda graphs/deep/far.c.gcda
}

@test "the graphs of every kind of function are read" {
	gcda_reads_every_kind gcc g++
}

@test "a truncated or foreign dump or .gcno file gets a clear error" {
	record_odds gcc -O2
	write_graphs
	dump=$(echo graphs/near.c.*.profile)
	cp "$dump" whole.profile
	cp graphs/near.gcno whole.notes
	head -n -20 whole.profile >"$dump"
	refuses 1 "$dump is cut short" --graphs graphs
	sed '/^}/q' whole.profile >"$dump"
	refuses 1 "is missing from the dump" --graphs graphs
	cp graphs/deep/*.profile "$dump"
	refuses 1 "$dump does not go with its .gcno file" --graphs graphs
	cp app "$dump"
	refuses 1 "$dump" --graphs graphs
	rm "$dump"
	refuses 1 "graphs/near.*.profile" --graphs graphs
	cp whole.profile "$dump"
	head -c -10 whole.notes >graphs/near.gcno
	refuses 1 "graphs/near.gcno is cut short or damaged" --graphs graphs
	cp near.c graphs/near.gcno
	refuses 1 "graphs/near.gcno is not a .gcno file" --graphs graphs
	{ printf 'oncg*19B' && tail -c +9 whole.notes; } >graphs/near.gcno
	refuses 1 "is from GCC 19, and only the graphs of GCC 11 to 16 are known" --graphs graphs
}

@test "export refuses what cannot give .gcda files, and keeps the user's files" {
	record_odds gcc -O2
	mkdir empty mine
	refuses 2 "needs GCC's flow graphs"
	refuses 2 "and nowhere is none" --graphs nowhere
	refuses 1 "there is no .gcno file below empty" --graphs empty
	write_graphs -g0
	refuses 1 "does not show where statements start" --graphs graphs
	write_graphs
	refuses 2 "Name a directory with -o" --graphs graphs -o -
	echo notes >mine/near.gcda
	refuses 1 "mine/near.gcda" --graphs graphs -o mine
	assert_equal "$(cat mine/*)" notes
	run -2 "$SPGO_BPF" export out --graphs graphs
	assert_contains "$output" "--graphs applies to --format gcda"
}
