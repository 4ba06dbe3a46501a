#!/usr/bin/env bats
# Headless Chromium uses the pages of report and diff, as a person would.
# shellcheck disable=SC2016 # $$ is the page's

load ../lib/common
load ../lib/profiles
load ../lib/report
load ../lib/browser

setup_file() {
	require_command chromedriver
	cd "$BATS_FILE_TMPDIR" || return
	trace_biased
	"$SPGO_BPF" report out --html report.html
	browser_start "$BATS_FILE_TMPDIR"
}

teardown_file() {
	browser_stop
}

setup() {
	cd "$BATS_FILE_TMPDIR" || return
}

@test "search, sort and open a function" {
	browser_open report.html
	assert_contains "$(page_texts .lead)" "Enough samples of biased"
	page_click 'nav a' Functions
	await_heading Functions
	page_type / TARGET
	assert_equal "$(page_texts 'tbody a')" "usual_target|rare_target"
	page_click 'th button' Function
	assert_equal "$(page_texts 'tbody a')" "rare_target|usual_target"
	page_click 'th button' Function
	assert_equal "$(page_texts 'th[aria-sort=descending]')" "Function"
	page_click 'tbody a' rare_target
	await_heading rare_target
	assert_contains "$(page_texts '.source .text')" "sink *= 13;"
	assert_quiet_and_offline report.html
}

@test "the picture zooms by mouse" {
	browser_open report.html
	assert_contains "$(page_texts .cell)" "everything|biased|biased.c|"
	page_click .cell decide_inlined
	assert_equal "$(page_texts .cell | tr '|' '\n' | sort | xargs)" "biased biased.c choose decide_inlined everything"
	page_has "\$\$('.cell').find(cell => cell.textContent === 'decide_inlined').offsetWidth === \$\$('.picture')[0].offsetWidth"
	page_click .cell everything
	assert_contains "$(page_texts .cell)" "call_through"
	assert_quiet_and_offline report.html
}

@test "the keyboard alone reaches an inlined function, with its heat and branch" {
	local focused='document.activeElement.textContent'
	browser_open report.html
	page_type Tab Down Down Down
	for _ in 1 2 3 4; do
		[[ $(page "$focused") == decide_inlined ]] || page_type Right
	done
	page_type Down Enter
	assert_equal "$(page "$focused") $(page '$$(".cell").length')" "choose 5"
	page_type Escape
	assert_equal "$(page "$focused")" decide_inlined
	page_type Down Enter Enter
	await_heading choose
	[[ $(page_texts .branch) =~ (79|80)\.[0-9]%\ to\ line\ $(($(line_of 'i % 5') + 1)), ]]
	page_has 'new Set($$(".source .hot").map(cell => getComputedStyle(cell).backgroundColor)).size > 2'
	page_type / call_thr
	await_heading Functions
	page_type Enter
	await_heading call_through
	assert_contains "$(page_texts .notes)" "usual_target"
	assert_quiet_and_offline report.html
}

@test "every view draws, in light and in dark" {
	local brightness='getComputedStyle(document.body).backgroundColor.match(/\d+/)[0]' before
	browser_open report.html
	page_click 'nav a' Branches
	await_heading Conditional
	assert_contains "$(page_texts 'tbody td')" "choose in decide_inlined"
	page_click .action Biased
	[[ $(page_texts 'tbody td') != *choose* ]]
	page_click 'nav a' Indirect
	await_heading Indirect
	assert_contains "$(page_texts .target)" "rare_target"
	page_click 'nav a' Binaries
	await_heading Binaries
	page_click 'nav a' Sampling
	wait_until page_has '$$(".chart circle").length === 2'
	before=$(page "$brightness")
	page_click '#theme' ''
	(((before > 128) != ($(page "$brightness") > 128)))
	assert_quiet_and_offline report.html
}

@test "names and source stay text, and the policy would stop them anyway" {
	store_hostile
	"$SPGO_BPF" report hostile-out --function "$HOSTILE" --html hostile.html
	browser_open hostile.html
	await_heading '</script>'
	assert_contains "$(page_texts '.source .text')" "/* $HOSTILE \\u{1b}[2J \\u{9b} \\u{202e}"
	page_click 'nav a' Overview
	wait_until page_has '$$(".cell").length'
	assert_contains "$(page_texts .cell)" '<i>\u{1b}]0;title\u{7}\u{202e}'
	assert_contains "$(page_texts h1)" '\u{202e}'
	page_has '!$$("img, i, main b:not(.caption b)").length && $$("script").length === 2'
	assert_quiet_and_offline hostile.html

	page 'document.body.append(Object.assign(document.createElement("script"), { text: "window.ran = 1" }))'
	page_has '!window.ran'
	assert_contains "$(browser_log browser)" "Content Security Policy"
}

@test "enough samples of a binary without debug info are not called usable" {
	objcopy --strip-debug biased bare
	"$SPGO_BPF" report out --binary bare --html bare.html
	browser_open bare.html
	assert_contains "$(page_texts .lead)" "No profileEnough samples"
}

@test "a recording without samples still has a page" {
	mkdir -p slept
	echo '{"run": "1", "samples": 0, "elapsed_seconds": 9, "target_cpu_seconds": 0}' >slept/status.json
	"$SPGO_BPF" report slept --html slept.html
	browser_open slept.html
	assert_contains "$(page_texts .problem)" "slept"
	assert_quiet_and_offline slept.html
}

@test "diff's page shows what moved, and what is stale" {
	printf '%s\n' 'decide:900:1' ' 2: 600' 'vanished:300:1' ' 1: 300' '_ZN1a4lessIiEEvv:100:1' ' 1: 100' >old.prof
	printf '%s\n' 'decide:500:1' ' 2: 500' '<img>:400:1' ' 1: 400' '_ZN1a4lessIiEEvv:100:1' ' 1: 100' >new.prof
	run -3 "$SPGO_BPF" diff old.prof new.prof --binary biased --min-similarity 90 --html diff.html
	browser_open diff.html
	await_heading "The profiles are 60.0% alike"
	assert_contains "$(page_texts .problem)" "below --min-similarity 90"
	assert_equal "$(page_texts '.card:nth-child(2) td.wide')" "<img> new|vanished gone|decide|void a::less<int>()"
	assert_contains "$(page_texts '.card:nth-child(3) td')" "vanished|missing"
	page_click 'th button' 'Old share'
	assert_contains "$(page_texts '.card:nth-child(2) td.wide')" "decide|vanished gone|"
	page_type / vanis
	assert_equal "$(page_texts 'td.wide')" "vanished gone|vanished"
	assert_quiet_and_offline diff.html

	"$SPGO_BPF" diff out biased --html match.html
	browser_open match.html
	assert_contains "$(page_texts h2)" "of the profile still matches"
	assert_quiet_and_offline match.html
}

@test "the page gives the imbalance, and is not ready to use while that is not corrected" {
	store_uneven
	"$SPGO_BPF" report uneven --html corrected.html
	browser_open corrected.html
	assert_contains "$(page_texts .lead)" "Ready to use"
	assert_contains "$(page_texts .lead)" "imbalance, corrected"
	"$SPGO_BPF" report uneven --no-correction --html raw.html
	browser_open raw.html
	assert_contains "$(page_texts .lead)" "Not ready yet"
	assert_contains "$(page_texts .lead)" "Leave out --no-correction"
}
