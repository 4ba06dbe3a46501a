#!/usr/bin/env bats
# perf.data as an input: made-up recordings, real ones of cpu-clock, and those in ../shared.
# shellcheck disable=SC2154 # set by the library

load ../lib/common
load ../lib/perf_data

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	tangled_script | make_perf_data >tangled.data
}

# refused MESSAGE INPUT
refused() {
	run -1 "$SPGO_BPF" merge "$2" -o out
	assert_contains "$output" "$1"
}

# lld starts the code within a page, at an address that differs from its offset.
build_spinner() {
	echo 'int main(void) { for (volatile long i = 0; i < 100000000; i++); }' |
		clang-19 -O1 -g -fuse-ld=lld "$@" -x c - -o spin
}

record() {
	perf record --quiet --no-buildid-cache --no-bpf-event -e cpu-clock:u "$@"
}

require_perf_record() {
	record --no-buildid -o probe.data true || skip "perf may not record here"
}

# assert_samples_as_perf FILE [INPUT]: as many samples in ./spin, and at the same addresses.
assert_samples_as_perf() {
	perf script -i "$1" -G -F ip,dso | awk '/\/spin\)/ { print substr($1, length($1) - 2), 0, 0, 1 }' |
		sum_lines >expected
	[[ -s expected ]]
	our_edges "${2:-$1}" | awk '$1 ~ /\/spin$/ { print substr($3, length($3) - 2), 0, 0, $5 }' |
		sum_lines | diff expected -
}

@test "each count goes to the file that was mapped at its time" {
	diff - <(our_edges tangled.data) <<-EOF
		/gone/app 1010 1020 1030 2 0
		/gone/app 1010 1020 none 1 0
		/gone/app 1030 1100 none 2 1
		/gone/app 1110 outside none 1 0
		/gone/app outside 1200 none 1 0
		/gone/libone.so 40 outside none 1 0
		/gone/libone.so outside 30 40 1 0
		/gone/libtwo.so 10 20 none 1 0
		/gone/other 10 20 none 1 0
	EOF
	assert_branches_as_perf tangled.data
	assert_contains "$("$TEST_TOOLS/dump_counts" tangled.data)" $'build-id 2222222222222222\n'
}

@test "files, pipes, compression and more sample fields give the same edges" {
	our_edges tangled.data >expected
	for options in --pipe --more-fields --compress=81 '--pipe --more-fields --compress=83'; do
		# shellcheck disable=SC2086
		tangled_script | make_perf_data $options >other.data
		our_edges other.data | diff expected -
		our_edges <(cat other.data) | diff expected -
		our_edges - <other.data | diff expected -
	done
	tangled_script | make_perf_data --more-fields >other.data
	assert_branches_as_perf other.data
}

@test "wrong paths, aborts and the kernel are no branches" {
	make_perf_data >odd.data <<-EOF
		map 1 a 10000 1000 0 1 /gone/app
		sample 2 a 10090/ffffffff81000000/P 10070/10080/A 10500/10600/W ffffffff81000000/10060/P
	EOF
	assert_equal "$(our_edges odd.data)" "/gone/app none 80 90 1 0"
	run -0 "$SPGO_BPF" merge odd.data -o out
	assert_contains "$output" "skipped 1 in the kernel"
}

@test "a mapping that comes after more samples than memory holds still gets them" {
	make_perf_data --pipe >long.data < <(
		head -n 30000 < <(yes "sample 5 a $(printf ' 10020/10010/P%.0s' {1..32})")
		echo 'map 1 a 10000 1000 0 1 /gone/app'
	)
	assert_equal "$(our_branches long.data)" "/gone/app 20 10 960000"
	TMPDIR=/nonexistent refused "set TMPDIR" long.data
}

@test "processes that have exited are forgotten without a loss" {
	awk 'BEGIN {
		print "map 1 1 10000 1000 0 1 /gone/app"
		for (i = 2; i < 20002; i++) {
			printf "fork %x %x 1\nexit %x %x\n", 4 * i, i, 4 * i + 2, i
			if (i % 100 == 0) print "round"
			printf "sample %x %x 10020/10010/P\n", 4 * i + 1, i
		}
	}' | make_perf_data >forks.data
	assert_equal "$(our_branches forks.data)" "/gone/app 20 10 20000"
}

@test "two files of one path do not share its build id" {
	make_perf_data >twice.data <<-EOF
		map 1 a 10000 1000 0 1 /gone/app
		map 1 b 10000 1000 0 2 /gone/app
		sample 2 a 10020/10010/P
		sample 2 b 10040/10030/P
		build-id 1111111111111111 /gone/app
	EOF
	run -0 "$SPGO_BPF" merge twice.data -o out
	assert_contains "$output" "maps different files as /gone/app"
	assert_contains "$output" "2 builds"
	[[ ! -e out/counts/1111111111111111 ]]
}

@test "a file is matched by a cut or padded build id, or else by name" {
	for id in 0123456789abcdef "$(printf 'ab%.0s' {1..32})" ''; do
		build_spinner -Wl,--build-id="0x${id:-77777777}"
		jump_script spin /gone/spin 2 >script
		echo "${id:+build-id $id /gone/spin}" | cat script - | make_perf_data >id.data
		run -0 "$SPGO_BPF" export id.data --binary spin --format counts
		assert_contains "$output" "$jump:1"
	done
	assert_contains "$output" "by its name, and by the code"
	run "$SPGO_BPF" doctor spin --profile id.data --json
	assert_equal "$(jq -r '.findings[] | select(.check | test("match|wrong")) | .check + " " + .status' <<<"$output")" \
		"profile-match warning"
	cp /bin/bash spin
	run -1 "$SPGO_BPF" doctor spin --profile id.data
	assert_contains "$output" "is not the /gone/spin that was recorded"
	run -1 "$SPGO_BPF" export id.data --binary spin --format counts
	assert_contains "$output" "outside its code"
}

@test "a rebuilt program is not taken for one that was recorded without a build id" {
	build_spinner -Wl,-z,separate-code
	jump_script spin /gone/spin 2 | make_perf_data --pipe >right.data
	"$SPGO_BPF" export right.data --binary spin --format counts
	jump_script spin /gone/spin 2 0x1000 | make_perf_data --pipe >larger.data
	run -1 "$SPGO_BPF" export larger.data --binary spin --format counts
	assert_contains "$output" "its code has another size"
	jump_script spin /gone/spin 2 | sed -E 's,(\w+)/(\w+)/P,\2/\1/P,' | make_perf_data --pipe >other.data
	run -1 "$SPGO_BPF" export other.data --binary spin --format counts
	assert_contains "$output" "does not have the branches that were counted"
	build_spinner -Wl,-z,separate-code -O0
	run -1 "$SPGO_BPF" export right.data --binary spin --format counts
	assert_contains "$output" "is not the /gone/spin that was recorded"
}

@test "nor is one that was written over the recorded file, when a pipe hides the recording's date" {
	require_perf_record
	build_spinner -fpatchable-function-entry=3 && mv spin new
	build_spinner && cp spin old
	record -o - ./spin >piped.data
	cp new spin
	run -1 "$SPGO_BPF" export <(cat piped.data) --binary spin --format llvm-text
	assert_contains "$output" "in the middle of its instructions"
	mkdir kept && mv old kept/spin
	run -0 "$SPGO_BPF" export <(cat piped.data) --binary kept/spin --format llvm-text
	assert_contains "$output" "main:"
}

@test "a merged recording outlives its program" {
	build_spinner -Wl,--build-id=0x0123456789abcdef
	jump_script spin "$PWD/spin" 2 >script
	echo "build-id 0123456789abcdef $PWD/spin" | cat script - | make_perf_data >spin.data
	"$SPGO_BPF" merge spin.data -o out
	rm spin spin.data
	run -0 "$SPGO_BPF" export out --format counts
	assert_contains "$output" "$jump:1"
}

@test "a truncated file yields what it holds" {
	head -c 750 tangled.data >cut.data
	run -0 "$SPGO_BPF" merge cut.data -o out
	assert_contains "$output" "is truncated"
	assert_contains "$(our_branches out)" "/gone/app 1030 1100 "

	read -r offset size < <(od -An -tu8 -j40 -N16 tangled.data)
	head -c $((offset + size)) tangled.data >killed.data
	dd if=/dev/zero of=killed.data bs=8 seek=6 count=1 conv=notrunc status=none
	our_edges tangled.data >expected
	our_edges killed.data 2>warning | diff expected -
	grep "is truncated" warning
}

@test "what makes no profile is refused by name" {
	tangled_script | make_perf_data --filter=$((1 << 11 | 1)) >bad.data
	refused "call-stack mode" bad.data
	tangled_script | make_perf_data --filter=$((1 << 4 | 1)) >bad.data
	refused "branch filter any_call" bad.data
	# The event's config, in the first attr after the header, becomes cache-misses.
	attrs=$(od -An -tu8 -j24 -N8 tangled.data)
	cp tangled.data bad.data
	printf '\3' | dd of=bad.data bs=1 seek=$((attrs + 8)) conv=notrunc status=none
	refused "caches, misses or stalls" bad.data
	echo 'record 46 1' | make_perf_data >bad.data
	refused "hardware trace (Intel PT)" bad.data
	echo 'record 9 1' | make_perf_data >bad.data
	refused "is damaged at byte 240" bad.data
	refused "big-endian" <(printf 2ELIFREP && tail -c +9 tangled.data)
	refused "which is the limit" <(head -c 47 tangled.data && printf '\1' && tail -c +49 tangled.data)
}

@test "perf's own recordings: two events, compressed, piped and in a directory" {
	require_perf_record
	build_spinner
	record -e task-clock:u -g -z -o packed.data -- sh -c './spin & ./spin; wait'
	assert_samples_as_perf packed.data
	record --buildid-mmap -c 200000 --threads -o threads.data ./spin
	assert_samples_as_perf threads.data
	record -o - ./spin | tee piped.data | "$SPGO_BPF" merge - -o out 2>messages
	grep "identified by the recorded path" messages
	assert_samples_as_perf piped.data out
	run -0 "$SPGO_BPF" export piped.data --format llvm-text
	assert_contains "$output" "main:"
	assert_contains "$output" "warning: piped.data has no branches"

	build_spinner -O0
	run -1 "$SPGO_BPF" export piped.data --format llvm-text
	assert_contains "$output" "without a build id"
}

@test "a program that is replaced while perf runs does not lend its build id" {
	require_perf_record
	build_spinner -O0 && mv spin new
	build_spinner && cp spin old
	record -o replaced.data -- sh -c './spin; mv new spin'
	run -0 "$SPGO_BPF" merge replaced.data -o out
	assert_contains "$output" "replaced meanwhile"
	[[ ! -e out/counts/$(readelf --notes spin | awk '/Build ID/ { print $3 }') ]]
	mv old spin
	run -0 "$SPGO_BPF" export out --binary spin --format llvm-text
	assert_contains "$output" "main:"
}

@test "recordings without build ids stay apart in a merge, and add up under --binary" {
	build_spinner
	for time in 2 3; do
		jump_script spin /gone/spin $time >script
		make_perf_data <script >$time.data
	done
	run -0 "$SPGO_BPF" merge 2.data 3.data 2.data -o out
	assert_contains "$output" "2 builds"
	run -0 "$SPGO_BPF" export out --binary spin --format counts
	assert_contains "$output" "$jump:2"

	cp tangled.data out/perf.data
	run -0 "$SPGO_BPF" merge out -o again
	assert_contains "$output" "perf.data is skipped"
	run -1 "$SPGO_BPF" export out --binary spin --format counts -o out/x.spgo
	assert_contains "$output" "taken for stored counts"
}

@test "recordings from real hardware give the branches that perf script shows" {
	require_shared recordings
	for name in gzip-gcc4 arm-hw-index; do
		assert_branches_as_perf "$SHARED/recordings/$name/perf.data"
	done
	# It is from a Skylake, whose newest entries are left out.
	diff <(perf_branches "$SHARED/recordings/intel-kernel-and-user/perf.data" 2) \
		<(our_branches "$SHARED/recordings/intel-kernel-and-user/perf.data")
	diff <(perf_branches_by_address "$SHARED/recordings/system-wide/perf.data") \
		<(our_branches "$SHARED/recordings/system-wide/perf.data")
	assert_equal "$(perf_branches "$SHARED/recordings/amd/perf.data")" ""
	refused "skipped 128 in the kernel" "$SHARED/recordings/amd/perf.data"
	refused "call-stack mode" "$SHARED/recordings/call-stack-mode/perf.data"
}

@test "a recording from a newer perf gives llvm-profgen's branches" {
	require_shared recordings
	# The program is linked at 0x400000.
	diff <(grep -e '->' "$SHARED/recordings/gcc17-dwarf5/unsymbolized.txt") \
		<(our_branches "$SHARED/recordings/gcc17-dwarf5/perf.data" |
			awk '/discriminator/ && !/outside/ { print "40" $2 "->40" $3 ":" $4 }')
}
