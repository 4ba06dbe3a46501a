# shellcheck shell=bash
# For the tests of pseudo-probes: `load ../lib/probes`, after profiles and profgen.
# shellcheck disable=SC2086 # lists of flags

export PROBE_FLAG=-fpseudo-probe-for-profiling
export CLANG_PROBES="-O2 $CLANG_PROFILING $PROBE_FLAG"

# record_probed [FLAG...]: builds app from app.c, which is biased.c at first, and traces it into out.
record_probed() {
	[[ -e app.c ]] || cp "$WORKLOADS/biased.c" app.c
	"${CLANG:-clang-19}" $CLANG_PROBES "$@" app.c -o app
	rm -rf out
	traced_edges app | store_counts app out
}

# applies_probes PROFILE [FLAG...]: clang finds the odds of app.c's branches, inlined ones too.
applies_probes() {
	"${CLANG:-clang-19}" $CLANG_PROBES "${@:2}" -fprofile-sample-use="$1" -Werror -S -emit-llvm app.c -o app.ll
	assert_between "$(clang_odds app.ll decide)" 88 92
	assert_between "$(clang_odds app.ll decide_inlined)" 78 82
}

# Gives app.c's `decide` another branch, after the one whose odds are known.
add_branch() {
	sed -i '0,/^\treturn (int)sink;/s//\tif (sink == 77)\n\t\tsink = 1;\n&/' app.c
}

# probes_agree ELF [PERCENT]: on random branches.
probes_agree() {
	rm -rf out
	EDGES_FAULTY=1 random_edges "$@" | store_counts "$1" out
	agrees_on_stored_counts "$1"
	grep -q '^  !CFGChecksum: ' ours.txt
}

# body_of FUNCTION <TEXT-PROFILE
body_of() {
	awk -F : -v name="$1" '/^[^ ]/ { inside = $1 == name } inside'
}
