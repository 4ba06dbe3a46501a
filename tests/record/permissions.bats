#!/usr/bin/env bats
# What the recorder writes is no easier to read than what it copies or replaces.
# shellcheck disable=SC2154 # set by the library

load ../lib/common
load ../lib/recording

setup_file() { build_processes; }
setup() {
	prepare_to_record
	enter_public_directory
	umask 022
}
teardown() { stop_started; }

record() {
	"$SPGO_BPF" -q -o out --source ip -F 500 -- "$1" spin 100
}

# mode_of_copy PROGRAM [NAME]: after a recording of it into a new directory.
mode_of_copy() {
	rm -rf out
	record "$1"
	stat -c %a "out/binaries/$(build_id "$1")/${2:-processes}"
}

@test "a copy is public only if every user can reach and read the original" {
	install -D processes outer/inner/processes
	ln -s outer/inner/processes shortcut
	assert_equal "$(mode_of_copy ./shortcut)" 644
	chmod 750 outer
	assert_equal "$(mode_of_copy ./shortcut)" 600
	chmod 711 outer processes
	assert_equal "$(mode_of_copy ./shortcut)" 644
	assert_equal "$(mode_of_copy ./processes)" 600
}

@test "the copy of a debug file follows that file, and not the program" {
	id=$(build_id processes)
	mkdir -m 700 closed
	objcopy --only-keep-debug processes closed/symbols
	strip processes
	"$SPGO_BPF" -q -o out --source ip -F 500 --debug-file closed/symbols -- ./processes spin 100
	assert_equal "$(stat -c %a "out/binaries/$id"/{processes,"$id.debug"} | xargs)" "644 600"
}

@test "a copy is closed once its original is, and does not open again" {
	install -D processes place/processes
	assert_equal "$(mode_of_copy place/processes)" 644
	for mode in 700 755; do
		chmod $mode place
		record place/processes
		assert_equal "$(stat -c %a out/binaries/*/processes)" 600
	done
}

@test "root's copy of a container's binary is private" {
	mkdir inside
	start unshare --mount sh -c 'mount -t tmpfs none inside && cp processes inside/app && exec inside/app spin 60000'
	wait_until grep -qx app "/proc/$last/comm"
	start_recorder --source ip -F 500 --pid "$last"
	await_work "${started[0]}"
	stop_recorder
	assert_equal "$(stat -c %a out/binaries/*/app)" 600
}

@test "a private profile and status stay private, also for the program's next build" {
	record ./processes
	chmod 600 out/processes.prof out/status.json
	record ./processes
	assert_equal "$(stat -Lc %a out/processes.prof out/status.json "out/status/$(status .run).json" | xargs)" "600 600 600"
	cp "$(build_copy 0a0a0a0a)" processes
	record ./processes
	assert_equal "$(readlink out/processes.prof) $(stat -Lc %a out/processes.prof)" "profiles/0a0a0a0a/processes.prof 600"
}
