#!/usr/bin/env bats
# Processes as they really behave. A and B have the same code at the same addresses, so that a mix-up
# between them would go unnoticed by everything but their counts.
# shellcheck disable=SC2016,SC2030,SC2031,SC2154 # quoted on purpose; set by the library

load ../lib/common
load ../lib/recording

FAST=(-F 1000 --source ip)

setup_file() {
	A=$(build_copy 0a0a0a0a) B=$(build_copy 0b0b0b0b)
	export A B PROCESSES=$A
}

setup() { prepare_to_record; }

teardown() {
	stop_started
	remove_cgroups
}

# samples_in BUILD-ID
samples_in() {
	status "[.binaries[] | select(.build_id == \"$1\").samples] | add + 0"
}

@test "programs that live 20 ms each get their own samples" {
	make_cgroups
	mkfifo gate
	start_inside sh -c 'echo ready; read -r _ <gate
		for i in $(seq 20); do "$A" spin 20 & "$B" spin 1; wait; done' >ready
	target=$last
	wait_until test -s ready
	start_recorder "${FAST[@]}" --cgroup "$cgroups/own"
	echo >gate
	wait "$target"
	stop_recorder
	(($(samples_in 0a0a0a0a) > 100 && $(samples_in 0b0b0b0b) < $(samples_in 0a0a0a0a)))
	status_holds '(.lost | add) == 0'
}

@test "thousands of threads, born before and after we attach" {
	make_cgroups
	start_inside "$A" crowd 1000 gate >ready
	target=$last
	wait_until test -s ready
	start_recorder -F 5000 --source ip --cgroup "$cgroups/own"
	touch gate
	wait "$target"
	stop_recorder
	assert_counted in_crowd
	status_holds '(.lost | add) == 0'
}

@test "a program that came and went while the recorder stood still gets its own counts" {
	start "$A" takeover gate "$B" spin 200 >ready
	target=$last
	wait_until test -s ready
	start_recorder "${FAST[@]}" --pid "$target"
	pause "$recorder"
	touch gate
	wait "$target"
	kill -CONT "$recorder"
	wait "$recorder"
	(($(samples_in 0b0b0b0b) > 100 && $(samples_in 0a0a0a0a) < 50))
	status_holds '(.lost | add) == 0'
}

@test "counts wait for a file that only a later process can show us" {
	start_volume "$B"
	start_recorder "${FAST[@]}" --exe volume/app
	pause "$recorder"
	"${container[@]}" "$PWD/volume/app" spin 400
	kill -CONT "$recorder"
	await_drain
	assert_equal "$(samples_in 0b0b0b0b)" 0
	"${container[@]}" "$PWD/volume/app" spin 100
	stop_recorder
	# Of about 500. The second process alone gives 100.
	(($(samples_in 0b0b0b0b) > 200))
	status_holds '(.lost | add) == 0'
}

@test "a program that exists only in a container's overlay, and is deleted while it runs" {
	mkdir lower upper merged
	install "$B" merged/app
	install "$A" lower/app
	unshare --mount mount -t overlay -o lowerdir=lower:upper none merged || skip "needs overlayfs"
	make_cgroups
	start_inside unshare --mount --pid --fork sh -c 'mount -t tmpfs none upper && mkdir upper/u upper/w &&
		mount -t overlay -o lowerdir=lower,upperdir=upper/u,workdir=upper/w none merged &&
		{ merged/app family gate & until [ -s ready ]; do sleep 0.1; done; rm merged/app; touch gone; wait; }' >ready
	target=$last
	wait_until test -e gone
	start_recorder "${FAST[@]}" --cgroup "$cgroups/own"
	touch gate
	wait "$target"
	stop_recorder
	assert_contains "$(counted_functions --binary "$A")" late_child
	assert_not_counted 0b0b0b0b
	status_holds '(.lost | add) == 0'
}

@test "time in the kernel is shown as such, and is not loss" {
	for source in ip lookahead; do
		start dd if=/dev/urandom of=/dev/null bs=1M
		start_recorder -F 1000 --source $source --pid "$last"
		wait_until eval 'kill -USR1 $recorder; status_holds ".samples > 200"'
		stop_recorder
		kill "${started[-2]}"
		status_holds '.elsewhere.kernel > 0.8 * .samples and (.lost | add) < 0.1 * .samples'
	done
}

@test "--include and --exclude choose binaries, and the rest is not loss" {
	mkdir -p release/bin
	cp "$A" release/bin/app.1
	cp "$B" release/bin/tool
	ln -s release current
	for choice in '--include app' "--include $PWD/current/ --exclude t*l" '--include bin/a*' \
		'--exclude ./current/bin/tool --exclude nothing'; do
		rm -rf out
		read -ra options <<<"$choice"
		"$SPGO_BPF" -o out "${FAST[@]}" --format counts "${options[@]}" -- \
			sh -c 'current/bin/app.1 spin 60; current/bin/tool spin 60'
		assert_not_counted 0b0b0b0b
		(($(samples_in 0a0a0a0a) > 0))
		status_holds '.elsewhere.excluded > 0 and (.lost | add) == 0'
	done
	run -0 "$SPGO_BPF" -o out --source ip --include typo -- true
	assert_contains "$output" "--include typo matched no binary"
}

@test "two names of one file are included and excluded apart" {
	cp "$A" tool
	ln tool alias
	"$SPGO_BPF" -o out "${FAST[@]}" --format counts --exclude alias -- sh -c './alias spin 200; ./tool spin 200'
	status_holds ".elsewhere.excluded > 100 and $(samples_in 0a0a0a0a) > 100"
}
