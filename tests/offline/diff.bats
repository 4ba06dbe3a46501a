#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2086,SC2154 # awk and sed programs; lists of flags; `run` sets stderr

load ../lib/common
load ../lib/profiles

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	build_shapes shapes clang++-19 -O2 $CLANG_PROFILING
	clang-19 -O2 $CLANG_PROFILING "$WORKLOADS/edited.c" -o app
	gcc -O2 -g "$WORKLOADS/edited.c" -o gcc-app
	for seed in 1 2; do
		EDGES_SEED=$seed random_edges shapes | store_counts shapes out$seed
		"$SPGO_BPF" export out$seed -o $seed.prof
	done
	traced_edges app | tee edges | store_counts app out
	traced_edges gcc-app | store_counts gcc-app gcc-out
	"$SPGO_BPF" export out -o app.prof
	"$SPGO_BPF" export gcc-out -o app.afdo
}

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	cp -r "$BATS_FILE_TMPDIR"/* .
}

# diff_is FILTER ARGUMENT...
diff_is() {
	"$SPGO_BPF" diff --json "${@:2}" >diff.json
	jq -e "def near(x; by): (. - x | fabs) <= by; $1" diff.json >/dev/null || fail "not $1: $(<diff.json)"
}

# rebuild SED-SCRIPT COMPILER FLAG...: builds `new` from edited source.
rebuild() {
	sed "$1" "$WORKLOADS/edited.c" | "${@:2}" -x c - -o new
}

# llvm_says LABEL OLD NEW
llvm_says() {
	llvm-profdata-19 overlap --sample "$2" "$3" | sed -n "s/.*Whole program $1: \(.*\)%/\1/p"
}

# bats test_tags=quick
@test "shares, and what moved, in a case that can be worked out by hand" {
	printf 'a:1:1\n 1: 50\n 2: 25\nb:1:1\n 1: 25\n' >old
	printf 'a:1:1\n 1: 300\n 2: 300\n_Z1cv:1:1\n 1: 400\n' >new
	diff_is '.similarity_percent == 55 and .match == null and ([.functions[] | map(.)] | .[:1] + (.[1:] | sort)) == [
		["c()", "_Z1cv", 0, 40, 0, 20], ["a", "a", 75, 60, 83.3333, 12.5], ["b", "b", 25, 0, 0, 12.5]]' old new
	run -0 "$SPGO_BPF" diff old new --top 2
	assert_contains "$output" 'Similarity: 55.00%'
	assert_contains "$output" '20.00%    0.00%   40.00%     new  c()'
	assert_contains "$output" 'and 1 more; --top 3 shows all'
}

@test "both figures agree with llvm-profdata overlap" {
	diff_is "(.llvm_similarity_percent | near($(llvm_says 'profile similarity' 1.prof 2.prof); 0.05))
		and .similarity_percent > 5 and .similarity_percent < 95
		and (.similarity_percent + ([.functions[].moved_percent] | add) | near(100; 0.01))" 1.prof 2.prof

	# Its "sample overlap" is minima over maxima, and so wants equal sums.
	"$SPGO_BPF" export out1 --format llvm-text -o 1.txt
	"$SPGO_BPF" export out2 --format llvm-text -o 2.txt
	sum='$2 ~ /^[0-9]+$/ { sum += $2 } END { print sum }'
	llvm-profdata-19 merge --sample --weighted-input="$(awk "$sum" 2.txt),1.txt" -o 1.scaled
	llvm-profdata-19 merge --sample --weighted-input="$(awk "$sum" 1.txt),2.txt" -o 2.scaled
	diff_is ".similarity_percent | 100 * . / (200 - .) |
		near($(llvm_says 'sample overlap' 1.scaled 2.scaled); 0.001)" 1.prof 2.prof
}

@test "scale does not matter, and counts equal their own export in any format" {
	multiply_edges 1000 <edges | store_counts app larger
	diff_is '.similarity_percent == 100 and .match.lines_percent == 100' out larger
	diff_is '.similarity_percent == 100 and .old.format == "llvm" and .new.format == "counts"' app.prof out
	diff_is '.similarity_percent == 100 and .match.lines_percent == 100 and (.by_line | not)' app.afdo gcc-out
	diff_is '.similarity_percent == 100 and .match == null' gcc-out app.afdo --binary gcc-app
	for version in 13 16; do "$SPGO_BPF" export gcc-out --gcc-version $version -o $version.afdo; done
	diff_is '.similarity_percent == 100 and .by_line' 13.afdo 16.afdo
}

@test "perf.data is an input, and the options that select counts apply" {
	trace_stretch "$BATS_FILE_TMPDIR/app"
	printf 'build-id %s %s\ntrace trace 20000\n' "$(build_id app)" "$BATS_FILE_TMPDIR/app" |
		"$TEST_TOOLS/make_perf_data" >perf.data
	diff_is '.similarity_percent > 90 and .new.format == "counts"' app.prof perf.data
	random_edges shapes | store_counts shapes labelled --label service=other
	store_counts app labelled --label service=app <edges
	run -1 "$SPGO_BPF" diff app.prof labelled
	diff_is '.similarity_percent == 100' app.prof labelled --label service=app
}

@test "--program takes all releases in a store" {
	mkdir next
	rebuild '/top/a sink++;' clang-19 -O2 $CLANG_PROFILING
	mv new next/app
	traced_edges next/app | store_counts next/app out --run-id 2
	cp -r out1/counts out
	"$SPGO_BPF" export out --program app -o all.prof
	diff_is '.similarity_percent == 100 and (.match.binaries | length) == 2' all.prof out --program app
}

@test "a weight needs to apply to only one side" {
	cp -r out other
	run -0 "$SPGO_BPF" diff out other --weight 2,other
	[[ $output != *warning* ]]
	run -0 "$SPGO_BPF" diff out other --weight 2,out1
	assert_equal "$(grep -c 'applies to none' <<<"$output")" 1
}

@test "a selection that has no counts to select from is refused" {
	for option in --label=a=b --since=7d --half-life=7d --weight=2,1.prof --program=app; do
		run -2 "$SPGO_BPF" diff 1.prof 2.prof $option
		assert_contains "$output" 'neither input holds counts'
	done
}

@test "any input may come through a pipe" {
	diff_is '.similarity_percent == 100 and .old.path == "standard input"' - <("$SPGO_BPF" export out) <app.prof
	diff_is '.similarity_percent == 100' app.prof - < <(cat out/counts/*/*.spgo)
	diff_is '.match.lines_percent == 100' app.prof <(cat app)
}

@test "any input may be redirected from a file" {
	diff_is '.match.lines_percent == 100' app.prof - <app
	cat out/counts/*/*.spgo >one.spgo
	diff_is '.similarity_percent == 100' app.prof - <one.spgo
}

@test "a new binary that is the recorded build serves the counts too, and has its typed name" {
	mv app moved
	cp moved recorded
	store_counts recorded gone <edges
	rm recorded
	diff_is '.match.lines_percent == 100' gone moved
	run -0 "$SPGO_BPF" diff app.prof - <moved
	assert_contains "$output" 'standard input'
	objcopy --only-keep-debug moved moved.debug
	run -1 "$SPGO_BPF" diff app.prof moved.debug
	assert_contains "$output" 'holds no code'
}

@test "a link to a store's counts leads to that store's copies" {
	cp app recorded
	store_counts recorded store <edges
	mkdir -p "store/binaries/$(ls store/counts)" hosts
	mv recorded "store/binaries/$(ls store/counts)"
	ln -s ../store/counts hosts/one
	"$SPGO_BPF" export hosts | cmp - app.prof
}

@test "a profile still matches after changes that keep its lines in place" {
	rebuild '1i\\n\n\n' clang-19 -O2 $CLANG_PROFILING
	diff_is '.new == null and .match.lines_percent == 100 and .match.stale == []' app.prof new
	rebuild 's/__attribute__((noinline))//' clang-19 -O3 $CLANG_PROFILING -fprofile-sample-use=app.prof
	diff_is '.match.functions_percent == 100 and .match.lines_percent > 85' app.prof --binary new
}

@test "an inserted line makes stale what follows it, though each offset still has code" {
	for case in "app.prof clang-19 $CLANG_PROFILING" 'app.afdo gcc -g'; do
		rebuild '/top/a sink++;' ${case#* } -O2
		diff_is '.match | .functions_percent == 100 and .stale[0].name == "work" and
			.stale[0].reason == "changed" and .stale[0].stale_percent > 35' ${case%% *} new
		all=$(jq '.match.stale[0].stale_percent' diff.json)
		rebuild '/middle/a sink++;' ${case#* } -O2
		diff_is ".match.stale[0].stale_percent / $all | near(0.5; 0.2)" ${case%% *} new
	done
}

@test "a renamed function is missing, by its share of the counts" {
	rebuild 's/steady/constant/' clang-19 -O2 $CLANG_PROFILING
	share=$("$SPGO_BPF" diff app.prof app.prof --json | jq '.functions[] | select(.name == "steady").old_percent')
	diff_is ".match | (.functions_percent | near(100 - $share; 1)) and
		[.stale[] | .name, .reason] == [\"steady\", \"missing\"]" app.prof new
}

@test "two recordings of different builds each find their binary" {
	rebuild '/top/a sink++;' clang-19 -O2 $CLANG_PROFILING
	traced_edges new | store_counts new new-out
	mv new moved
	diff_is '.similarity_percent < 100 and .match.binaries == ["moved"] and .match.lines_percent < 65' \
		out new-out --binary app --binary moved
	run -1 "$SPGO_BPF" diff app.prof out --binary moved
	assert_contains "$output" 'for which neither input has counts'
}

@test "thresholds set the exit status, and the output is whole either way" {
	run -0 "$SPGO_BPF" diff 1.prof out1 --min-similarity 100 --min-match 100%
	run -3 --separate-stderr "$SPGO_BPF" diff 1.prof out2 --min-similarity 95 --min-match 95 --json
	assert_equal "$(jq -c '[.failed[] | .threshold, .min_percent]' <<<"$output")" '["min-similarity",95]'
	assert_contains "$stderr" 'below --min-similarity 95: the profile has changed'
	run -3 "$SPGO_BPF" diff app.prof shapes --min-match 50
	assert_contains "$output" 'the old profile is stale'
}

@test "a threshold that cannot be checked is an error, not a pass" {
	run -2 "$SPGO_BPF" diff app.prof app --min-similarity 90
	assert_contains "$output" 'use --min-match'
	run -1 "$SPGO_BPF" diff 1.prof 2.prof --min-match 90
	assert_contains "$output" 'Name it with --binary'
	run -2 "$SPGO_BPF" diff 1.prof 2.prof --min-similarity 0.9
	assert_contains "$output" 'Write 90'
	strip app
	run -1 "$SPGO_BPF" diff app.prof app --min-match 90
	assert_contains "$output" 'has no debug info'
	run -2 "$SPGO_BPF" diff app app.prof
	assert_contains "$output" 'The old profile comes first'
	run -2 "$SPGO_BPF" diff app.prof
	run -2 "$SPGO_BPF" diff - -
}

@test "names stay text" {
	printf 'a\033[2J\xff:1:1\n 1: 5\n' >odd
	run -0 "$SPGO_BPF" diff odd app.prof
	assert_contains "$output" 'a\x1b[2J'
	diff_is '.functions[0].name == "a\u001b[2J\ufffd"' odd app.prof
}

@test "the manual's CI job commits a profile only when it matters, and warns of a stale one" {
	commands_under 'Diff in CI' docs/checking.md >job
	export PATH=$BUILD:$PATH GIT_{AUTHOR,COMMITTER}_{NAME,EMAIL}=ci GIT_CONFIG_GLOBAL=/dev/null
	mkdir build && cp shapes build/app
	cp 1.prof app.prof && cp 1.prof.manifest.json app.prof.manifest.json
	git init --quiet && git add app.prof && git commit --quiet -m first

	ln -s out1 spgo-out
	run -0 sh -e job
	assert_equal "$(git rev-list --count HEAD)" 1
	[[ $output != *warning* ]]

	ln -sfn out2 spgo-out && cp app build/app
	run -0 sh -e job
	git show HEAD:app.prof | cmp - 2.prof
	git show HEAD:app.prof.manifest.json | cmp - 2.prof.manifest.json
	assert_contains "$output" 'the old profile is stale'

	echo nonsense >app.prof
	run -1 sh -e job
}
