#!/usr/bin/env bats
# Every reader of look-ahead's counts corrects their bias, and the verdict says so.

load ../lib/common
load ../lib/profiles
load ../lib/report

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	trace_biased
	store_uneven
}

# entries_ratio ARGUMENT...: of two functions that run equally often, in percent.
entries_ratio() {
	"$SPGO_BPF" export --format llvm-text "$@" |
		awk -F : '{ heads[$1] = $3 } END { printf "%.0f\n", 100 * heads["decide"] / heads["decide_inlined"] }'
}

# bats test_tags=quick
@test "functions that run equally often get equal counts, and stored counts stay raw" {
	"$TEST_TOOLS/dump_counts" uneven/counts/* >before
	assert_between "$(entries_ratio uneven)" 95 105
	assert_between "$(entries_ratio uneven --no-correction)" 1900 2100
	"$SPGO_BPF" merge uneven -o merged
	"$TEST_TOOLS/dump_counts" merged/counts/* | cmp - before
}

@test "every format is corrected, to the same bytes each time, unless that is declined" {
	mv uneven walked && store_uneven lbr
	for format in llvm llvm-text gcc pprof bolt counts; do
		options=(--format "$format")
		[[ $format != gcc ]] || options+=(--gcc-version 15)
		"$SPGO_BPF" export walked "${options[@]}" --threads 1 >corrected
		"$SPGO_BPF" export walked "${options[@]}" --threads 4 | cmp - corrected
		"$SPGO_BPF" export walked "${options[@]}" --no-correction >raw
		run -1 cmp raw corrected
		# Branch hardware has no such bias.
		"$SPGO_BPF" export uneven "${options[@]}" | cmp - raw
	done
}

@test "a compiler gets the true odds, and BOLT's branches balance" {
	"$SPGO_BPF" export uneven -o biased.prof
	clang-19 -O2 -fprofile-sample-use=biased.prof -S -emit-llvm src/biased.c -o biased.ll
	assert_between "$(clang_odds biased.ll decide)" 88 92
	assert_between "$("$SPGO_BPF" export uneven --format bolt |
		awk -v a="$(address_of biased decide)" -v b="$(address_of biased decide_inlined)" '
			$1 == "B" { calls[$3] += $4 } END { printf "%.0f\n", 100 * calls[a] / calls[b] }')" 95 105
}

@test "counts in balance are left as they are" {
	multiply_edges 100 <edges | store_counts biased even --source lookahead
	"$SPGO_BPF" export even --format counts | cmp - <("$SPGO_BPF" export out --format counts)
	report_holds '.verdict | .enough, .correction == "not_needed", .imbalance < 0.01' even --no-correction
	report_holds '.verdict | .enough, .correction == null, .imbalance == null' out
}

@test "the verdict gives the imbalance, and never calls biased counts enough" {
	report_holds '(.verdict | .enough, .correction == "applied", .imbalance > 0.5, .problems == []),
		(.binaries[0] | .enough, .correction == "applied"),
		(named("decide").entries / named("decide_inlined").entries | near(1; 0.05))' uneven
	[[ $("$SPGO_BPF" report uneven | xargs) =~ Enough\ samples.*[0-9]%\ out\ of\ balance,\ and\ the\ counts\ are\ corrected ]]
	report_holds '(.verdict | .enough == false, .correction == "declined", .imbalance > 0.5,
		.more_factor == 0, [.problems[].id] == ["imbalance"]), .binaries[0].enough == false,
		named("decide").entries > 19 * named("decide_inlined").entries' uneven --no-correction
	run -0 "$SPGO_BPF" report uneven --no-correction
	assert_contains "$output" "Biased samples of biased"
	assert_contains "$output" "Leave out --no-correction"
	[[ ${output,,} != *enough* ]]
}

@test "without the binary, counts stay raw and the verdict says that they are not checked" {
	mv biased moved
	report_holds '.verdict | .correction == "unchecked", .imbalance == null,
		(.summary | contains("not checked for bias"))' uneven
	report_holds '.verdict.correction == "applied"' uneven --binary moved
}

@test "diff compares corrected counts" {
	"$SPGO_BPF" diff out uneven --min-similarity 97
	run -3 "$SPGO_BPF" diff out uneven --min-similarity 70 --no-correction
}

@test "the library's edges and functions are corrected, and the manifest tells if they are not" {
	for list in edges functions; do
		"$TEST_TOOLS/use_library" input=uneven $list >corrected
		"$TEST_TOOLS/use_library" input=uneven no-correction $list >raw
		[[ -s raw && -s corrected ]]
		run -1 cmp raw corrected
	done
	"$SPGO_BPF" export uneven -o corrected.prof
	"$SPGO_BPF" export uneven -o raw.prof --no-correction
	assert_equal "$(jq .no_correction {corrected,raw}.prof.manifest.json | xargs)" "false true"
}

@test "calls that longjmp() leaves are not taken for bias" {
	for flag in -fplt -fno-plt -static; do
		rm -rf exact walked
		clang-19 -O2 -g $flag "$WORKLOADS/jumper.c" -o jumper
		traced_edges jumper | multiply_edges 100 >edges
		store_counts jumper exact <edges
		store_counts jumper walked --source lookahead <edges
		report_holds '.verdict.correction == "applied"' walked
		"$SPGO_BPF" diff exact walked --min-similarity 95
	done
	# Once a static program is stripped, only its debug file names longjmp().
	"$SPGO_BPF" export walked --format llvm-text >whole
	objcopy --only-keep-debug jumper jumper.debug
	strip jumper
	"$SPGO_BPF" export walked --format llvm-text --debug-file jumper.debug | cmp - whole
}

@test "a binary that does not hold the code that ran leaves the counts raw, with a warning" {
	objcopy --dump-section .text=text biased
	head --bytes "$(stat --format %s text)" /dev/zero | tr '\0' '\220' >nops
	objcopy --update-section .text=nops biased
	"$SPGO_BPF" export uneven --format counts >exported 2>warnings
	assert_contains "$(<warnings)" "not corrected for bias"
	"$SPGO_BPF" export uneven --format counts --no-correction | cmp - exported
}

@test "doctor does not call void walks enough" {
	assert_contains "$("$SPGO_BPF" doctor biased --profile uneven)" "They are enough"
	run=$(basename uneven/counts/*/*.spgo | cut -c -32)
	jq --null-input --arg run "$run" --arg build_id "$(build_id biased)" \
		'{ $run, samples: 5000, binaries: [{ $build_id, samples: 5000 }], walks: { ended: { mappings_busy: 3000 } } }' \
		>uneven/status.json
	assert_contains "$("$SPGO_BPF" doctor biased --profile uneven)" "They are biased"
	report_holds '.verdict.enough == false, .binaries[0].enough == false' uneven
}
