#!/usr/bin/env bats
# --cgroup, --unit, --exe and --all: targets that come and go.
# shellcheck disable=SC2016,SC2154 # quoted on purpose; set by the library

load ../lib/common
load ../lib/recording

FAST=(-F 1000 --source ip)

setup_file() {
	A=$(build_copy 0a0a0a0a) B=$(build_copy 0b0b0b0b) BYSTANDER=$(build_copy abcdabcd)
	export A B BYSTANDER PROCESSES=$A
}

setup() { prepare_to_record; }

teardown() {
	stop_started
	remove_cgroups
}

# The recorder sees $cgroups as the whole hierarchy, so the machine's own units are out of reach.
start_unit_recorder() {
	start_wrapped_recorder "echo \$\$ >$cgroups/cgroup.procs
		exec unshare --cgroup --mount sh -c 'umount $hierarchy &&
			mount -t cgroup2 -o ro none $hierarchy && exec \"\$@\"' - \"\$@\"" "${FAST[@]}" --unit "$1"
}

# start_unit PATH PROGRAM
start_unit() {
	mkdir -p "$cgroups/$1"
	start "${IN_CGROUP[@]}" "$cgroups/$1" "$2" spin 600000
}

@test "--cgroup counts what runs in it or below, or moves in, and nothing else" {
	make_cgroups
	start_inside "$A" spin 600000
	start_unit other "$BYSTANDER"
	start "$B" spin 600000
	start_recorder "${FAST[@]}" --cgroup "$cgroups/own"
	mkdir "$cgroups/own/below"
	echo "${started[2]}" >"$cgroups/own/below/cgroup.procs"
	await_samples 0a0a0a0a
	await_samples 0b0b0b0b
	stop_recorder
	assert_not_counted abcdabcd
}

@test "--cgroup takes a name as users have it, and a command then only sets the duration" {
	make_cgroups
	start_inside "$A" spin 600000
	name=${cgroups#"$hierarchy"}/own
	for spelling in "$name" "${name#/}" "0::$name" "/sys/fs/cgroup$name/" "$name,$name" \
		"$cgroups/own/cgroup.procs" "./$(realpath --relative-to . "$cgroups/own")"; do
		rm -rf out
		"$SPGO_BPF" -q -o out "${FAST[@]}" --format counts -a -G "$spelling" -- sh -c \
			'"$B" spin 10; until grep -q 0a0a0a0a out/status.json; do kill -USR1 $PPID; sleep 0.1; done'
		assert_not_counted 0b0b0b0b
	done
	run -1 --separate-stderr "$SPGO_BPF" -G "$name/typo"
	assert_one_message "there is no cgroup $name/typo" --unit
}

@test "a cgroup's CPU time is its processes', and the recorder in it gets nothing" {
	make_cgroups
	start_wrapped_recorder "echo \$\$ >$cgroups/own/cgroup.procs; exec \"\$@\"" \
		-F 5000 --source ip -G "$cgroups/own"
	"${inside[@]}" "$A" spin 300
	await_drain
	wait_until test -e out/0a0a0a0a.prof
	stop_recorder
	assert_not_counted "$(build_id "$SPGO_BPF")"
	status_holds '.target_cpu_seconds > 0.15'
}

@test "--unit waits, and follows a restart with an upgrade" {
	make_cgroups
	start_unit system.slice/other.service/web.service "$BYSTANDER"
	start_unit_recorder web
	assert_contains "$(<recorder.log)" "web.service is not running; waiting for it"
	start_unit system.slice/web.service "$A"
	await_samples 0a0a0a0a
	remove_cgroup "$cgroups/system.slice/web.service"
	start_unit apps.slice/apps-web.slice/web.service "$B"
	await_samples 0b0b0b0b
	stop_recorder
	assert_not_counted abcdabcd
}

@test "--unit takes instances, templates, slices and scopes" {
	make_cgroups
	start_unit 'system.slice/system-my\x2dweb.slice/my-web@1.service' "$A"
	start_unit machine.slice/vm.scope "$B"
	for pair in my-web@1=0a0a0a0a my-web@.service=0a0a0a0a machine.slice=0b0b0b0b vm.scope=0b0b0b0b; do
		rm -rf out
		start_unit_recorder "${pair%=*}"
		await_samples "${pair#*=}" 1
		stop_recorder
		assert_equal "$(cd out/counts && echo 0?0?0?0?)" "${pair#*=}"
	done
}

@test "--exe waits for a file that is not there yet, and follows an upgrade behind a link" {
	start "$BYSTANDER" spin 600000
	start_recorder "${FAST[@]}" --exe current/app
	assert_contains "$(<recorder.log)" "no process runs $PWD/current/app; waiting"
	install -D "$A" r1/app
	ln -s r1 current
	start current/app spin 600000
	await_samples 0a0a0a0a
	kill "$last"
	install -D "$B" r2/app
	ln -sfn r2 current
	start current/app spin 600000
	await_samples 0b0b0b0b
	stop_recorder
	assert_not_counted abcdabcd
}

@test "--exe finds a program by its name in PATH, even if its file has been replaced" {
	install -D "$A" bin/app
	PROCESSES=bin/app start_target family
	install "$B" bin/app
	PATH=$PWD/bin:$PATH start_recorder "${FAST[@]}" --exe app
	touch gate
	wait "$target"
	stop_recorder
	assert_counted early_thread late_thread early_child late_child
	assert_not_counted 0b0b0b0b
}

@test "--exe finds a process whose main thread has left" {
	start_target leaderless
	wait_until grep -q '^State:.Z' "/proc/$target/status"
	start_recorder "${FAST[@]}" --exe "$A"
	touch gate
	wait "$target"
	stop_recorder
	assert_counted early_thread
}

@test "--exe catches runs of a few milliseconds, and no other program of that name" {
	install -D "$A" bin/app
	install -D "$BYSTANDER" nib/app
	start_recorder "${FAST[@]}" --exe bin/app
	for _ in {1..30}; do
		bin/app spin 5
		nib/app spin 5
	done
	stop_recorder
	status_holds '.binaries[0] | .build_id == "0a0a0a0a" and .samples > 30'
	assert_not_counted abcdabcd
}

@test "--exe and --unit name what they cannot follow" {
	printf '#!/bin/sh\n' >script
	while IFS='|' read -r option value message; do
		run -1 --separate-stderr "$SPGO_BPF" "$option" "$value"
		assert_one_message "$message"
	done <<-EOF
		--exe|./script|is a script
		--exe|/usr|is a directory
		--exe|no-such-program|here or in PATH
		--unit|web*|one unit's name
		--unit|backup.timer|Name the service
	EOF
}

# In the pod, without root, and with a cgroup namespace of its own.
start_sidecar() {
	local capabilities=+bpf,+perfmon,+sys_ptrace,+dac_read_search,+checkpoint_restore
	(($(</proc/sys/kernel/perf_event_paranoid) < 3)) || capabilities+=,+sys_admin

	chown nobody .
	start_wrapped_recorder "exec ${enter[*]} unshare --cgroup setpriv --reuid nobody --regid nogroup \
		--clear-groups --inh-caps $capabilities --ambient-caps $capabilities \"\$@\"" "${FAST[@]}" --all
	launcher=$recorder
	recorder=$(pgrep --parent "$launcher")
}

@test "--all in a pod takes in nested namespaces and later arrivals, and nobody outside" {
	enter_public_directory
	start "$BYSTANDER" spin 600000
	start_pod
	start "${enter[@]}" unshare --pid --fork "$A" spin 600000
	start_sidecar
	await_samples 0a0a0a0a
	start "${enter[@]}" "$B" spin 600000
	await_samples 0b0b0b0b
	kill -TERM "$recorder"
	wait "$launcher"
	assert_not_counted abcdabcd "$(build_id "$SPGO_BPF")"
}

@test "--all takes in its command, once" {
	unshare --pid --fork --mount-proc "$SPGO_BPF" -o out "${FAST[@]}" --all -- \
		sh -c '"$A" spin 600 & "$B" spin 600; wait'
	# Ticks estimate 1.2 s. One child alone would give half of that, and counting twice would double it.
	status_holds '.target_cpu_seconds > 0.75 and .target_cpu_seconds < 2'
	[[ -e out/counts/0a0a0a0a && -e out/counts/0b0b0b0b ]]
}

@test "a /proc of another PID namespace is named" {
	run -1 --separate-stderr unshare --pid --fork "$SPGO_BPF" --all
	assert_one_message "/proc does not show" --mount-proc
}
