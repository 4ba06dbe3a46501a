# shellcheck shell=bash
# For the tests of exported profiles: `load ../lib/profiles`, after common.

export CLANG_PROFILING='-gline-tables-only -fdebug-info-for-profiling'

# is_foreign ELF: whether it is for AArch64, and this machine is not.
is_foreign() {
	[[ $HOSTTYPE != aarch64 && $(readelf --file-header "$1") == *AArch64* ]]
}

# binutil NAME ELF: the name of the objdump or objcopy that knows its code.
binutil() {
	if is_foreign "$2"; then echo "aarch64-linux-gnu-$1"; else echo "$1"; fi
}

# random_edges ELF [PERCENT]: prints edges for make_counts, in that share of the functions.
# EDGES_SEED in the environment picks other edges, and EDGES_FAULTY=1 adds a few impossible runs.
random_edges() {
	"$(binutil objdump "$1")" -d --no-show-raw-insn "$1" |
		awk -v seed="${EDGES_SEED:-20240229}" -v percent="${2:-70}" -v faulty="${EDGES_FAULTY:-0}" \
			-f "$SPGO_ROOT/tests/lib/random_edges.awk"
}

# edges_of_trace TRACE ELF [--one-stretch]: prints the trace's edges for make_counts.
edges_of_trace() {
	"$TEST_TOOLS/trace_counts" "$1" "$(realpath "$2")" "${@:3}" | awk '
		$1 == "branch" { print $2, $3, "none", $4 }
		$1 == "range" { print "none", $2, $3, $4 }'
}

# trace_stretch ELF: runs a workload without end, and writes one long stretch to the file `trace`.
trace_stretch() {
	local tracer=(trace_branches --burst 300 --)
	! is_foreign "$1" || tracer=(trace_emulated --skip 100000)
	"$TEST_TOOLS/${tracer[0]}" --output trace --stacks 300 "${tracer[@]:1}" "$(realpath "$1")" 1000000000000
}

write_traced_edges() {
	trace_stretch "$1" && edges_of_trace trace "$1" --one-stretch >edges
}

# traced_edges ELF: prints the edges of such a stretch. Stepping is slow, and many tests build the same
# code with other debug info, so the edges are cached by what is loaded.
traced_edges() {
	local image key entry
	image=$(mktemp) &&
		"$(binutil objcopy "$1")" --output-target binary --remove-section .note.gnu.build-id "$1" "$image" &&
		key=$(trace_inputs "$image" "$SPGO_ROOT"/tests/{tools/trace_{counts,emulated}.c,lib/profiles.bash} | cache_key) &&
		rm "$image" && entry=$(cached "edges-$key" write_traced_edges "$(realpath "$1")") &&
		cat "$entry/edges"
}

# multiply_edges FACTOR <EDGES
multiply_edges() {
	awk -v factor="$1" '{ printf "%s %s %s %.0f\n", $1, $2, $3, $4 * factor }'
}

# store_counts ELF DIRECTORY [MAKE_COUNTS-OPTION...] <EDGES
store_counts() {
	"$TEST_TOOLS/make_counts" "${@:3}" "$(realpath "$1")" "$2"
}

# build_shapes OUTPUT COMPILER [FLAG...]
build_shapes() {
	"${@:2}" -c "$WORKLOADS/shapes.cc" -o "$1-first.o" &&
		"${@:2}" -c -DSECOND_UNIT "$WORKLOADS/shapes.cc" -o "$1-second.o" &&
		"${@:2}" -w "$1-first.o" "$1-second.o" -o "$1"
}

# assert_between VALUE LOW HIGH
assert_between() {
	[[ $1 =~ ^[0-9]+$ ]] && (($2 <= $1 && $1 <= $3)) && return
	echo "expected $2 to $3, got '$1'" >&2
	return 1
}

# clang_odds IR-FILE FUNCTION: the percentage on the likelier side of the function's first branch.
clang_odds() {
	awk -v name="@$2(" '
		/^define/ { inside = index($0, name) }
		inside && !wanted && /br i1/ && match($0, /!prof ![0-9]+/) {
			wanted = substr($0, RSTART + 6, RLENGTH - 6)
		}
		$1 == wanted && /branch_weights/ {
			a = $(NF - 2) + 0; b = $NF + 0
			printf "%.0f\n", 100 * (a > b ? a : b) / (a + b)
		}' "$1"
}

# gcc_odds DUMP SYMBOL: the same, from -fdump-tree-optimized.
gcc_odds() {
	awk -v name="($2," '
		/^;; Function/ { inside = index($0, name) }
		inside && /^  if \(/ { in_branch = 1 }
		in_branch && match($0, /\[[0-9.]+%\]/) {
			odds = substr($0, RSTART + 1) + 0
			printf "%.0f\n", (odds > 50 ? odds : 100 - odds)
			exit
		}' "$1"
}

# gcc_applies_biased_profile GCC FACTOR [EXPORT-OPTION...]: in the current directory, records
# biased.c as built by GCC, multiplies the counts, and checks the odds in a second build.
gcc_applies_biased_profile() {
	"$1" -O2 -g "$WORKLOADS/biased.c" -o biased
	traced_edges biased | multiply_edges "$2" | store_counts biased out
	"$SPGO_BPF" export out -o biased.afdo "${@:3}"
	"$1" -O2 -g -fauto-profile=biased.afdo -fdump-tree-optimized=dump -c "$WORKLOADS/biased.c"
	assert_between "$(gcc_odds dump decide)" 88 92
	assert_between "$(gcc_odds dump decide_inlined)" 78 82
}

# gcc_applies_shapes_profile G++: likewise for a static C++ function, which has no linkage name, and
# an inlined constructor, whose linkage name no symbol has.
gcc_applies_shapes_profile() {
	build_shapes shapes "$1" -O2 -g
	traced_edges shapes | store_counts shapes out
	"$SPGO_BPF" export out -o shapes.afdo
	"$1" -O2 -g -fauto-profile=shapes.afdo -fdump-tree-optimized=dump -c "$WORKLOADS/shapes.cc"
	assert_between "$(gcc_odds dump _ZL4tiltl)" 88 92
	# GCC 16 loses an always_inline constructor; see docs/architecture.md.
	(($("$1" -dumpversion | cut -d . -f 1) == 16)) ||
		assert_between "$(gcc_odds dump _Z9constructl)" 78 82
}

# compile_lua_file FILE COMPILER [FLAG...]: compiles one of Lua's sources, such as ltable.c.
compile_lua_file() {
	"${@:2}" -DLUA_USE_LINUX -I"$(cached lua-include lua_write_multiarch_header)" \
		-c "$(debian_source lua5.4)/src/$1"
}

# gcc_applies_lua_profile GCC: traces Lua, and leaves lua.afdo, which gives counts to a hot function.
gcc_applies_lua_profile() {
	local lua trace
	lua=$(lua_build "$1" -O2 -g)
	trace=$(trace_cached "$TEST_TOOLS/trace_branches" --stacks 500 -- "$lua" "$WORKLOADS/mix.lua" forever)
	edges_of_trace "$trace" "$lua" | store_counts "$lua" out
	"$SPGO_BPF" export out -o lua.afdo
	compile_lua_file ltable.c "$1" -O2 -g -fauto-profile=lua.afdo -fdump-tree-optimized=dump
	sed -n '/^;; Function luaH_newkey /,/^}/p' dump | grep -E '\[count: [1-9][0-9]+\]'
}

# clang_applies_biased_profile FACTOR FORMAT [FLAG...]: like gcc_applies_biased_profile, for $CLANG.
# shellcheck disable=SC2086 # CLANG_PROFILING is a list of flags
clang_applies_biased_profile() {
	"${CLANG:-clang-19}" -O2 $CLANG_PROFILING "${@:3}" "$WORKLOADS/biased.c" -o biased
	traced_edges biased | multiply_edges "$1" | store_counts biased out
	"$SPGO_BPF" export out --format "$2" -o biased.prof
	"${CLANG:-clang-19}" -O2 "${@:3}" -fprofile-sample-use=biased.prof -Rpass-analysis=sample-profile \
		-S -emit-llvm "$WORKLOADS/biased.c" -o biased.ll 2>remarks
	grep -qE 'Applied [1-9][0-9]* samples from profile' remarks
	assert_between "$(clang_odds biased.ll decide)" 88 92
	assert_between "$(clang_odds biased.ll decide_inlined)" 78 82
}

# build_id ELF
build_id() {
	readelf --notes "$1" 2>/dev/null | awk '/Build ID/ { print $3 }'
}

# address_of ELF SYMBOL
address_of() {
	nm "$1" | awk -v name="$2" '$3 == name { sub(/^0+/, "", $1); print $1 }'
}

# Writes loop.c, whose loop has a line that never runs, and its profile loop.afdo.
export_vectorizable_loop() {
	cat >loop.c <<-END
		struct column { char *name; unsigned short flags; } columns[64];
		__attribute__((noipa)) int hidden(const struct column *column, int count)
		{
			int found = 0;
			for (int i = 0; i < count; i++)
				if (column[i].flags & 0x62)
					found++;

			/* This gap has no counts. */

			return found;
		}
		int main(void)
		{
			while (!hidden(columns, 64))
				continue;
		}
	END
	gcc -O0 -g loop.c -o loop # which keeps the branch
	traced_edges loop | store_counts loop out
	"$SPGO_BPF" export out -o loop.afdo
}
