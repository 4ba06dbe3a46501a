#!/usr/bin/env bats
# The recorder shares its directory with other recorders, and with the user's own files.
# shellcheck disable=SC2154 # set by the library

load ../lib/common
load ../lib/recording

setup_file() { build_processes; }
setup() { prepare_to_record; }
teardown() {
	stop_started
	remove_cgroups
}

QUICK=(--source ip -F 500)

# record PROGRAM [OPTION...]
record() {
	"$SPGO_BPF" -o out "${QUICK[@]}" "${@:2}" -- "$1" spin 100
}

# refused TARGET...
refused() {
	run ! "$SPGO_BPF" -o out "${QUICK[@]}" --duration 0.1 "$@"
	assert_contains "$output" "another recorder already records this target"
}

@test "a second recorder's limits spare the history and the copies that the first one keeps" {
	record "$(build_copy 0a0a0a0a)"
	truncate --size 3M out/binaries/0a0a0a0a/0a0a0a0a
	before=$(find out -path '*0a0a0a0a*' | sort)
	start sleep 600
	start_recorder --pid "$last" "${QUICK[@]}" --keep 30d
	run -0 record "$PROCESSES" --keep 10ms --max-size 2M
	assert_equal "$(grep -c 'another recorder .* has a wider --keep' <<<"$output")" 1
	assert_equal "$(find out -path '*0a0a0a0a*' | sort)" "$before"
	stop_recorder
	record "$PROCESSES" --keep 10ms --max-size 2M
	assert_equal "$(find out -path '*0a0a0a0a*')" ""
}

@test "what both recorders' limits allow to go does go" {
	start sleep 600
	start_recorder --pid "$last" "${QUICK[@]}" --keep 10ms
	pause "$recorder"
	record "$(build_copy 0a0a0a0a)"
	[[ -s out/0a0a0a0a.prof ]]
	record "$PROCESSES" --keep 10ms
	assert_equal "$(find out -path '*0a0a0a0a*')" ""
}

@test "a process is recorded into a directory only once, under whatever name" {
	cp "$PROCESSES" app
	start sh -c './app spin 60000 & echo $! >child; wait'
	parent=$last
	wait_until test -s child
	started+=("$(<child)")
	wait_until grep -qx app "/proc/$(<child)/comm"
	start_recorder --pid "$(<child)" "${QUICK[@]}"
	refused --pid "$(<child)"
	refused --pid "$parent"
	refused --exe ./app
	"$SPGO_BPF" -o elsewhere "${QUICK[@]}" --duration 0.1 --pid "$parent"
	record ./app
	stop_recorder

	start_recorder --exe ./app "${QUICK[@]}"
	refused --pid "$parent"
	refused -- ./app spin 100
	record "$PROCESSES"
	kill -KILL "$recorder"
	wait "$recorder" || true
	record ./app
}

@test "nor is a cgroup recorded together with what lies in it" {
	make_cgroups
	start_inside sleep 600
	target=$last
	start_recorder --cgroup "$cgroups/own" "${QUICK[@]}"
	refused --pid "$target"
	refused --cgroup "$cgroups"
	mkdir "$cgroups/own/empty"
	refused --cgroup "$cgroups/own/empty"
	"$SPGO_BPF" -o out "${QUICK[@]}" --duration 0.1 --cgroup "$cgroups/other"
}

@test "nor is anything beside --all, except in another PID namespace" {
	start_pod
	start "${enter[@]}" "$SPGO_BPF" -o out "${QUICK[@]}" --all --duration 300
	wait_until test -e out/status.json
	run ! "${enter[@]}" "$SPGO_BPF" -o out "${QUICK[@]}" -- true
	assert_contains "$output" "another recorder already records this target"
	record "$PROCESSES"
}

@test "a user's status.json stops the recorder before the command runs" {
	mkdir out
	echo '{ "run": "nightly", "state": "green" }' | tee mine >out/status.json
	run ! "$SPGO_BPF" -o out "${QUICK[@]}" -- touch ran
	assert_contains "$output" "out/status.json is not a recorder's"
	cmp mine out/status.json
	[[ ! -e ran ]]
	ln -sf ../missing out/status.json
	run ! record "$PROCESSES"
	assert_equal "$(readlink out/status.json)" ../missing
}

@test "one that appears later stays too, and the counts are saved" {
	start "$PROCESSES" spin 600000
	target=$last
	start_recorder --pid "$target" "${QUICK[@]}"
	await_work "$target" # it samples, and writes nothing before its first interval
	echo mine >out/status.json
	kill -TERM "$recorder"
	wait "$recorder" && fail "it exited with 0"
	assert_equal "$(<out/status.json)" mine
	assert_equal "$(grep -c "is not a recorder's" recorder.log)" 1
	assert_equal "$(stored_samples "$PROCESSES")" "$(jq '.binaries[0].samples' out/status/*.json)"
}

@test "a user's file or link keeps the name of a profile" {
	mkdir -p out/profiles/20240131
	echo mine | tee pinned.prof out/profiles/20240131/processes.prof >out/processes.prof
	record "$PROCESSES"
	assert_equal "$(<out/processes.prof)" mine
	for target in ../pinned.prof ../missing.prof profiles/20240131/processes.prof; do
		ln -sf $target out/processes.prof
		run -0 record "$PROCESSES" --keep 1d
		assert_contains "$output" "use profiles/$(build_id "$PROCESSES")/processes.prof"
		assert_equal "$(readlink out/processes.prof) $(<pinned.prof)" "$target mine"
	done
}

@test "tidying removes only the recorder's own links" {
	mkdir out
	ln -s mine.pgo out/default.pgo
	ln -s profiles/0a0a0a0a/gone.prof out/stable.prof
	ln -s profiles/0a0a0a0a/gone.prof out/gone.prof
	record "$PROCESSES" --keep 1d
	assert_equal "$(find out -type l ! -name '*.so.*' -printf '%f\n' | sort | xargs)" "default.pgo processes.prof stable.prof"
	rm out/default.pgo
	ln -s profiles/0a0a0a0a/gone.pgo out/gone.pgo
	ln -s gone.pgo out/default.pgo
	record "$PROCESSES" --keep 1d
	assert_equal "$(find out -name '*.pgo')" ""
}
