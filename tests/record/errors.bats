#!/usr/bin/env bats
# Bad input gets one message, with cause and remedy, and leaves earlier output intact.
# shellcheck disable=SC2154 # the library sets $last, and run sets $stderr

load ../lib/common
load ../lib/recording

setup_file() { build_processes; }
setup() { prepare_to_record; }
teardown() { stop_started; }

fingerprint() {
	find out -printf '%p %s %T@ %l\n' | sort
}

# refused STATUS ARGUMENT...
refused() {
	run "-$1" --separate-stderr "$SPGO_BPF" "${@:2}"
}

# bats test_tags=quick
@test "--pid with nothing after it" {
	for arguments in --pid "-p -o out" "--pid -- true" --pid= "--pid ," "--pid --duration 1"; do
		# shellcheck disable=SC2086
		refused 2 $arguments
		assert_one_message "--pid has no pid" pidof
	done
	refused 2 --pid ""
	assert_one_message "--pid has no pid"
	[[ ! -e out && ! -e spgo-out ]]
}

# bats test_tags=quick
@test "mistakes of usage are named" {
	while IFS='|' read -r arguments message; do
		# shellcheck disable=SC2086
		refused 2 $arguments
		assert_one_message "$message"
	done <<-EOF
		|nothing to record
		record|nothing to record
		--|no command after --
		--pid lua|--pid \$(pidof NAME)
		lua script.lua|Put -- before a command
		--nonsense -- true|no option --nonsense
		-qZ -- true|no option -Z
		-G web --unit web|--unit and --cgroup are two targets
		--unit a --unit b|--unit names both a and b
		--unit=|--unit has no value
		--debug-dir nowhere -- true|--debug-dir nowhere is not a directory
		-o -- true|--output has no value
		--duration|--duration has no value
		-o -q -- true|--output has no value
		--user -F99 -- true|--user has no value
		--quiet=1 -- true|--quiet takes no value
		--f 99 -- true|--f is ambiguous. Write one of --frequency, --freq, --format
		-j any_call,u -- true|filter 'any_call'
		--branch-filter any,k -- true|Add --kernel
		-e branches:k -- true|Add --kernel
		--source ip -j any,u -- true|is for branch hardware
		-e cycles/period=100003/u -F 99 -- true|-c and -F
		-e cpu/event=0xc4,period=3/ -- true|period= '3'
		-e cycles/period=100003/ -c 5003 -- true|two different periods
		--format LLVM --gcc-version 12 -- true|does not apply to --format llvm
		--interval 5parsecs -- true|--interval '5parsecs'
		--source pebs -- true|no source 'pebs'
		--format xml -- true|xml
		--label api -- true|KEY=VALUE
		--table-slots 1000 -- true|Try 1024
		-c 100003 -F 99 -- true|Keep one
		--source ip -c 100003 -- true|Use -F
		--source ip --format bolt -- true|--format bolt needs branches
		--source ip --depth 8 -- true|for look-ahead
		--depth 257 -- true|256
		--format llvm --gcc-version 12 -- true|--gcc-version
	EOF
}

@test "a format that the only working source cannot serve is refused before the command runs" {
	run -125 "$SPGO_BPF" -o never --format bolt -F 50000 -- touch ran
	assert_contains "$output" "--format bolt needs branches"
	assert_contains "$output" "lookahead cannot work because"
	[[ ! -e never && ! -e ran ]]
}

@test "a dead pid" {
	"$SPGO_BPF" -o out -- "$PROCESSES" spin 100
	before=$(fingerprint)
	start true
	wait "$last"
	refused 1 -o out --pid "$last"
	assert_one_message "no process $last is running" "Look its pid up"
	assert_equal "$(fingerprint)" "$before"
}

@test "a dead pid among live ones is only a warning" {
	start true
	wait "$last"
	start "$PROCESSES" spin 60000
	run -0 "$SPGO_BPF" -o out --pid "${started[@]}" --duration 0.1
	assert_contains "$output" "warning: no process ${started[0]} is running"
	status_holds '.state == "finished"'
}

# bats test_tags=quick
@test "help is a command too" {
	assert_equal "$("$SPGO_BPF" help)" "$("$SPGO_BPF" --help)"
	assert_equal "$("$SPGO_BPF" version)" "$("$SPGO_BPF" --version)"
	assert_equal "$("$SPGO_BPF" help export)" "$("$SPGO_BPF" export --help)"
}

@test "a profile that cannot be written at the end fails the run" {
	mkdir -p out/profiles
	touch "out/profiles/$(build_id "$PROCESSES")"
	refused 125 -o out -- "$PROCESSES" spin 100
	assert_contains "$stderr" "are saved, but its profile is not current"
	assert_counted plain_work
}

@test "what the user may not execute is named, with the user" {
	enter_public_directory
	chmod 700 processes
	SUDO_UID=65534 SUDO_GID=65534 refused 126 -o out -- ./processes spin 1
	assert_one_message "as user nobody" --user
	chmod 700 spgo-bpf
	refused 125 --user nobody -o other -- true
	assert_one_message "may not execute spgo-bpf itself"
	[[ ! -e other ]]
}

@test "no privilege: the command does not run" {
	run -125 --separate-stderr setpriv --bounding-set -all --inh-caps -all \
		"$SPGO_BPF" -o out -- touch ran
	assert_one_message sudo CAP_BPF
	[[ ! -e ran && ! -e out ]]
}

@test "an unwritable directory" {
	enter_public_directory
	"$SPGO_BPF" -o out -- "$PROCESSES" spin 100
	chmod a-w out/counts
	before=$(fingerprint)
	refused 125 -o out -- touch ran
	assert_one_message "cannot write to out/counts" "-o"
	assert_equal "$(fingerprint)" "$before"

	refused 125 -o out --user nobody -- touch ran
	assert_one_message "cannot write to out/" --user
	touch file
	refused 125 -o file/out -- touch ran
	assert_one_message "cannot use file/out" "Not a directory"
	[[ ! -e ran ]]
}

@test "a full disk fails the run, once, and keeps what was saved" {
	cat >inside <<-EOF
		mount -t tmpfs -o size=1m none out
		"$SPGO_BPF" -q -o out -- "$PROCESSES" spin 100
		cp -r out/counts before
		cat /dev/zero >out/filler 2>/dev/null
		"$SPGO_BPF" -q -o out --interval 0.05 -- "$PROCESSES" spin 500 2>log
		echo \$? >exit-status
		diff -r before out/counts | grep -v '^Only in out/counts: ' >difference
	EOF
	mkdir out
	unshare --mount sh inside || true
	assert_equal "$(<exit-status):$(<difference)" 125:
	assert_contains "$(<log)" "No space left"
	# At the start, at the first save and at the end, but not at each interval.
	(($(grep -c "No space left" log) <= 3))
}

@test "a command that cannot run exits as in a shell" {
	refused 127 -o out -- no-such-program
	assert_one_message "cannot run no-such-program"
	touch plain
	refused 126 -o out -- ./plain
	assert_one_message "Permission denied"
	[[ ! -e out/status.json ]]
}

@test "an unknown user" {
	refused 125 --user no-such-user -- true
	assert_one_message "no user 'no-such-user'"
}

@test "a binary without debug info keeps its counts, and gets the flags to build with" {
	strip "$PROCESSES" -o stripped
	run -0 --separate-stderr "$SPGO_BPF" -o out --interval 0.1 -- ./stripped spin 500
	assert_equal "$(grep -c -- -fdebug-info-for-profiling <<<"$stderr")" 1
	assert_contains "$stderr" "no profile was written"
	status_holds '.binaries[0] | .profile == null and (.problem | contains("debug info"))'
	assert_contains "$(counted_functions --binary "$PROCESSES")" plain_work
}

@test "a target that only sleeps gets a warning, and no profile" {
	start sleep 600
	wait_until grep -q '^Name:.sleep' "/proc/$last/status"
	wait_until grep -q '^State:.S' "/proc/$last/status"
	run -0 --separate-stderr "$SPGO_BPF" -o out --pid "$last" --duration 0.2
	assert_contains "$stderr" "no samples, so no profile was written"
	[[ ! -e out/profiles ]]
}

@test "a damaged file in the store is named and left alone, and the profile is still made" {
	"$SPGO_BPF" -o out -- "$PROCESSES" spin 100
	damaged=$(echo "out/counts/$(build_id "$PROCESSES")"/*.spgo)
	truncate --size -10 "$damaged"
	cp "$damaged" kept
	rm -r out/cache out/profiles
	run -0 --separate-stderr "$SPGO_BPF" -o out -- "$PROCESSES" spin 100
	assert_contains "$stderr" "${damaged##*/}"
	cmp kept "$damaged"
	[[ -s out/processes.prof ]]
}

@test "a file of the user's is never replaced by our link" {
	mkdir out
	echo mine >out/processes.prof
	run -0 --separate-stderr "$SPGO_BPF" -o out -- "$PROCESSES" spin 100
	assert_equal "$(<out/processes.prof)" mine
	assert_contains "${stderr_lines[-2]}" "/out/profiles/$(build_id "$PROCESSES")/processes.prof"
}
