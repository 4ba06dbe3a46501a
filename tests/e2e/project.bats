#!/usr/bin/env bats
# What a newcomer runs first: the demo, the installed program and its manual.

load ../lib/common

@test "the demo records, rebuilds and prints both times" {
	require_bpf
	DEMO_ROUNDS=300 run -0 "$SPGO_ROOT/scripts/demo"
	[[ ${lines[-2]} =~ ^plain\ -O2:\ +[0-9]+\ ms$ ]]
	[[ ${lines[-1]} =~ ^with\ the\ profile:\ +[0-9]+\ ms ]]
}

@test "make install honours DESTDIR and prefix, and uninstall undoes it" {
	place=(--silent --directory "$SPGO_ROOT" DESTDIR="$BATS_TEST_TMPDIR" prefix=/opt/x)
	make "${place[@]}" install
	run -0 "$BATS_TEST_TMPDIR/opt/x/bin/spgo-bpf" --version
	[[ $output =~ ^spgo-bpf\ [0-9]+\.[0-9]+\.[0-9]+$ ]]
	[[ -s $BATS_TEST_TMPDIR/opt/x/share/man/man1/spgo-bpf.1 ]]
	make "${place[@]}" uninstall
	assert_equal "$(find "$BATS_TEST_TMPDIR/opt" -type f)" ""
}

# bats test_tags=quick
@test "the manual is well formed, and has every option of --help" {
	run -0 --separate-stderr man --warnings --local-file "$SPGO_ROOT/docs/spgo-bpf.1"
	# shellcheck disable=SC2154 # set by run
	assert_equal "$stderr" ""
	manual=$(sed 's/\\-/-/g' "$SPGO_ROOT/docs/spgo-bpf.1")
	options=$(for command in record export merge; do "$SPGO_BPF" help $command; done |
		grep -oE -- '--[a-z-]+' | sort -u)
	(($(wc -l <<<"$options") > 15))
	for option in $options; do
		grep -qE -- "$option([^a-z-]|$)" <<<"$manual" || fail "the manual lacks $option"
	done
}
