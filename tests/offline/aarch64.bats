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
	build_biased slow -O0
	examine 0 slow
	finds optimization 'not optimized'
}
