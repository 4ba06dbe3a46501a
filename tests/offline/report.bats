#!/usr/bin/env bats
# report, in a terminal and as JSON, on counts whose truth is known.
# shellcheck disable=SC2016,SC2154 # jq's variables; run sets stderr

load ../lib/common
load ../lib/profiles
load ../lib/report

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	trace_biased
}

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	made=$BATS_FILE_TMPDIR
}

# count_build COMPILER [FLAG...]: builds ./src/biased.c, and stores counts in all of its functions.
count_build() {
	[[ -d src ]] || cp -r "$made/src" .
	rm -rf out
	"$@" src/biased.c -o app
	random_edges app 100 | store_counts app out
}

@test "branches, calls and inlining are as the program is written" {
	report_holds '
		(.branches[] | select(name == "decide") | .line == '"$(line_of 'i % 10')"' and
			(if .taken_line == .line + 1 then .taken else .count - .taken end) / .count > 0.88),
		([.branches[] | select(name == "decide" or name == "choose") | .taken / .count - 0.5 | fabs] |
			sort | (.[0] | near(0.3; 0.02)) and (.[1] | near(0.4; 0.02))),
		(.branches[] | select(name == "choose") | $report.functions[.host].name == "decide_inlined"),
		([.indirect[] | select(name == "call_through") | .kind, (.targets[] | name)] ==
			["call", "usual_target", "rare_target"]),
		(.indirect[0] | .targets[0].count / .count | near(0.95; 0.02)),
		(named("choose") | .body_share == 0 and .inlined_share > 0.1 and .inlined_copies == 1),
		(named("decide_inlined").inlined[0] | name == "choose"),
		(named("often").entries / named("decide").entries | near(1.7; 0.05)),
		([.functions[].body_share] | add | near(1; 0.001)),
		([.functions[].self_share] | add | near(1; 0.001))' "$made/out"
}

@test "a line's count is the profile's" {
	"$SPGO_BPF" export "$made/out" --format llvm-text |
		awk '/^[^ ]/ { inside = /^decide:/; next } inside && NF == 2 { print $1 + 0, $2 }' | grep -v '^655' >expected
	"$SPGO_BPF" report "$made/out" --function decide --json | jq --raw-output '.functions[.chosen[0]] |
		.line as $first | .source[0].lines[] | select(.count) | "\(.line - $first) \(.count)"' >actual
	(($(wc -l <expected) > 2))
	assert_equal "$(grep --line-regexp --file expected actual)" "$(<expected)"
}

@test "the terminal gets the verdict first, then each table" {
	run -0 --separate-stderr "$SPGO_BPF" report "$made/out"
	assert_equal "$stderr" ""
	assert_contains "${lines[0]}" "Verdict: Enough samples of biased"
	assert_equal "$(grep -oE '^[A-Z][a-z]+( [a-z]+)?' <<<"$output" | xargs -d '\n' printf '%s;')" \
		"Verdict;Binaries;Hot functions;Inlined callees;Hot branches;Biased branches;Indirect calls;"
	grep -qE '9[45]\.[0-9]% usual_target, [45]\.[0-9]% rare_target' <<<"$output"
	assert_equal "$("$SPGO_BPF" report "$made/out" --top 2 | sed -n '/^Hot functions/,/^$/p' | grep -c %)" 2
}

@test "mispredictions appear where the source has them" {
	report_holds '.branches[] | has("mispredicts") | not' "$made/out"
	awk '{ print $1, $2, $3, $4 * 2, $4 * 2, $1 == "none" ? 0 : $4 }' "$made/edges" | store_counts "$made/biased" out
	report_holds '(.branches[] | select(.taken > 0)), .indirect[] | .mispredict_share == 0.25' out
	assert_contains "$("$SPGO_BPF" report out)" "Mispredicted branches"
	assert_contains "$("$SPGO_BPF" report out --function decide)" "25.0% of the taken mispredicted"
}

@test "--function annotates the source, of an inlined function too" {
	run -0 "$SPGO_BPF" report "$made/out" --function ' choose() '
	grep -qE "% +[0-9.]+k [# ]+ $(line_of 'i % 5') \| +if \(i % 5\) \{" <<<"$output"
	grep -qE "\^ branch of .*(79|80)\.[0-9]% (taken|on) to line $(($(line_of 'i % 5') + 1))" <<<"$output"
	assert_contains "$("$SPGO_BPF" report "$made/out" --function decide_inlined)" "^ inlines choose"
	run -1 "$SPGO_BPF" report "$made/out" --function decied
	assert_contains "$output" "Did you mean decide?"
	run -1 "$SPGO_BPF" report "$made/out" --function TARGET
	assert_contains "$output" "usual_target, rare_target"
}

@test "files and lines are right with either compiler, DWARF 4 and 5, split or with LTO" {
	for build in 'gcc -gdwarf-4' 'gcc -gdwarf-5' 'gcc -g -gsplit-dwarf' 'gcc -g -flto' \
		'clang-19 -gdwarf-4' 'clang-19 -gdwarf-5 -gsplit-dwarf'; do
		echo "$build"
		# shellcheck disable=SC2086
		count_build $build -O2
		report_holds '.functions[.chosen[0]] | .file == "'"$(pwd -P)"'/src/biased.c", .source[0].file == .file,
			(.source[0].lines[0].text | contains("void choose("))' out --function choose
	done
}

@test "C++ and Rust names are demangled, and found as they are typed" {
	build_shapes shapes g++ -O2 -g
	entries_of shapes | store_counts shapes out --source ip
	chosen() { "$SPGO_BPF" report "$1" --json --function "$2" | jq --raw-output '.functions[.chosen[]].name' | sort; }
	assert_equal "$(chosen out 'Polygon<6>::area')" "geometry::Polygon<6>::area() const"
	assert_equal "$(chosen out area | wc -l)" 2
	assert_equal "$(chosen out scramble | xargs)" "scramble(long) scramble(long)"
	report_holds '[.functions[] | select(.file // "" | startswith("/usr/include/c++/"))] | length > 2' out

	require_command rustc
	rustc -O -Cdebuginfo=1 "$WORKLOADS/biased.rs" -o rusty
	entries_of rusty | store_counts rusty rust-out --source ip
	assert_equal "$(chosen rust-out decide)" "biased::decide"
}

@test "moved source is found through --source-dir, however it was saved" {
	count_build gcc -O2 -g
	"$SPGO_BPF" report out --function decide >expected
	mkdir -p 'new place/src' && { printf '\xef\xbb\xbf' && sed 's/$/\r/' src/biased.c; } >'new place/src/biased.c'
	touch --reference src/biased.c 'new place/src/biased.c'
	echo 'another file of that name' >'new place/biased.c'
	rm -r src
	assert_contains "$("$SPGO_BPF" report out --function decide)" "--source-dir"
	"$SPGO_BPF" report out --function decide --source-dir 'new place/' >actual
	assert_same_lines expected actual
	rm -r 'new place/src'
	assert_contains "$("$SPGO_BPF" report out --function decide --source-dir 'new place')" "is shorter"
	report_holds '.functions[.chosen[0]].source[0].lines[] | has("text") | not' "$made/out" --function decide --no-source
}

@test "source is read only from regular files of bounded size" {
	count_build gcc -O2 -g
	said() { assert_contains "$(timeout 100 "$SPGO_BPF" report out --function decide)" "$1"; }
	rm src/biased.c && mkfifo src/biased.c && said "not a regular file"
	ln -sf /dev/zero src/biased.c && said "not a regular file"
	rm src/biased.c && truncate --size 1G src/biased.c && said "larger than 32 MiB"
	truncate --size 1k src/biased.c && said "not text"
}

@test "no name, path or source reaches the terminal as a control" {
	store_hostile
	for options in '' --json '--function img' "--function=$HOSTILE"; do
		[[ $options == *=* ]] && words=("$options") || read -ra words <<<"$options"
		"$SPGO_BPF" report hostile-out "${words[@]}" &>>shown || (($? == 1))
	done
	assert_contains "$(<shown)" '\x1b[2J'
	assert_contains "$(<shown)" '<i>\x1b]0;title'
	run -1 env LC_ALL=C grep -P '[\x00-\x08\x0b-\x1f\x7f\x9b\xfe\xff]|\xe2\x80\xae' shown
}

@test "without debug info there are symbols, and without those or the file, totals" {
	count_build gcc -O2
	report_holds '(.binaries[0] | .detail == "symbols" and (.problem | contains("with -g"))),
		named("decide").share > 0, (.branches | length > 0)' out
	assert_contains "$("$SPGO_BPF" report out --function decide)" "with -g"
	strip app
	report_holds '.binaries[0] | .detail == "totals" and .samples > 0 and (.problem | contains("--debug-file"))' out
	mv app elsewhere
	run -0 "$SPGO_BPF" report out
	assert_contains "$output" "--binary ELF"
	run -1 "$SPGO_BPF" report out --function decide
	assert_contains "$output" "--binary ELF"
	run -1 "$SPGO_BPF" report out --binary "$made/biased"
	assert_contains "$output" "Name the very build"
}

@test "a stripped binary is shown by what it exports, which gets no other code's counts" {
	cp "$made/src/biased.c" .
	gcc -O2 -rdynamic -fno-toplevel-reorder biased.c -o app
	printf '%s\n' "$(address_of app decide) 3000" "$(address_of app usual_target) 1000" >edges
	strip app
	store_counts app out --source ip <edges
	report_holds '.binaries[0].detail == "symbols",
		[.functions[] | .name, .share] == ["decide", 0.75, "(code without a symbol)", 0.25]' out
}

@test "binaries are ranked together by shares, and what is unseen or unsure is said" {
	cp -r "$made/out" out
	gcc -O1 -g "$made/src/biased.c" -o second
	random_edges second 1 | store_counts second out --samples 50
	report_holds '([.branches[].share] | . == (sort | reverse) and .[-1] > 0),
		[.binaries[].error | type] == ["number", "null"]' out
	gcc -Os -g "$made/src/biased.c" -o gone
	entries_of gone | store_counts gone out --source ip --samples 100000000
	rm gone
	run -0 "$SPGO_BPF" report out
	assert_contains "${output%%Binaries*}" "--binary ELF"
	assert_contains "$output" "The tables below lack the"
}

@test "clang's missing flag is named, and functions have their file without it" {
	count_build clang-19 -O2 -gline-tables-only
	report_holds '(.binaries[0].problem | contains("-fdebug-info-for-profiling")),
		(named("choose") | .line == 0 and (.file | endswith("/biased.c")))' out
}

@test "instruction pointers give functions and lines, but no branches" {
	printf '%s\n' "$(address_of "$made/biased" decide) 3000" "$(address_of "$made/biased" often) 1000" |
		store_counts "$made/biased" out --source ip
	report_holds 'named("decide").share == 0.75, .branches == [], ([named("decide").source[0].lines[].count] | add == 3000)' \
		out --function decide
	assert_contains "$("$SPGO_BPF" report out)" "--source lookahead"
}

@test "perf.data is reported, from a pipe too" {
	trace_stretch "$made/biased"
	"$TEST_TOOLS/make_perf_data" >perf.data <<<"trace trace 200000"
	report_holds '.verdict.attributed_share == null, (.indirect[0].targets[0] | name == "usual_target")' \
		perf.data --binary "$made/biased"
	mv report.json expected
	"$SPGO_BPF" report - --binary "$made/biased" --json <perf.data | cmp expected
}

@test "the timeline has a point for each file that is selected" {
	for hour in 3 1 2; do
		store_counts "$made/biased" out --sequence $hour --samples 100 --label hour=$hour \
			--start-ns $((hour * 3600))000000000 --end-ns $((hour * 3600 + 3000))000000000 <"$made/edges"
	done
	report_holds '[.timeline[] | .end, .samples] == [6600, 100, 10200, 200, 13800, 300]' out
	report_holds '[.timeline[] | .end, .samples] == [10200, 100]' out --label hour=2
}

@test "wrong usage is refused, and --html replaces no input" {
	refused() { run -2 "$SPGO_BPF" report "${@:2}" && assert_contains "$output" "$1"; }
	cp "$made/biased" .
	refused "needs an INPUT"
	refused "Choose one" "$made/out" --json --html page.html
	refused "--html report.html" --html "$made/out"
	refused "--html report.html" "$made/out" --html biased
	refused "not a directory" "$made/out" --source-dir missing
	refused "is empty" "$made/out" --function ' '
	cmp biased "$made/biased"
	mkdir empty
	run -1 "$SPGO_BPF" report empty
	assert_contains "$output" "holds no counts"
}
