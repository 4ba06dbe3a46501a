#!/usr/bin/env bats
# The text of perf script as an input.
# shellcheck disable=SC2154 # set by the library
# bats file_tags=quick

load ../lib/common
load ../lib/perf_data

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	tangled_text >clean.txt
}

# refused MESSAGE
refused() {
	run -1 "$SPGO_BPF" merge bad.txt -o out
	assert_contains "$output" "$1"
}

@test "each form of mapping and of entry is read" {
	diff - <(our_edges clean.txt) <<-EOF
		/gone/libone.so 40 outside none 1 0
		/gone/libone.so outside 30 40 1 0
		/gone/libtwo.so outside 10 none 1 0
		/gone/my 1010 1020 1030 1 0
		/gone/my 1030 1100 none 1 1
		/gone/my 1090 1010 none 1 0
		/gone/my 1110 outside none 1 0
		/gone/my none 1080 1090 1 0
	EOF
	run -0 "$TEST_TOOLS/dump_counts" clean.txt
	assert_contains "$output" $'build-id 2222222222222222\n'
	assert_contains "$output" "/gone/my app"
}

@test "untidy text reads like a clean one, and counts once beside it" {
	our_edges clean.txt >expected
	sed 's/$/\r/' clean.txt >crlf.txt
	{ printf '\xef\xbb\xbf' && cat clean.txt; } >marked.txt
	{ printf '# header %s\n' {1..2000} && sed 's/^/\n  # note\n/' clean.txt; } >commented.txt
	sed -E 's/^ +//; s/  /\t/g; s/$/  /' clean.txt >spaced.txt
	sed -E 's/^ +([0-9a-f]+) /\t\1\n\t10400\n /' clean.txt >chains.txt
	head -c -1 clean.txt >unfinished.txt
	for name in crlf marked commented spaced chains unfinished; do
		our_edges $name.txt | diff expected -
		our_edges - <$name.txt | diff expected -
		our_edges clean.txt $name.txt | diff expected -
	done
	our_edges <(cat crlf.txt) | diff expected -
}

@test "a bad line is named by its number" {
	sed '6s/0x10020/0x1oo20/' clean.txt >bad.txt
	refused "line 6: '0x10010/0x1oo20/P/-/-/1/COND' is no branch"
	sed '1s/^/\n# note\n/; 2s/ @ / /' clean.txt >bad.txt
	refused "line 4: it is not a whole mapping"
	sed '8s/^/app 7 1.5: /' clean.txt >bad.txt
	refused "line 8: 'app' is no branch"
	sed '6s/0x10030/0x10000000000000030/' clean.txt >bad.txt
	refused "line 6:"
	sed '7s/.*/25/' clean.txt >bad.txt
	refused "line 7: it is a count of repeats"
	sed '6s/0x10030/\x1b[2J/' clean.txt >bad.txt
	refused 'line 6:'
	[[ $output != *$'\e'* ]]
	{ cat clean.txt && printf '0x10030/0x10010/P %.0s' {1..2049}; } >bad.txt
	refused "line 10: it has over 2048 branches"
	{ cat clean.txt && printf '%300000s\n' x; } >bad.txt
	refused "line 10: it has over 262144 bytes"
	iconv -t UTF-16 clean.txt >bad.txt
	refused "is UTF-16 text"
	grep -v /P clean.txt >bad.txt
	refused "has no branches"
}

@test "a line that was cut within an address is left out" {
	{ cat clean.txt && printf '  10100 0x10030/0x10100/P/-/-/9  0x10010/0x1002'; } >cut.txt
	run -0 "$SPGO_BPF" merge cut.txt -o out
	assert_contains "$output" "is truncated"
	diff <(our_edges clean.txt) <(our_edges cut.txt)
}

@test "processes that map different files at one address get a warning" {
	run -0 "$SPGO_BPF" merge clean.txt -o out
	[[ $output != *"whose each sample is"* ]]
	echo 'PERF_RECORD_MMAP 8/8: [0x10000(0x1000) @ 0]: x /gone/other' >>clean.txt
	run -0 "$SPGO_BPF" merge clean.txt -o again
	assert_contains "$output" "whose each sample is"
}

@test "text without mappings is taken for the named binary, if it fits" {
	build_loops
	echo "$steady $steady $steady" >bare.txt
	run -0 "$SPGO_BPF" llvm-profgen --perfscript bare.txt --binary loops --format text -o -
	assert_contains "$output" "taken for those of"
	[[ $output == *steady:[1-9]* ]]
	run -0 "$SPGO_BPF" diff bare.txt bare.txt --binary loops
	run -1 "$SPGO_BPF" export bare.txt
	assert_contains "$output" "has no mappings"
	echo 0x5555555551a0/0x555555555190/P >bare.txt
	run -1 "$SPGO_BPF" export bare.txt --binary loops
	assert_contains "$output" "no address lies in its code"
}
