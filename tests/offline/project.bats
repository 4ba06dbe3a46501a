#!/usr/bin/env bats
# The installed program, its manual and the links between pages. guides.bats runs their commands.

load ../lib/common

MANUAL=$SPGO_ROOT/docs/spgo-bpf.1

@test "make install honours DESTDIR and prefix, and uninstall undoes it" {
	place=(--silent --directory "$SPGO_ROOT" DESTDIR="$BATS_TEST_TMPDIR" prefix=/opt/x)
	make "${place[@]}" install
	run -0 "$BATS_TEST_TMPDIR/opt/x/bin/spgo-bpf" --version
	[[ $output =~ ^spgo-bpf\ [0-9]+\.[0-9]+\.[0-9]+$ ]]
	[[ -s $BATS_TEST_TMPDIR/opt/x/share/man/man1/spgo-bpf.1 ]]
	make "${place[@]}" uninstall
	assert_equal "$(find "$BATS_TEST_TMPDIR/opt" -type f)" ""
}

# Prints the commands that the usage lines name.
commands() {
	echo record
	"$SPGO_BPF" --help | sed -nE 's/^ +spgo-bpf ([a-z_|-]+) .*/\1/p' | tr '|' '\n'
}

# options_in_help COMMAND: but for the two that all commands have.
options_in_help() {
	"$SPGO_BPF" help "$1" | sed -nE 's/^ +((-[a-zA-Z]), )?(--[a-z_-]+).*/\2 \3/p' |
		grep -oE -- '[^ ]+' | grep -vxE -- '-h|--help|--version' | sort -u
}

# options_in_manual SECTION-PATTERN: those that head a paragraph there.
options_in_manual() {
	sed 's/\\-/-/g' "$MANUAL" |
		awk -v title="^\\\\.SH ($1)\$" '/^\.SH/ { inside = $0 ~ title } inside && heads; { heads = /^\.TP/ }' |
		grep -oE -- ' --?[a-zA-Z][a-z_-]*' | tr -d ' ' | sort -u
}

# bats test_tags=quick
@test "the manual is well formed" {
	run -0 --separate-stderr env MANWIDTH=80 man --warnings --local-file "$MANUAL"
	# shellcheck disable=SC2154 # set by run
	assert_equal "$stderr" ""
}

# bats test_tags=quick
@test "the manual describes every option of every command, and no other" {
	local command sections
	assert_equal "$(commands | grep -cxE 'export|doctor|llvm-profgen')" 3
	for command in $(commands); do
		case $command in
		create_* | llvm-*) sections='OLDER CONVERTERS' ;;
		record | doctor) sections=${command^^} ;;
		*) sections="${command^^}|SHARED OPTIONS" ;;
		esac
		sed -n '/^\.SH SYNOPSIS/,/^\.fi/s/\\-/-/gp' "$MANUAL" | grep -F "$command\\fR"
		options_in_help "$command" >"$BATS_TEST_TMPDIR/$command"
		[[ -s $BATS_TEST_TMPDIR/$command ]]
		assert_equal "$command lacks: $(options_in_manual "$sections" |
			comm -13 - "$BATS_TEST_TMPDIR/$command")" "$command lacks: "
	done
	# --help leaves out two of perf's spellings.
	assert_equal "$(options_in_manual '.*' | comm -23 - <(sort -u "$BATS_TEST_TMPDIR"/*) | xargs)" \
		'--all-cpus --freq'
}

# bats test_tags=quick
@test "each command's --help fits 100 columns, and has examples" {
	local command
	for command in $(commands); do
		run -0 "$SPGO_BPF" "$command" --help
		assert_equal "$(awk 'length > 100' <<<"$output")" ""
		[[ $command == create_* || $command == llvm-* ]] || assert_contains "$output" $'\nExamples:\n  '
	done
}

# anchors_of PAGE: as GitHub makes them from headings.
anchors_of() {
	awk '/^```/ { code = !code } !code && sub(/^#+ /, "") { print tolower($0) }' "$1" |
		tr -cd 'a-z0-9 _\n-' | tr ' ' -
}

# bats test_tags=quick
@test "every relative link leads to a file, and to a heading in it" {
	local page link file broken=() links=0
	cd "$SPGO_ROOT"
	for page in README.md CONTRIBUTING.md $(find docs -name '*.md'); do
		while read -r link; do
			file=${link%%#*} links=$((links + 1))
			file=$(dirname "$page")/${file:-${page##*/}}
			[[ -e $file ]] && { [[ $link != *#* ]] || grep -qxF "${link#*#}" <(anchors_of "$file"); } ||
				broken+=("$page: $link")
		done < <(grep -oP '\]\(\K(?![a-z]+:)[^)]+' "$page")
	done
	((links > 50))
	assert_equal "${broken[*]}" ""
}

# bats test_tags=quick
@test "the README leads to every page, and a test follows every guide" {
	local page
	cd "$SPGO_ROOT"
	for page in docs/*.md docs/guides/*.md; do
		grep -qF "]($page)" README.md || fail "the README has no link to $page"
	done
	for page in docs/guides/*.md; do
		grep -qE "follow_(guide $(basename "$page" .md)|page $page)$" tests/{packaging,slow}/guides.bats ||
			fail "no test follows $page"
	done
	# Only fenced `sh` blocks are run.
	assert_equal "$(awk '/^```/ { code = !code; if (code && $0 != "```sh") print } !code && /^    /' \
		README.md docs/guides/*.md)" ""
}

# bats test_tags=quick
@test "the check of the layout finds each kind of breach" {
	cd "$BATS_TEST_TMPDIR"
	cp -r "$SPGO_ROOT/user" "$SPGO_ROOT/CONTRIBUTING.md" .
	"$SPGO_ROOT/scripts/layers" .
	printf '#include "report/text.h"\n#include "base/log.h"\n' >>user/store/lock.c
	install -D user/cli/main.c user/misc/main.c
	for number in {1..21}; do echo >"user/api/$number.c"; done
	# shellcheck disable=SC2016 # Markdown
	sed -i '/^| `counts`/s/| |$/| cli |/' CONTRIBUTING.md
	run -1 "$SPGO_ROOT/scripts/layers" .
	for breach in "store may not use report" "only commands and the recorder print" "misc/main.c: its folder" \
		"user/api has more than 20" "counts uses cli, which is not above it"; do
		assert_contains "$output" "$breach"
	done
}
