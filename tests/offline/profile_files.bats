#!/usr/bin/env bats
# The readers of profiles, judged by round trips and by the files of LLVM's and autofdo's tools.
# shellcheck disable=SC2086 # lists of flags

load ../lib/common
load ../lib/profiles
load ../lib/profgen

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	# Without the two functions of one name, which llvm-profgen would sum.
	sed '/^#ifdef SECOND_UNIT/,/^#else/s/scramble/shuffle/' "$WORKLOADS/shapes.cc" >shapes.cc
	WORKLOADS=$PWD build_shapes app clang++-19 -O2 $CLANG_PROFILING
	random_edges app | store_counts app out
	"$SPGO_BPF" export out --format llvm-text -o app.txt
}

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	cp -r "$BATS_FILE_TMPDIR"/{app,app.txt,out} .
}

rewrite() {
	"$TEST_TOOLS/rewrite_profile" "$@"
}

# reads_as_original FILE
reads_as_original() {
	rewrite llvm-text <"$1" >reread.txt
	assert_same_lines app.txt reread.txt
}

# refuses FILE WORDS
refuses() {
	run -1 "$SPGO_BPF" diff app.txt "$1"
	assert_contains "$output" "spgo-bpf: $1 "
	assert_contains "$output" "$2"
}

# bats test_tags=quick
@test "each format that export writes is read, and written again byte for byte" {
	reads_as_original app.txt
	"$SPGO_BPF" export out --symbol-list -o app.prof
	reads_as_original app.prof
	rewrite llvm <app.prof >again.prof
	cmp app.prof again.prof
	for version in 11 12 16; do
		"$SPGO_BPF" export out --gcc-version $version -o app.afdo
		rewrite $version <app.afdo >again.afdo
		cmp app.afdo again.afdo
	done
}

@test "the files of llvm-profdata and llvm-profgen" {
	for options in --text --binary --extbinary '--extbinary --compress-all-sections' \
		'--extbinary --gen-partial-profile'; do
		llvm-profdata-19 merge --sample $options app.txt -o theirs
		reads_as_original theirs
	done
	"$SPGO_BPF" export out --format counts -o counts
	profgen app --unsymbolized-profile counts --use-offset=false --populate-profile-symbol-list -o theirs
	reads_as_original theirs
}

@test "hashed names are restored from the other profile, or from the binary" {
	llvm-profdata-19 merge --sample --extbinary --use-md5 --compress-all-sections app.txt -o hashed
	run -1 grep -a tilt <(rewrite llvm-text <hashed)
	for pair in 'hashed app.txt' 'app.txt hashed' 'hashed hashed --binary app'; do
		"$SPGO_BPF" diff $pair --json --min-similarity 100 | jq -e 'all(.functions[]; .name | test("[a-z]"))'
	done
	"$SPGO_BPF" diff hashed hashed --min-similarity 100
	"$SPGO_BPF" diff hashed app --json | jq -e '.match.lines_percent == 100'
}

@test "create_gcov's files hold what dump_gcov says, in every version" {
	require_command create_gcov
	gcc -O2 -gdwarf-4 -no-pie "$WORKLOADS/biased.c" -o biased
	random_edges biased 100 | store_counts biased gcc-out
	# create_gcov's text input: file offsets of ranges, no addresses, and branches.
	"$SPGO_BPF" export gcc-out --format counts | sed 's/\b40\(....\)\b/\1/g' |
		awk '!/:/ && ++sections == 2 { print 0 } 1' >samples
	create_gcov --binary biased --profiler text --profile samples --gcov 1.afdo -gcov_version 1
	dump_gcov -gcov_version=1 1.afdo | awk '$2 ~ /^[0-9]+$/ { print $1, $2 }' | sort >theirs
	(($(wc -l <theirs) > 20))
	for flag in -gcov_version={1,2} --use_lbr; do
		create_gcov --binary biased --profiler text --profile samples --gcov any.afdo $flag
		rewrite llvm-text <any.afdo | awk '$2 ~ /^[0-9]+$/ { print $1, $2 }' | sort >ours
		assert_same_lines theirs ours
	done
}

@test "text as people save it" {
	sed 's/$/\r/' app.txt >crlf
	printf '\xef\xbb\xbf' | cat - crlf >marked
	sed 's/$/ \t/' app.txt >blanks
	sed -e '1i# from the nightly job' -e '3i\ # checked' -e '5{x;p;x}' -e '4i\ !Attributes: 1' app.txt >comments
	head -c -1 app.txt >unended
	for file in crlf marked blanks comments unended; do
		reads_as_original $file
	done
}

@test "names with colons and blanks, and functions that appear twice, are read as LLVM reads them" {
	printf '%s\n' 'ns::f(int, long):10:1' ' 1: 4 a::b<int, 2>:3 c:1' ' 2: x::y z:6' '  0: 6' \
		'adcg:5:0' ' 1: 5' 'ns::f(int, long):20:2' ' 1: 8 c:7' >odd.txt
	llvm-profdata-19 merge --sample --text odd.txt -o theirs.txt
	rewrite llvm-text <odd.txt >ours.txt
	assert_same_lines theirs.txt ours.txt
}

@test "a fault in text is named with its line" {
	while IFS='|' read -r line words; do
		printf 'main:1:1\n 1: 1\n%b\n' "$line" >faulty
		refuses faulty 'line 3'
		assert_contains "$output" "$words"
	done <<-'EOF'
		\t2: 1|not with tabs
		   2: 1|indented too far
		 65536: 1|0 to 65535
		 2: 1,000|a whole number
		 2: 18446744073709551616|more than 64 bits
		 2: 1 callee|NAME:COUNT
		<<<<<<< HEAD|NAME:TOTAL:HEAD
	EOF
	awk 'BEGIN { print "f:1:1"; for (i = 1; i < 1100; i++) printf "%*s1: f:1\n", i, "" }' >deep
	refuses deep 'more than 1024 deep'
}

@test "profiles of other kinds are refused by name" {
	printf '[main:1 @ f]:10:1\n 1: 10\n' >contexts.txt
	llvm-profdata-19 merge --sample --extbinary contexts.txt -o binary
	refuses contexts.txt context-sensitive
	refuses binary context-sensitive
	run -1 "$SPGO_BPF" diff app.txt contexts.txt
	llvm-profdata-19 ${output#*llvm-profdata } contexts.txt -o flat
	"$SPGO_BPF" diff flat flat

	printf ':ir\nmain\n1\n1\n5\n' | llvm-profdata-19 merge - -o app.profdata
	refuses app.profdata 'instrumented build'
	gcc --coverage -x c - -o covered <<<'int main(void) { return 0; }'
	./covered
	refuses covered*.gcda 'instrumented build'
	refuses covered*.gcno 'coverage notes'
}

@test "files that only stand for a profile are refused by name" {
	gzip <app.txt >zipped
	iconv -t UTF-16 app.txt >wide
	echo 'version https://git-lfs.github.com/spec/v1' >pointer
	touch empty
	echo '# nothing yet' >comment
	refuses zipped gunzip
	refuses wide iconv
	refuses pointer 'git lfs pull'
	refuses empty 'is empty'
	refuses comment 'has no counts'
	refuses absent 'No such file'
}

@test "a binary profile that is cut short anywhere is refused" {
	printf 'main:9:1\n 1: 2 f:2\n 2: f:4\n  1: 7\n' >small.txt
	for format in llvm 11 16; do
		rewrite $format <small.txt >whole
		for ((size = $(wc -c <whole) - 1; size > 9; size -= 23)); do
			head -c $size whole >short
			refuses short damaged
		done
	done
}
