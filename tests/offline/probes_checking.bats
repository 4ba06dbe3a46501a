#!/usr/bin/env bats
# What diff and doctor make of pseudo-probes.
# shellcheck disable=SC2086 # lists of flags

load ../lib/common
load ../lib/profiles
load ../lib/profgen
load ../lib/probes
load ../lib/doctor

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	record_probed
	"$SPGO_BPF" export out -o app.prof
}

# compared FILTER OPERAND...
compared() {
	"$SPGO_BPF" diff --json "${@:2}" | jq -r "$1"
}

@test "diff matches by checksum: comments cost nothing, and a new branch costs its function" {
	rm app.prof.manifest.json
	sed -i 's|^\tif (i % .*|\t/* one */\n&|' app.c
	clang-19 $CLANG_PROBES app.c -o commented
	assert_equal "$(compared '[.probes, .match.lines_percent, .match.unknown_percent] | @tsv' app.prof commented)" \
		$'true\t100\t0'
	add_branch
	clang-19 $CLANG_PROBES app.c -o changed
	assert_equal "$(compared '.match.stale[] | .name + " " + .reason' app.prof changed)" "decide changed"
	assert_between "$(compared '.match.lines_percent | floor' app.prof changed)" 60 89
	run -0 "$SPGO_BPF" diff app.prof changed
	assert_contains "$output" "in functions whose control flow is unchanged"

	llvm-profdata-19 merge --sample --extbinary --use-md5 --compress-all-sections app.prof -o hashed.prof
	assert_equal "$(compared '.match.stale[].name' hashed.prof changed)" decide
}

@test "diff finds probes alike only under one checksum" {
	"$SPGO_BPF" export out --format llvm-text -o app.txt
	assert_equal "$(compared .similarity_percent app.prof app.txt)" 100
	assert_equal "$(compared .similarity_percent app.prof out)" 100
	sed '/^decide:/,/CFG/s/Checksum: .*/Checksum: 7/' app.txt >other.txt
	assert_equal "$(compared '.functions[] | select(.similarity_percent < 100).name' app.txt other.txt)" decide
	sed 's/Checksum: .*/Checksum: x/' app.txt >bad.txt
	run -1 "$SPGO_BPF" diff app.txt bad.txt
	assert_contains "$output" "a checksum should be a whole number"
}

@test "diff compares counts with lines by lines, and refuses a file of probes there" {
	"$SPGO_BPF" export out --no-probes -o lines.prof
	clang-19 -O2 $CLANG_PROFILING -funique-internal-linkage-names app.c -o plain
	assert_equal "$(compared '[.probes, .similarity_percent] | @tsv' out lines.prof)" $'false\t100'
	assert_equal "$(compared .similarity_percent lines.prof out)" 100
	assert_between "$(compared '.match.lines_percent | floor' out plain)" 90 100
	for operands in "app.prof lines.prof" "lines.prof app.prof" "app.prof plain"; do
		run -1 "$SPGO_BPF" diff $operands
		assert_contains "$output" "app.prof counts pseudo-probes, and"
	done
}

@test "doctor passes a build with probes, and its command applies the profile" {
	is_healthy app --profile app.prof
	eval "$(step rebuild) -Werror -S -emit-llvm app.c"
	assert_between "$(clang_odds app.ll decide)" 88 92
	add_branch
	clang-19 $CLANG_PROBES app.c -o changed
	examine 0 changed --profile app.prof
	finds profile-match "control flow is unchanged. Most has changed in decide."
}

@test "doctor finds probes on one side only" {
	clang-19 -O2 $CLANG_PROFILING app.c -o plain
	examine 1 plain --profile app.prof
	finds profile-probes "this build has none"
	# shellcheck disable=SC2046 # several flags
	clang-19 -O2 $CLANG_PROFILING $(advice flags) app.c -o mended
	is_healthy mended --profile app.prof

	"$SPGO_BPF" export out --no-probes -o lines.prof
	examine 0 app --profile lines.prof
	finds profile-probes "lines.prof counts lines"
}

@test "doctor finds a source whose path is spelled otherwise" {
	clang-19 $CLANG_PROBES ./app.c -o respelled
	examine 1 respelled --profile app.prof
	finds profile-names "the source's path differs"
	assert_contains "$(advice remedy)" "./a.c is not a.c"
}

@test "doctor finds missing debug info for profiling, though probes have discriminators" {
	for debug in -gline-tables-only -g; do
		clang-19 -O2 $debug $PROBE_FLAG app.c -o lacking
		examine 0 lacking --profile app.prof
		finds profiling-info "llvm-profgen would drop its static functions"
	done
}

@test "doctor names a unit without probes" {
	clang-19 -O2 $CLANG_PROFILING -Dmain=other -c "$WORKLOADS/inlinable.c" -o plain.o
	clang-19 $CLANG_PROBES app.c plain.o -o mixed
	examine 0 mixed
	finds probes "inlinable.c has none"
}
