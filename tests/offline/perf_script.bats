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
	sed -E 's/  /\t/g; s/$/  /' clean.txt >spaced.txt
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
	sed '6s/9  0x/9,0x/' clean.txt >bad.txt
	refused "line 6: '0x10030/0x10100/M/-/-/9,0x10010"
	sed '7s/.*/10100/' clean.txt >bad.txt
	refused "line 7: it may be a count of repeats"
	sed '7s/.*/0/' clean.txt >bad.txt
	refused "line 7: a count of repeats must be from 1 to"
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
	[[ $output != *"each sample saw"* ]]
	echo 'PERF_RECORD_MMAP 8/8: [0x10000(0x1000) @ 0]: x /gone/other' >>clean.txt
	run -0 "$SPGO_BPF" merge clean.txt -o again
	assert_contains "$output" "write the text with -F pid,ip,brstack"
}

@test "with pids, each sample is placed in its own process, and a child has what it inherited" {
	cat >pids.txt <<-EOF
		    0 PERF_RECORD_MMAP 7/7: [0x10000(0x1000) @ 0]: x /gone/app
		    8 PERF_RECORD_MMAP 8/8: [0x10000(0x1000) @ 0]: x /gone/other
		    7            10020 0x10010/0x10020/P
		    8 0x10030/0x10040/P
		7
		$(printf '\t%s\n' 10060 8)
		 0x10050/0x10060/P
	EOF
	printf '%s\n' '/gone/app 10 20 none 1 0' '/gone/app 50 60 none 1 0' '/gone/other 30 40 none 1 0' >expected
	our_edges pids.txt | diff expected -
	sed -E 's|^ *([078])\b|&/99|' pids.txt | our_edges - | diff expected -
	run -0 "$SPGO_BPF" merge pids.txt -o out
	[[ $output != *"each sample saw"* ]]

	printf '%s\n' '9 PERF_RECORD_MMAP 9/9: [0x20000(0x1000) @ 0]: x /gone/plugin.so' '9 0x20010/0x10070/P' >>pids.txt
	our_edges pids.txt | grep -x '/gone/other outside 70 none 1 0'
	run -0 "$SPGO_BPF" merge pids.txt -o again
	assert_contains "$output" "To be sure, give the perf.data file itself"
}

@test "the text of a whole machine, with pids, gives the counts of its perf.data" {
	require_shared recordings
	for name in arm-hw-index system-wide; do
		perf script --force -i "$SHARED/recordings/$name/perf.data" -F pid,ip,brstack --show-mmap-events >text
		our_branches text >ours
		[[ -s ours ]]
		our_branches "$SHARED/recordings/$name/perf.data" | diff ours -
	done
}

@test "a count repeats the next sample, as in llvm-profgen" {
	build_loops
	printf '%s\n' "PERF_RECORD_MMAP2 7/7: [0x401000(0x1000) @ 0x1000 08:01 1 0]: r-xp $PWD/loops" \
		5000 " $steady ${steady/P/M}" " $erratic $erratic" 25 " $erratic $erratic $erratic" >repeats.txt
	llvm-profgen-19 --binary loops --perfscript repeats.txt --skip-symbolization --use-offset=false -o theirs
	"$SPGO_BPF" llvm-profgen --binary loops --perfscript repeats.txt --skip-symbolization --use-offset=false -o ours
	grep ':5000$' ours
	diff theirs ours
	run -0 "$SPGO_BPF" export repeats.txt --binary loops --format bolt
	assert_contains "$output" "5026 samples"
	assert_contains "$output" " 10000 5000"
	# The halves show the noise of the counts, so they must differ by chance, and only by chance.
	half=$("$TEST_TOOLS/dump_counts" repeats.txt | awk '$1 == "edge" && $7 { print $5 }')
	((half > 2350 && half < 2650 && half != 2500))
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
