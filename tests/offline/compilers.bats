#!/usr/bin/env bats
# The compilers' own remarks and dumps show that they applied our counts.
# shellcheck disable=SC2086 # CLANG_PROFILING is a list of flags

load ../lib/common
load ../lib/profiles

# The hottest edges of a trace have counts near 2^10.
TO_2_POW_40=$((1 << 31))

setup() {
	cd "$BATS_TEST_TMPDIR" || return
}

largest_stored_count() {
	"$SPGO_BPF" export out --format counts | cut -s -d: -f2 | sort -n | tail -1
}

@test "clang takes the odds and the indirect call's target from the binary format" {
	clang_applies_biased_profile 1 llvm
	sed -n '/^define.*@call_through(/,/^}/p' biased.ll | grep 'icmp eq ptr .*@usual_target'
}

@test "clang takes the odds from the text format" {
	clang_applies_biased_profile 1 llvm-text
}

@test "clang finds functions with unique internal names" {
	clang_applies_biased_profile 1 llvm -funique-internal-linkage-names -fdebug-info-for-profiling
	metadata=$(sed -nE 's/^define.*often.*__uniq.*!prof (![0-9]+).*/\1/p' biased.ll)
	grep -qE "^$metadata = .*function_entry_count\", i64 [1-9][0-9]{2,}" biased.ll
}

@test "clang takes the odds from a flow-sensitive profile" {
	clang_applies_biased_profile 1 llvm -mllvm -enable-fs-discriminator
}

@test "90 to 10 is still 90 to 10 to clang when the counts reach 2^40" {
	clang_applies_biased_profile "$TO_2_POW_40" llvm
	(($(largest_stored_count) >= 1 << 40))
}

@test "GCC takes the odds" {
	gcc_applies_biased_profile gcc 1
}

@test "GCC takes the indirect call's target" {
	gcc_applies_biased_profile gcc 1
	sed -n '/^;; Function call_through /,/^}/p' dump | grep 'if (callee.* == usual_target)'
}

@test "GCC finds a static C++ function and an inlined constructor" {
	gcc_applies_shapes_profile g++
}

@test "90 to 10 is still 90 to 10 to GCC when the counts reach 2^40" {
	gcc_applies_biased_profile gcc "$TO_2_POW_40"
	(($(largest_stored_count) >= 1 << 40))
}

@test "GCC keeps the counts of a function whose entry was never sampled" {
	gcc -O2 -g "$WORKLOADS/biased.c" -o biased
	traced_edges biased | store_counts biased out
	"$SPGO_BPF" export out --format llvm-text | grep -E '^main:[0-9]+:0$'
	"$SPGO_BPF" export out -o biased.afdo
	gcc -O2 -g -fauto-profile=biased.afdo -fdump-tree-optimized=dump -c "$WORKLOADS/biased.c"
	sed -n '/^;; Function main /,/^}/p' dump | grep -E '\[count: [1-9][0-9]{2,}\]'
}

@test "clang finds a static C++ function and an inlined constructor" {
	build_shapes shapes clang++-19 -O2 $CLANG_PROFILING
	traced_edges shapes | store_counts shapes out
	"$SPGO_BPF" export out -o shapes.prof
	clang++-19 -O2 $CLANG_PROFILING -fprofile-sample-use=shapes.prof -S -emit-llvm \
		"$WORKLOADS/shapes.cc" -o shapes.ll
	assert_between "$(clang_odds shapes.ll _ZL4tiltl)" 88 92
	assert_between "$(clang_odds shapes.ll _Z9constructl)" 76 84
}

# ip_samples ELF: samples as a clock would take them if every instruction took equally long.
ip_samples() {
	objdump -d --no-show-raw-insn "$1" | sed -nE 's/^ *([0-9a-f]+):\t.*/\1/p' >instructions
	traced_edges "$1" | awk '
		NR == FNR { address[NR] = $1; position["@" $1] = NR; next }
		$1 == "none" { for (i = position["@" $2]; i <= position["@" $3]; i++) print address[i], $4 }
	' instructions -
}

@test "clang takes the odds from instruction pointers" {
	clang-19 -O2 $CLANG_PROFILING "$WORKLOADS/biased.c" -o biased
	ip_samples biased | store_counts biased out --source ip
	"$SPGO_BPF" export out -o biased.prof
	clang-19 -O2 -fprofile-sample-use=biased.prof -S -emit-llvm "$WORKLOADS/biased.c" -o biased.ll
	assert_between "$(clang_odds biased.ll decide)" 86 94
	assert_between "$(clang_odds biased.ll decide_inlined)" 76 84
}

@test "GCC takes the odds from instruction pointers" {
	gcc -O2 -g "$WORKLOADS/biased.c" -o biased
	ip_samples biased | store_counts biased out --source ip
	"$SPGO_BPF" export out -o biased.afdo
	gcc -O2 -g -fauto-profile=biased.afdo -fdump-tree-optimized=dump -c "$WORKLOADS/biased.c"
	assert_between "$(gcc_odds dump decide)" 86 94
	assert_between "$(gcc_odds dump decide_inlined)" 76 84
}

@test "clang applies a profile of Lua" {
	lua=$(lua_build_clang)
	edges_of_trace "$(trace_lua "$TEST_TOOLS/trace_branches")" "$lua" | store_counts "$lua" out
	"$SPGO_BPF" export out -o lua.prof
	compile_lua_file ldo.c clang-19 -O2 $CLANG_PROFILING -fprofile-sample-use=lua.prof -S -emit-llvm \
		-Rpass-analysis=sample-profile -Wno-unused-command-line-argument 2>remarks
	"$SPGO_BPF" export out --format llvm-text | awk '
		/^[^ ]/ { inside = /^luaD_precall:/ }
		inside && /^ [0-9.]+: [1-9]/ { sub(/:/, "", $1); print "Applied " $2 " samples from profile (offset: " $1 ")" }
	' >expected
	(($(grep -oFf expected remarks | sort -u | wc -l) >= 10))
}

@test "GCC applies a profile of Lua" {
	gcc_applies_lua_profile gcc
}

@test "to GCC, a function's jump to its own split-off part is no second entry" {
	{
		echo 'volatile int sink; void split(int busy) { if (!busy) return;'
		seq -f 'sink = sink * %.0f + 1;' 40
		echo '} int main(int argc, char **argv) { split(argc - 1); split(argc - 2); }'
	} >split.c
	gcc -O2 -g split.c -o split
	read -r entry jump part < <(objdump -d --no-show-raw-insn split | awk '
		/<split>:/ { entry = $1 }
		entry && /\tj.*<split\.part/ { print entry, substr($1, 1, length($1) - 1), $3; exit }')
	printf '%s\n' "outside $entry $entry 1000" "$jump $part $part 600" | store_counts split out
	"$SPGO_BPF" export out --format llvm-text | grep -E '^split:[0-9]+:1600$'
	"$SPGO_BPF" export out -o split.afdo
	gcc -O2 -g -fno-inline -fauto-profile=split.afdo -fdump-tree-optimized=dump -c split.c
	# Counts for GCC are multiplied by 16.
	assert_contains "$(sed -n '/^;; Function split /,/^}/p' dump)" "<bb 2> [count: $((1000 * 16))]"
}

# entry_count IR-FILE FUNCTION
entry_count() {
	local metadata
	metadata=$(sed -nE "s/^define.*@$2\(.*!prof (![0-9]+).*/\1/p" "$1")
	sed -nE "s/^$metadata = .*function_entry_count\", i64 (-?[0-9]+).*/\1/p" "$1"
}

@test "the symbol list makes a function that never ran cold, and leaves a new one unknown" {
	echo 'void idle(void) { sink = 1; }' | cat "$WORKLOADS/biased.c" - >program.c
	clang-19 -O2 $CLANG_PROFILING program.c -o program
	traced_edges program | store_counts program out
	echo 'void added(void) { sink = 2; }' >>program.c
	for list in '' --symbol-list; do
		"$SPGO_BPF" export out $list -o program.prof
		clang-19 -O2 -fprofile-sample-use=program.prof -S -emit-llvm program.c -o "program$list.ll"
	done
	assert_equal "$(entry_count program.ll idle)" -1
	assert_equal "$(entry_count program--symbol-list.ll idle)" 0
	assert_equal "$(entry_count program--symbol-list.ll added)" -1
	assert_between "$(clang_odds program--symbol-list.ll decide)" 88 92
}

@test "llvm-bolt makes a working program whose hot blocks and functions come first" {
	echo 'int printf(const char *, ...);
		__attribute__((destructor)) void show(void) { printf("%lu", sink); }' |
		cat "$WORKLOADS/biased.c" - >biased.c
	clang-19 -O2 -Wl,--emit-relocs biased.c -o biased
	traced_edges biased | store_counts biased out
	run -0 "$SPGO_BPF" export out --format bolt -o biased.preagg
	assert_contains "$output" "--pa -p biased.preagg"
	run -0 llvm-bolt-19 biased -o bolted --reorder-blocks=ext-tsp --reorder-functions=exec-count \
		--split-functions --split-all-cold --print-cfg --print-only=decide --pa -p biased.preagg
	assert_contains "$output" "traces mismatching disassembled function contents: 0"
	[[ $output =~ modified\ layout\ of\ [1-9] ]]
	odds=$(sed -nE 's/.*Successors: .*count: ([0-9]+)\), .*count: ([0-9]+)\).*/\1 \2/p' <<<"$output" |
		awk 'NR == 1 { printf "%.0f", 100 * ($1 > $2 ? $1 : $2) / ($1 + $2) }')
	assert_between "$odds" 88 92
	llvm-bolt-19 biased --aggregate-only --pa -p biased.preagg -o biased.fdata
	grep -qE '^1 decide [0-9a-f]+ 1 often/1 0 [0-9]+ [1-9]' biased.fdata
	assert_equal "$(./bolted 1000)" "$(./biased 1000)"
	((0x$(address_of biased often) > 0x$(address_of biased decide)))
	((0x$(address_of bolted often) < 0x$(address_of bolted decide)))
}

@test "llvm-bolt gets the calls through the PLT, and none of its runs, which it would call mismatches" {
	echo 'int getpid(void); int main(void) { return getpid() < 0; }' >plt.c
	for linker in bfd lld; do
		clang-19 -O2 -no-pie -fuse-ld=$linker -Wl,--emit-relocs plt.c -o plt
		read -r call stub < <(objdump --disassemble=main --no-show-raw-insn plt |
			awk '/<getpid@plt>/ { print substr($1, 1, length($1) - 1), $3 }')
		echo "0x$stub/0x7f0000000000/P 0x$call/0x$stub/P 0x7f0000001000/0x$(address_of plt main)/P" >plt.txt
		"$SPGO_BPF" export plt.txt --binary plt --format bolt -o $linker.preagg
		run -0 llvm-bolt-19 plt --aggregate-only --pa -p $linker.preagg -o plt.fdata
		assert_contains "$output" "traces mismatching disassembled function contents: 0"
		grep '^f ' $linker.preagg
		grep -E '^1 main [0-9a-f]+ 1 getpid@PLT 0 0 1$' plt.fdata
	done
}

# rebuild_blurred EXPORTED-FOR [FLAG...]: by GCC 12, with a profile for a release of the same format.
rebuild_blurred() {
	if [[ ! -e out ]]; then
		gcc -O2 -g "$WORKLOADS/blurred.c" -o blurred
		traced_edges blurred | store_counts blurred out
	fi
	"$SPGO_BPF" export out --gcc-version "$1" -o blurred.afdo
	gcc -O2 -g "${@:2}" -fauto-profile=blurred.afdo -fdump-tree-optimized=dump -c "$WORKLOADS/blurred.c"
}

# Prints the odds that GCC gives the block with the call.
odds_of_complaining() {
	sed -n '/^;; Function on_one_line /,/^}/p' dump | awk '
		match($0, /goto <bb [0-9]+>; \[[0-9.]+%/) { odds[$3 + 0] = substr($4, 2) + 0 }
		/^  <bb / { block = $2 + 0 }
		/complain \(\)/ { printf "%.0f\n", odds[block] }'
}

@test "GCC 12 does not take a check's failure for likely because both are on one line" {
	rebuild_blurred 12
	assert_between "$(odds_of_complaining)" 0 10
	run -0 "$SPGO_BPF" export out -o blurred.afdo
	assert_contains "$output" "% of the counts are left out"
}

@test "GCC 12 has the odds of a function that was inlined only in the recorded build" {
	rebuild_blurred 12 -DKEEP_APART
	assert_between "$(gcc_odds dump callee)" 73 77
	rebuild_blurred 13 -DKEEP_APART
	run ! assert_between "$(gcc_odds dump callee)" 73 77
}

@test "counts are exactly like their own export for each GCC" {
	rebuild_blurred 12
	for version in 11 12 15 16; do
		"$SPGO_BPF" export out --gcc-version "$version" -o blurred.afdo
		"$SPGO_BPF" diff blurred.afdo out --min-similarity 100
	done
}

@test "a profile of which GCC 12 would misread all is refused, with the cause" {
	echo 'volatile int n; void f(void); int main(void) { for (;;) if (n++ % 16 == 0) f(); }' >main.c
	echo 'void f(void) {}' >other.c
	gcc -O2 -c other.c && gcc -O2 -g main.c other.o -o app
	traced_edges app | store_counts app out
	run -1 "$SPGO_BPF" export out -o app.afdo
	assert_contains "$output" "cannot tell apart the branches within a line"
	"$SPGO_BPF" export out --gcc-version 16 -o app.afdo
}

# marked_line GCC-VERSION FUNCTION OFFSET: prints that line's count in the profile of marked.c.
marked_line() {
	if [[ ! -e out ]]; then
		gcc -O2 -g "$WORKLOADS/marked.c" -o marked
		traced_edges marked | store_counts marked out
	fi
	"$SPGO_BPF" export out --gcc-version "$1" -o marked.afdo
	"$TEST_TOOLS/rewrite_profile" llvm-text <marked.afdo |
		awk -v name="$2:" -v line="$3:" '/^[^ ]/ { inside = index($0, name) == 1 } inside && $1 == line { print $2 }'
}

@test "for GCC, a statement without an instruction has the count of its block" {
	store=$(marked_line 16 merged 5)
	((store > 1000))
	assert_equal "$(marked_line 16 merged 3)" "$store"
	assert_equal "$("$SPGO_BPF" diff marked.afdo marked --json | jq .match.lines_percent)" 100
	assert_equal "$(marked_line 12 merged 3)" "$(marked_line 12 merged 5)"
}

@test "for GCC, a line that never ran has 1, since GCC 16 ignores a 0" {
	assert_equal "$(marked_line 16 one_sided 4)" 1
}

@test "GCC 12 survives vectorizing a loop with a line that never ran" {
	export_vectorizable_loop
	run -0 gcc -O2 -g -fauto-profile=loop.afdo -fopt-info-vec -c loop.c
	assert_contains "$output" "loop vectorized"
}
