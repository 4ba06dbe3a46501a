#!/usr/bin/env bats
# The unit from the .deb, under real systemd and Debian's kernel. systemd_scenario is what happens there.

load ../lib/common
load ../lib/recording
load ../lib/packages

setup_file() {
	! is_sanitized || return 0
	cd "$BATS_FILE_TMPDIR" || return
	# With the flags and the build of its own that users' `make deb` has.
	make_packages PACKAGE_BUILD="$BATS_FILE_TMPDIR/build" deb
	mkdir guest
	"${PROFILED_CC[@]}" "$WORKLOADS/biased.c" -o guest/app-1
	"${PROFILED_CC[@]}" -O2 "$WORKLOADS/biased.c" -o guest/app-2
	cd guest || return
	"$SPGO_ROOT/tests/guest/run" --systemd --share . --timeout 1800 6.1 \
		"$BATS_TEST_DIRNAME/systemd_scenario" "$DEB"
}

setup() {
	require_plain_build
	cd "$BATS_FILE_TMPDIR/guest" || return
}

# property STEP NAME: of the unit, after that step.
property() {
	sed -n "s/^$2=//p" "$1/unit"
}

# samples STEP ELF
samples() {
	jq --arg id "$(build_id "$2")" '.binaries[] | select(.build_id == $id) | .samples' "$1/out/status.json"
}

@test "lintian has not even a hint about the hardened build" {
	run -0 --separate-stderr lintian --display-info --pedantic "$DEB"
	assert_equal "$output" ''
}

@test "the unit is ready before its target starts, and takes its options from a file" {
	assert_equal "$(property waiting ActiveState)" active
	grep -q 'spgo_' started/metrics
}

@test "it runs as its own user, and the recorder keeps no capability" {
	assert_equal "$(<started/user)" spgo-bpf
	grep -qE '^CapEff:\s0+$' started/recorder-status
	grep -qE '^Seccomp:\s2$' started/recorder-status
}

@test "one run follows its target through a restart and an upgrade" {
	(($(samples restarted app-1) > $(samples stopped app-1)))
	(($(samples upgraded app-2) > 0))
	assert_equal "$(property upgraded MainPID)" "$(property waiting MainPID)"
	assert_equal "$(readlink upgraded/out/app.prof)" "profiles/$(build_id app-2)/app.prof"
}

@test "clang applies the profiles of both builds" {
	for app in app-1 app-2; do
		"${PROFILED_CC[@]}" -fprofile-sample-use="removed/out/profiles/$(build_id $app)/app.prof" \
			-Rpass-analysis=sample-profile -c "$WORKLOADS/biased.c" 2>remarks
		grep -qE 'Applied [1-9][0-9]* samples from profile' remarks
	done
}

@test "the watchdog replaces a recorder that hangs" {
	assert_equal "$(property upgraded NRestarts)" 0
	assert_equal "$(property revived NRestarts)" 1
	grep -q 'Watchdog timeout' journal
}

@test "an upgrade of the package restarts it, and a purge stops it and keeps the data" {
	assert_equal "$(property reinstalled ActiveState)" active
	[[ $(property reinstalled MainPID) != "$(property revived MainPID)" ]]
	assert_equal "$(property removed ActiveState)" inactive
	jq -e '.state == "finished"' removed/out/status.json
	assert_equal "$(<removed/wanted)" ''
}
