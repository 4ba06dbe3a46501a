#!/usr/bin/env bats
# AArch64 binaries and their recordings, on any host. Disassemblers, llvm-profgen, compilers and BOLT judge.
# shellcheck disable=SC2086 # lists of flags

load ../lib/common
load ../lib/profiles
load ../lib/aarch64
load ../lib/profgen
load ../lib/probes
load ../lib/gcda
load ../lib/report
load ../lib/doctor
load ../lib/conda
load ../lib/go

setup_file() {
	name_cross_clang
}

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	export TMPDIR=$BATS_FILE_TMPDIR
}

# build_biased OUTPUT [FLAG...]
build_biased() {
	"$A64_CLANG" -O2 $CLANG_PROFILING "$WORKLOADS/biased.c" -o "$@"
}

# trace_with_pages KB ELF: into the file `trace`.
trace_with_pages() {
	"$TEST_TOOLS/trace_emulated" --output trace --skip 30000 --page-kb "$1" "$PWD/$2" 1000000000
}

# recording_agrees ELF: llvm-profgen and we both read the stacks of the file `trace`.
recording_agrees() {
	write_recording trace >perf.data
	script_of_trace trace >stacks
	"$SPGO_BPF" export perf.data --binary "$1" --format llvm-text -o ours.txt
	profgen "$1" --perfscript stacks --format text -o theirs.txt
	assert_agreement "$1"
	grep -qE '^ [0-9.]+: [1-9]' ours.txt
}

@test "the decoder agrees with llvm-objdump on random words, and on the C library" {
	build_random_words random 100000
	assert_decodes_as llvm-objdump-19 random
	assert_equal "$(cut -d ' ' -f 2 theirs | sort -u | xargs)" "call conditional indirect jump padding plain return trap"
	assert_decodes_as llvm-objdump-19 "$QEMU_LD_PREFIX/lib/libc.so.6"
}

@test "each linker's PLT, and a call without one, lead to the slot of the function" {
	echo 'void abort(void); void stop(void) { abort(); }' >stop.c
	for flags in -fuse-ld=bfd '-fuse-ld=bfd -Wl,-z,force-bti,-z,pac-plt' -fuse-ld=gold -fno-plt; do
		"$A64_GCC" -O2 -fPIC -shared -nostdlib -mbranch-protection=standard $flags stop.c -o library.so
		slot=$(readelf --relocs library.so | awk '/abort/ { sub(/^0+/, "", $1); print $1 }')
		assert_contains "$("$TEST_TOOLS/list_code" library.so | awk '{ printf "<%s>", $7 }')" "<$slot>"
	done
}

@test "data among the code is not decoded, and mapping symbols name no function" {
	cat >pool.c <<-'END'
		long pooled(void) {
			long value;
			asm("ldr %0, 1f; b 2f; .globl pool; pool: 1: .word 0xd65f03c0, 0x14000000; 2:" : "=r"(value));
			return value;
		}
		int main(void) { return (int)pooled(); }
	END
	"$A64_CLANG" -O0 -g pool.c -o app
	pool=$(address_of app pool)
	"$TEST_TOOLS/list_code" app | cut -d ' ' -f 1 >decoded
	assert_equal "$(grep -A 1 -x "$(printf %x $((0x$pool - 4)))" decoded | sed -n 2p)" "$(printf %x $((0x$pool + 8)))"

	"$A64_CLANG" -O0 pool.c -o bare
	printf '%x 100\n' $((0x$(address_of bare pooled) + 4)) "0x$(address_of bare main)" | store_counts bare out --source ip
	report_holds '[.functions[].name] | sort == ["main", "pooled"]' out
}

@test "profiles equal llvm-profgen's on random branches: C++, signed returns, both linkers, a library" {
	build_shapes program "$A64_CLANGXX" -O2 -g -fdebug-info-for-profiling -mbranch-protection=standard
	agrees program 100
	rm -r out
	build_shapes library.so "$A64_CLANGXX" -O3 -gdwarf-4 $CLANG_PROFILING -fPIC -shared -fuse-ld=lld \
		-Wno-unused-command-line-argument
	agrees library.so 100
}

@test "pseudo-probes count as in llvm-profgen, and calls get the probes that LLVM writes only for x86" {
	"$A64_CLANG" $CLANG_PROBES -fno-optimize-sibling-calls -emit-llvm -c "$WORKLOADS/biased.c" -o biased.bc
	# The same code twice: as clang builds it, and with LLVM's pass for the probes of calls.
	llc=(llc-19 -O2 -relocation-model=pic -function-sections)
	"${llc[@]}" -stop-before=funclet-layout biased.bc -o usual.mir
	llc-19 -run-pass=pseudo-probe-inserter usual.mir -o complete.mir
	for program in usual complete; do
		"${llc[@]}" -start-before=funclet-layout -filetype=obj $program.mir
		"$A64_CLANG" $program.o -o $program
	done
	probes_agree complete 100
	random_edges complete 100 | store_counts usual usual-out
	"$SPGO_BPF" export usual-out --format llvm-text | diff -u ours.txt -
}

@test "clang applies a profile of pseudo-probes, and promotes an indirect call by it" {
	CLANG=$A64_CLANG record_probed
	"$SPGO_BPF" export out -o app.prof
	CLANG=$A64_CLANG applies_probes app.prof
	sed -n '/^define.*@call_through/,/^}/p' app.ll | grep 'icmp eq ptr .*usual_target'
}

@test "branch stacks without a build id give llvm-profgen's profile, with pages of 4, 16 and 64 KB" {
	# With its own pages, the code starts far into the file, and its mapping has a long tail.
	build_biased separate -Wl,-z,separate-code
	build_biased packed -fuse-ld=lld
	for program in separate packed; do
		trace_with_pages 4 $program
		recording_agrees $program
		for kb in 16 64; do
			trace_with_pages $kb $program
			write_recording trace | "$SPGO_BPF" export - --binary $program --format llvm-text | cmp - ours.txt
		done
	done
}

@test "code at 52-bit addresses counts, and the half records of BRBE and the untaken branches of SPE do not" {
	build_biased app
	trace_with_pages 64 app
	write_recording trace | "$SPGO_BPF" export - --binary app --format llvm-text -o plain.txt
	# Each sample is followed by one of SPE, and ends with a return from the kernel.
	sed -E 's/\b55([0-9a-f]{8})\b/fffff\1/g' trace |
		awk '$1 == "stack" { print; split($2, ends, "/"); $0 = "stack " ends[1] "/" ends[2] "/N 0/" ends[2] "/P" } 1' >high
	grep -q '^mapping fffff0000' high
	write_recording high | "$SPGO_BPF" export - --binary app --format llvm-text | cmp - plain.txt

	awk '$1 == "stack" { NF = 2 } 1' trace >single
	run -1 "$SPGO_BPF" export - --binary app -o app.prof < <(write_recording single)
	assert_contains "$output" 'has only one branch in each stack'
	run -1 "$SPGO_BPF" export - --binary app -o app.prof < <(write_recording trace 'record 46 4')
	assert_contains "$output" 'Arm SPE data; turn it into plain samples with perf inject --itrace=i1i'
}

@test "a call through a linker's veneer is a call of the function behind it" {
	cat >far.c <<-'END'
		volatile int sink;
		__attribute__((noinline, section(".far"))) void far(void) { sink++; }
		int main(void) {
			for (;;)
				far();
		}
	END
	echo 'SECTIONS { .far 0x20000000 : { *(.far) } } INSERT AFTER .bss;' >far.ld
	for linker in bfd lld; do
		"$A64_CLANG" -O2 $CLANG_PROFILING -fuse-ld=$linker -no-pie -Wl,-T,far.ld far.c -o app
		veneer=$(nm app | awk '/Thunk_far|far_veneer/ { print $1 }')
		"$TEST_TOOLS/list_code" app | awk '$2 != "plain" && $2 != "padding" { print $1, $2, $3 }' >branches
		call=$(awk -v to="$(printf %x "0x$veneer")" '$3 == to { print $1 }' branches)
		jump=$(while read -r at _; do ((0x$at < 0x$veneer)) || echo "$at"; done <branches | sed -n 1p)
		printf '%s\n' "outside $(address_of app main) $call 100" "$call $veneer $jump 100" "$jump 20000000 20000000 100" |
			store_counts app $linker
		"$SPGO_BPF" export $linker --format llvm-text -o app.txt
		grep -E '^ 2[.0-9]*: 100 far:100$' app.txt
		grep -E '^far:[0-9]+:100$' app.txt
	done
}

@test "Lua's branch stacks give llvm-profgen's profile" {
	lua=$(lua_build clang-19 --target=aarch64-linux-gnu -O2 -g -fdebug-info-for-profiling)
	"$TEST_TOOLS/trace_emulated" --output trace --stacks 2000 --gap 100 "$lua" "$WORKLOADS/mix.lua" forever
	recording_agrees "$lua"
	grep -q '^luaV_execute:' ours.txt
}

@test "clang and GCC apply their profiles" {
	CLANG=$A64_CLANG clang_applies_biased_profile 1 llvm
	rm -r out
	gcc_applies_biased_profile "$A64_GCC" 1
}

@test "GCC takes the odds of its branches from .gcda files, in C and C++" {
	gcda_serves "$A64_GCC" -O2
	gcda_serves "$A64_GXX" -O3 -mbranch-protection=standard
}

@test "plain samples give clang the odds" {
	build_biased app
	trace_with_pages 64 app
	"$TEST_TOOLS/trace_counts" trace "$PWD/app" | while read -r kind first last count _; do
		[[ $kind != range ]] || printf "%x $count\n" $(seq $((0x$first)) 4 $((0x$last)))
	done | store_counts app out --source ip
	"$SPGO_BPF" export out -o app.prof
	"$A64_CLANG" -O2 -fprofile-sample-use=app.prof -S -emit-llvm "$WORKLOADS/biased.c" -o app.ll
	assert_between "$(clang_odds app.ll decide)" 87 93
}

@test "BOLT takes every branch, and its output runs" {
	build_biased app -Wl,--emit-relocs
	traced_edges app | store_counts app out
	"$SPGO_BPF" export out --format bolt -o app.preagg
	run -0 llvm-bolt-19 app -o bolted --reorder-blocks=ext-tsp --pa -p app.preagg
	assert_contains "$output" 'traces mismatching disassembled function contents: 0 '
	[[ $output =~ ([0-9]+)\ out\ of\ [0-9]+\ functions.*non-empty\ execution\ profile ]]
	assert_between "${BASH_REMATCH[1]}" 6 9
	qemu-aarch64 ./bolted 1000
}

@test "the bias of look-ahead is corrected" {
	build_biased biased
	traced_edges biased >edges
	store_uneven
	"$SPGO_BPF" export uneven --format llvm-text -o app.txt
	assert_between "$(awk -F : '{ heads[$1] = $3 } END { printf "%.0f", 100 * heads["decide"] / heads["decide_inlined"] }' app.txt)" 95 105
	report_holds '.verdict | .correction == "applied", .imbalance > 0.5' uneven
}

@test "report, diff and doctor read it" {
	build_biased app
	traced_edges app | multiply_edges 100 | store_counts app out
	report_holds '.verdict.enough, (named("decide") | .entries > 0),
		(.branches[] | select(name == "decide") | .taken / .count - 0.5 | fabs | near(0.4; 0.02)),
		(.indirect[] | name == "call_through")' out
	"$SPGO_BPF" report out --html page.html
	grep -q decide_inlined page.html

	"$SPGO_BPF" export out -o app.prof
	assert_contains "$("$SPGO_BPF" diff app.prof app)" 'Match: 100.00%'
	is_healthy app --profile app.prof
	assert_contains "$(step build)" 'clang-19 --target=aarch64-linux-gnu -O2'
	build_biased slow -O0
	examine 0 slow
	finds optimization 'not optimized'
}

@test "a fleet of both architectures gives one profile, which is the sum and serves both" {
	mkdir arm x86
	for flags in "$CLANG_PROFILING" "$CLANG_PROBES"; do
		rm -rf fleet
		build_biased arm/app $flags
		clang-19 -O2 $flags "$WORKLOADS/biased.c" -o x86/app
		for side in arm x86; do
			traced_edges $side/app | store_counts $side/app fleet
			"$SPGO_BPF" export fleet --binary $side/app --format llvm-text -o $side.txt
		done
		"$SPGO_BPF" export fleet --program app --format llvm-text -o both.txt
		sum=$(($(sed -n 's/^decide:.*://p' arm.txt) + $(sed -n 's/^decide:.*://p' x86.txt)))
		assert_between "$(sed -n 's/^decide:.*://p' both.txt)" $((sum - 2)) $((sum + 2))
		for compiler in "$A64_CLANG" clang-19; do
			"$compiler" -O2 $flags -fprofile-sample-use=both.txt -Werror -S -emit-llvm "$WORKLOADS/biased.c" -o app.ll
			assert_between "$(clang_odds app.ll decide)" 88 92
			assert_between "$(clang_odds app.ll decide_inlined)" 78 82
		done
	done
}

# The two sides of each #ifdef look alike, as a statement does before and after an edit has moved it.
write_ported_source() {
	cat >app.c <<-'END'
		volatile long sink;
		__attribute__((noinline)) void on_arm(long i) { sink += i; }
		__attribute__((noinline)) void on_x86(long i) { sink -= i; }
		__attribute__((noinline)) void shared(long i) { sink ^= i; }
		__attribute__((noinline)) long at_end(long i) {
			sink++;
		#ifdef __aarch64__
			sink ^= 5;
			return sink + i;
		#else
			sink |= 7;
			return sink - i;
		#endif
		}
		__attribute__((noinline)) void within(long i) {
		#ifdef __aarch64__
			if (i % 10)
				on_arm(i);
			sink ^= 5;
			sink += 3;
		#else
			if (i % 30)
				on_x86(i);
			sink |= 7;
			sink -= 9;
		#endif
			shared(i);
			sink--;
		}
		int main(void) {
			for (long i = 0;; i++)
				within(at_end(i));
		}
	END
}

# record_release DIRECTORY SECONDS COMPILER...: adds its counts, which end at that time, to `fleet`.
record_release() {
	mkdir "$1"
	"${@:3}" -O2 -g app.c -o "$1/app"
	traced_edges "$1/app" | store_counts "$1/app" fleet --run-id "$2" --end-ns $((1100000000 + $2))000000000
}

# calls_in_within EXPORT-OPTION...: prints them as OFFSET:CALLEE. Leaves the profile in app.txt.
calls_in_within() {
	"$SPGO_BPF" export fleet --format llvm-text -o app.txt "$@" &&
		awk '/^[^ ]/ { inside = /^within:/ } inside { for (i = 3; i <= NF; i++) print int($1) ":" $i }' app.txt |
		cut -d : -f 1,2 | xargs
}

# counted_lines FUNCTION: the offsets in its body that have counts in app.txt.
counted_lines() {
	awk -v name="$1:" '/^[^ ]/ { inside = index($0, name) == 1 } inside && /^ [1-9][0-9]?[:.]/ && $2 { print int($1) }' \
		app.txt | uniq | xargs
}

@test "in a fleet, the counts of code under #ifdef stay on its own lines, and only edits move them" {
	write_ported_source
	record_release arm 1 "$A64_CLANG"
	record_release x86 2 clang-19
	for options in '--program app' '--binary arm/app --binary x86/app' '--program app --for x86/app'; do
		assert_equal "$(calls_in_within $options)" '3:on_arm 8:on_x86 12:shared'
		assert_equal "$(counted_lines within)" '2 3 4 5 7 8 9 10 12 13 14'
		assert_equal "$(counted_lines at_end)" '1 3 4 6 7'
	done
	"$SPGO_BPF" export fleet --program app -o app.prof
	for side in arm x86; do
		[[ $("$SPGO_BPF" diff app.prof $side/app) =~ Match:\ ([0-9]+) ]]
		assert_between "${BASH_REMATCH[1]}" 93 100
	done

	# A release that only one architecture has got so far, and then both.
	sed -i 's/^shared(i);/sink = sink * 3 + i;\n&/' app.c
	record_release x86-new 3 clang-19
	assert_equal "$(calls_in_within --program app | grep -o '[0-9]*:shared')" 13:shared
	record_release arm-new 4 "$A64_CLANG"
	assert_equal "$(calls_in_within --program app)" '3:on_arm 8:on_x86 13:shared'
}

@test "likewise with GCC, which gives no checksums of its sources" {
	write_ported_source
	record_release arm 1 "$A64_GCC"
	record_release x86 2 gcc
	assert_equal "$(calls_in_within --program app)" '3:on_arm 8:on_x86 12:shared'
	assert_equal "$(counted_lines within)" '2 3 4 5 7 8 9 10 12 13 14'

	sed -i 's/^shared(i);/sink = sink * 3 + i;\n&/' app.c
	record_release x86-new 3 gcc
	assert_equal "$(calls_in_within --program app | grep -o '[0-9]*:shared')" 13:shared
}

@test "counts of two architectures never mix, even under one build id or one name" {
	mkdir arm x86
	build_biased arm/app -Wl,--build-id=0x1234567890abcdef
	clang-19 -O2 $CLANG_PROFILING "$WORKLOADS/biased.c" -Wl,--build-id=0x1234567890abcdef -o x86/app
	traced_edges arm/app | store_counts arm/app arm/out --run-id 1
	traced_edges x86/app | store_counts x86/app x86/out --run-id 2
	run -1 "$SPGO_BPF" export arm/out x86/out -o app.prof
	assert_contains "$output" 'share a build id but are for two architectures'
	run -1 "$SPGO_BPF" export arm/out --binary x86/app -o app.prof
	assert_contains "$output" 'x86/app is a binary for x86-64, but the counts'

	trace_with_pages 4 arm/app
	write_recording trace 'feature 6 aarch64' >perf.data
	run -1 "$SPGO_BPF" export perf.data --binary x86/app -o app.prof
	assert_contains "$output" 'were recorded on AArch64'

	cp x86/app arm/app
	run -1 "$SPGO_BPF" export arm/out -o app.prof
	assert_contains "$output" 'were recorded on AArch64'
}

@test "a binary of any other architecture, or of 32 bits, is refused by its name" {
	echo 'void _start(void) { for (;;); }' >bare.c
	for row in 'riscv64:RISC-V' 'i386:32-bit Intel 80386' 'armv7a:32-bit ARM' 'aarch64_be:big-endian AArch64' \
		'x86_64-linux-gnux32:32-bit x86-64'; do
		target=${row%:*}
		[[ $target == *linux* ]] || target+=-linux-gnu
		clang-19 --target="$target" -g -nostdlib -static -fuse-ld=lld -Wl,--build-id bare.c -o app
		entry=$(address_of app _start)
		echo "$entry $entry $entry 100" | store_counts app "$target"
		for format in llvm gcc pprof bolt; do
			run -1 "$SPGO_BPF" export "$target" --format $format -o profile
			assert_contains "$output" "is a binary for ${row#*:}, and"
		done
		"$SPGO_BPF" export "$target" --format counts -o app.counts
		"$SPGO_BPF" report "$target"
		examine 1 app
		assert_contains "$(advice message)" "is for ${row#*:},"
	done
}

@test "Go inlines and devirtualizes by a profile of its arm64 code" {
	use_go
	export GOARCH=arm64
	go build -o app "$WORKLOADS/calls.go"
	GOMAXPROCS=1 GODEBUG=asyncpreemptoff=1 "$TEST_TOOLS/trace_emulated" --output trace --skip 200000 --page-kb 64 "$PWD/app"
	write_recording trace | "$SPGO_BPF" export - --binary app -o default.pgo
	run -0 go_decisions -pgoprofile=default.pgo
	assert_inlined "$output"
	assert_devirtualized "$output"
	is_healthy app --profile default.pgo
	assert_contains "$(step rebuild)" 'GOARCH=arm64 go build -pgo='
}
