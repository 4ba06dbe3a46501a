#!/usr/bin/env bats
# tests/guest/run itself: the other guest tests mean nothing if it hides a failure.

load ../lib/common

readonly GUEST_RUN=$BATS_TEST_DIRNAME/run

@test "a guest relays output and status, and writes only to the shared directory" {
	cd "$BATS_TEST_TMPDIR"
	run -3 --separate-stderr "$GUEST_RUN" --share 'a, b' 6.12 sh -c \
		'uname -r; echo kept >"a, b/file"; touch outside; exit 3'
	[[ $output == 6.12.* ]]
	# shellcheck disable=SC2154 # set by run
	assert_contains "$stderr" 'Read-only file system'
	assert_equal "$(<'a, b/file')" kept
}

@test "a warning in the kernel's log fails a command that succeeded" {
	run -125 "$GUEST_RUN" 6.1 sh -c 'echo "<4>WARNING: on purpose" >/dev/kmsg'
	assert_contains "$output" 'WARNING: on purpose'
}

@test "a guest that outlives its time limit fails" {
	run -124 "$GUEST_RUN" --timeout 1 6.1 sleep infinity
}

@test "an unknown kernel is refused" {
	run -125 "$GUEST_RUN" 5.4 true
	assert_contains "$output" "no guest kernel '5.4'; choose 6.1, 6.12"
}
