#!/usr/bin/env bats
# The pages, in the ways in which people use them over days, and on programs that are not tiny.
# shellcheck disable=SC2016,SC2086 # $$ is the page's; lists of flags

load ../lib/common
load ../lib/profiles
load ../lib/report
load ../lib/browser
load ../lib/debug_files

# A C++ program with 300 instances, a call with 12 targets, a tail call, and a function inlined twice.
write_crowd() {
	cat <<'END'
#include <utility>
volatile unsigned sink;
template <int N> __attribute__((noinline)) void step() { sink += N + 1; }
template <int... N> void (*const *list(std::integer_sequence<int, N...>))() {
	static void (*const steps[])() = { step<N>... };
	return steps;
}
static inline __attribute__((always_inline)) void pick(unsigned n) {
	if (n)
		step<400>();
	else
		sink = 1;
}
extern "C" __attribute__((noinline)) void twice() {
	pick(sink | sink);
	pick(sink & sink);
}
extern "C" __attribute__((noinline)) void tail(void (*next)()) { next(); }
int main() {
	for (unsigned i = 0;; i++)
		list(std::make_integer_sequence<int, 300>())[i % 300]();
}
END
}

# instructions_in FUNCTION PATTERN: the addresses of those that match.
instructions_in() {
	objdump --disassemble="$1" --no-show-raw-insn crowd | awk -v pattern="$2" '$0 ~ pattern { print $1 }' | tr -d :
}

count_crowd() {
	local call n
	call=$(instructions_in main 'call +[*]')
	random_edges crowd 100 | awk -v call="$call" '$1 != call'
	for n in {1..12}; do
		echo "$call $(address_of crowd "_Z4stepILi${n}EEvv") none $((13 - n))000 0 $((13 - n))00"
	done
	instructions_in twice 'jn?e ' | awk '{ print "none", $1, $1, 500 }'
	echo "$(instructions_in tail 'jmp +[*]') $(address_of crowd _Z4stepILi277EEvv) none 9000"
}

setup_file() {
	require_command chromedriver
	cd "$BATS_FILE_TMPDIR" || return
	write_crowd >crowd.cc
	clang++-19 -O2 $CLANG_PROFILING crowd.cc -o crowd
	count_crowd | store_counts crowd out
	"$SPGO_BPF" report out --html crowd.html
	browser_start "$BATS_FILE_TMPDIR"
}

teardown_file() {
	browser_stop
}

setup() {
	cd "$BATS_FILE_TMPDIR" || return
	browser_resize 1300
}

rows() {
	page '$$("tbody tr").length'
}

@test "a large program is paged, and Back returns to the same search, order, rows and place" {
	browser_open crowd.html '#functions'
	assert_equal "$(rows)" 100
	page_type / 'step<'
	page_click 'th button' Function
	page_click 'th button' Entries
	page_click .action 'Show more'
	assert_equal "$(rows)" 300
	state='[search.box.value, $$("th[aria-sort]")[0].textContent, $$("tbody a").map(a => a.textContent), scrollY,
		document.activeElement.textContent]'
	before=$(page "$state")
	page_type Enter
	await_heading 'void step<'
	assert_equal "$(page search.box.value)" ""
	browser_go back
	await_heading Functions
	assert_equal "$(page "$state")" "$before"
	assert_quiet_and_offline crowd.html
}

@test "a filter outlasts a visit to a function, and the theme a reload" {
	browser_open crowd.html '#indirect'
	page_click .action Jumps
	page_click 'tbody a' tail
	await_heading tail
	browser_go back
	await_heading Indirect
	assert_equal "$(page_texts '[aria-pressed=true]')" "Jumps and tail calls"
	page_click '#theme' ''
	theme=$(page document.documentElement.dataset.theme)
	browser_go refresh
	assert_equal "$theme $(page document.documentElement.dataset.theme)" "dark dark"
}

@test "a line, a tail call's target and an inlined function are found from any tab" {
	for tab in overview branches indirect binaries sampling function/main; do
		browser_open crowd.html "#$tab"
		page_type / crowd.cc:16
		assert_equal "$(page_texts 'main > :first-child tbody a')" twice
		page_type Escape pick
		assert_equal "$(page_texts 'main > :first-child tbody a')" pick
	done
	browser_open crowd.html '#indirect'
	page_type / 'step<277>'
	assert_contains "$(page_texts '.card:last-child tbody a')" "tail|"
	page_click 'nav a' Branches
	await_heading Conditional
	(($(rows) > 1))
	page_type / crowd.cc:16 Enter
	await_heading twice
	assert_contains "$(page_texts .is-sought)" "pick(sink & sink);"
}

@test "an address names a function in the next report too, or says that it has none" {
	browser_open crowd.html '#functions'
	page_type / twice Enter
	await_heading twice
	address=$(page location.hash)
	assert_equal "$address" '#function/twice?file=crowd.cc'
	printf '%s\n' "$(address_of crowd twice) 10" "$(address_of crowd main) 2000" | store_counts crowd later --source ip
	"$SPGO_BPF" report later --html later.html
	browser_open later.html "$address"
	assert_equal "$(page document.title)" "twice · crowd · spgo-bpf"
	for address in tail 0 'twice?file=other.cc' '%zz'; do
		browser_open later.html "#function/$address"
		assert_equal "$(page_texts h2)" "No such function"
	done
	assert_quiet_and_offline later.html
}

@test "each inlined copy of a line has its own, labelled odds" {
	browser_open crowd.html '#functions'
	page_type / pick Enter
	await_heading pick
	assert_equal "$(page_texts .copy | tr '|' '\n' | sort | xargs)" "inlined at twice:15 inlined at twice:16"
	assert_contains "$(page_texts .branch)" "% to line 1"
	text=$("$SPGO_BPF" report out --function pick)
	assert_contains "$text" "inlined at twice:15: "
	assert_contains "$text" "inlined at twice:16: "
}

@test "a call's many targets unfold, and its mispredictions are shown" {
	browser_open crowd.html '#indirect'
	page_click .action Calls
	assert_contains "$(page_texts 'tbody td')" "|7.8k|10.0%"
	in_sight='$$("tr:first-child .target").filter(node => node.checkVisibility()).length'
	assert_equal "$(page "$in_sight")" 4
	page_click summary '8 more'
	assert_equal "$(page "$in_sight")" 12
	page_click 'tbody a' main
	await_heading main
	assert_contains "$(page_texts .notes)" "15.4% calls void step<1>(), or 11 more · 10.0% of taken missed"
	assert_contains "$("$SPGO_BPF" report out)" "15.4% void step<1>(), 14.1% void step<2>(), "
}

@test "a narrow window shows source, odds and targets, in readable sizes" {
	browser_resize 400
	for address in function/twice function/main indirect sampling overview; do
		browser_open crowd.html "#$address"
		assert_equal "$address $(page '$$("td, .target, .branch, .chart").filter(node => node.getBoundingClientRect().right > 400).length')" "$address 0"
		page_has 'document.documentElement.scrollWidth <= 400'
		page_has '$$(".source .text").every(cell => cell.offsetWidth > 230)'
		page_has '$$(".chart text").every(label => label.getBoundingClientRect().height > 11)'
	done
}

@test "focus stays below the header, and Esc zooms out after Back" {
	browser_open crowd.html '#functions'
	wait_until page_has 'document.documentElement.style.length'
	page '($$("tbody a")[60].scrollIntoView(), scrollBy(0, $$("tbody a")[59].getBoundingClientRect().top - 10), $$("tbody a")[59].focus())'
	page_has 'document.activeElement.getBoundingClientRect().top >= $$("header")[0].offsetHeight'
	browser_open crowd.html
	page_type Tab Down Down Down Enter Enter
	wait_until page_has 'location.hash.startsWith("#function/")'
	browser_go back
	wait_until page_has 'document.activeElement.matches(".cell")'
	page_type Escape
	assert_equal "$(page document.activeElement.textContent)" crowd.cc
}

@test "a stripped program's page says what it lacks, and its debug file brings that back" {
	cp crowd stripped
	count_crowd | store_counts stripped stripped-out
	split_off stripped symbols/stripped.debug
	"$SPGO_BPF" report stripped-out --html stripped.html
	browser_open stripped.html
	assert_contains "$(page_texts .lead)" "No profile was written"
	assert_contains "$(page_texts .problem)" "The tables lack 100.0% of the samples, which fell in stripped"
	"$SPGO_BPF" report stripped-out --debug-file symbols/stripped.debug --html stripped.html
	browser_open stripped.html '#function/twice'
	assert_contains "$(page_texts '.source .text')" "pick(sink | sink);"
	assert_equal "$(page_texts .problem)" ""
}

@test "a good verdict has the profile and the flags, until a thin build follows" {
	store_release releases 1 5000
	link_profile app releases
	"$SPGO_BPF" report releases --html releases.html
	browser_open releases.html
	await_heading '✓ Ready to use'
	assert_equal "$(page_texts .command)" "clang $CLANG_TUNING -fprofile-sample-use=$(pwd -P)/releases/app.prof"
	store_release releases 2 18
	"$SPGO_BPF" report releases --html releases.html
	browser_open releases.html
	await_heading 'The newest build, 22222222, is not ready'
	assert_contains "$(page_texts .problem)" "has 18 samples"
	assert_equal "$(page_texts 'tbody a')" decide
	browser_open releases.html '#binaries'
	assert_equal "$(page_texts 'td[data-title=Build]')" "11111111behind app.prof|22222222newer"
}

@test "an edited file has no heat on its text" {
	mkdir -p edited && sed '1i // a new line' crowd.cc >edited/crowd.cc
	"$SPGO_BPF" report out --source-dir edited --html edited.html
	browser_open edited.html '#function/twice'
	assert_contains "$(page_texts .problem)" "has changed since it was compiled"
	assert_equal "$(page_texts '.source .text' | tr -d '|')" ""
}

@test "a diff gives samples and advice, and its rows open, stale ones too" {
	clang++-19 -O2 $CLANG_PROFILING -Dtwice=renamed crowd.cc -o next
	echo "$(address_of next main) 18" | store_counts next thin --source ip
	"$SPGO_BPF" diff out thin --html diff.html
	browser_open diff.html
	assert_contains "$(page_texts .advice)" "Record for longer before you replace the profile"
	assert_contains "$(page_texts .lead)" "thin 18 samples, noise unknown"
	page_type / twice
	page_click '.card:last-child tbody a' twice
	await_heading twice
	assert_equal "$(page_texts .problem)" "The new binary has no function of this name."
	assert_contains "$(page_texts td.wide)" "pick(unsigned int), inlined at +2"
	assert_quiet_and_offline diff.html
}

@test "a match that rests on unchecked counts is called unknown" {
	"$SPGO_BPF" diff out crowd --html match.html
	browser_open match.html
	assert_contains "$(page '(Object.assign(DATA.match, { lines_percent: 95, unknown_percent: 40, elsewhere_percent: 7 }), summaryCard().textContent)')" \
		"The match is unknown, and at most 95.0%"
	assert_contains "$(page 'summaryCard().textContent')" "7.0% of the old counts are of other binaries"
}
