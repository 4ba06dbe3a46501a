#!/usr/bin/env bats
# Nothing is lost to kills, full disks, damage or a second recorder, and limits bound the store.
# shellcheck disable=SC2016,SC2030,SC2031,SC2154 # quoted on purpose; set by the library, for each test

load ../lib/common
load ../lib/recording
load ../lib/monitoring

setup_file() { build_processes; }
setup() { prepare_to_record; }
teardown() { stop_started; }

QUICK=(--source ip -F 500)

start_spinner() {
	start "${1:-$PROCESSES}" spin 600000
	target=$last
}

# record_a_while PROGRAM [OPTION...]
record_a_while() {
	"$SPGO_BPF" -o out "${QUICK[@]}" "${@:2}" -- "$1" spin 100
}

has_saved() {
	status_holds ".binaries[0].saved_samples > $1"
}

@test "kills at random moments damage nothing, and the next recorder clears up" {
	# shellcheck source=scripts/lib/kills.sh
	source "$SPGO_ROOT/scripts/lib/kills.sh"
	start_spinner
	kills_run "$target" 5 1
	# With the note of the run that left it. A last tidying may have cleared those of the real ones.
	mkdir -p out/.runs
	touch "out/.runs/$(printf %032d 0)" out/.spgo-unfinished-AB12CD out/status.json.BACKUP
	kills_recover
	[[ -e out/status.json.BACKUP ]]
}

@test "a refresh does not outlive a killed recorder" {
	lock=out/cache/$(build_id "$PROCESSES")/refresh.lock
	mkdir -p "${lock%/*}"
	start_spinner
	start_recorder --pid "$target" "${QUICK[@]}"
	exec {held}>"$lock"
	flock "$held"
	await_samples "$(build_id "$PROCESSES")"
	child=$(wait_until pgrep --parent "$recorder" --full "refresh.*$(build_id "$PROCESSES")")
	kill -KILL "$recorder"
	wait_until bash -c "! grep -qs '^State:.[RSD]' /proc/$child/status"
}

has_no_refresh() {
	[[ $(pgrep --parent "$recorder" --runstates R,S,D --count) == 1 ]] # the broker
}

is_unhealthy() {
	[[ $(fetch /healthz --write-out '%{http_code}') == "saving fails"*503 ]]
}

@test "on a full disk it keeps counting, warns once, fails its health check, and catches up" {
	mkdir disk
	start unshare --mount sh -c 'mount -t tmpfs -o size=16m none disk && touch mounted && exec sleep 600'
	wait_until test -e mounted
	ln -s "/proc/$last/cwd/disk" out
	printf '#!/bin/sh\nexec nsenter --target %d --mount --wd "%s" "$@" -o disk\n' "$last" "$SPGO_BPF" >inside
	chmod +x inside
	start_spinner
	SPGO_BPF=./inside start_recorder --pid "$target" "${QUICK[@]}" --interval 0.1 --listen 0
	wait_until status_holds '.binaries[0].profile'

	# With a second name, a file that is replaced frees nothing.
	pause "$recorder"
	wait_until has_no_refresh
	mkdir out/ballast
	cp --archive --link out/{counts,profiles,cache,status,status.json*} out/ballast
	run -1 cp /dev/zero out/ballast
	kill -CONT "$recorder"
	wait_until is_unhealthy
	wait_until metric_holds spgo_save_failures_total '>= 5'
	counted=$(fetch /metrics | awk '/^spgo_binary_samples_total/ && !seen++ { print $NF }')
	wait_until metric_holds spgo_binary_samples_total "> $counted"
	assert_equal "$(grep -c 'No space left' recorder.log)" 1

	rm -r out/ballast
	wait_until grep -q "no count was lost" recorder.log
	wait_until fetch /healthz --fail
	stop_recorder
	assert_equal "$(stored_samples "$PROCESSES")" "$(status '.binaries[0].samples')"
}

@test "two recorders share a directory, and its profile holds the counts of both" {
	start_spinner
	start_recorder --pid "$target" "${QUICK[@]}" --interval 0.1 --keep 1d
	first=$recorder
	start_spinner
	start "$SPGO_BPF" -q -o out --pid "$target" "${QUICK[@]}" --interval 0.1 --max-size 1G
	wait_until bash -c 'jq -es "map(select(.binaries[0].saved_samples > 20)) | length == 2" out/status/*.json'
	kill -TERM "$first" "$last"
	wait "$first"
	wait "$last"
	assert_equal "$(stored_samples "$PROCESSES")" "$(jq -s 'map(.binaries[0].samples) | add' out/status/*.json)"
	"$SPGO_BPF" export out --binary "$PROCESSES" -o exported.prof
	cmp exported.prof out/processes.prof
}

@test "--keep removes an old build with all that goes with it, and without it nothing is removed" {
	old=$(build_copy 0a0a0a0a)
	record_a_while "$old"
	touch --date 2000-01-01 out/status/* out/counts/*/*
	find out | sort >before
	record_a_while "$PROCESSES"
	assert_equal "$(find out | sort | comm -13 - before)" ""

	# What counts is the time in the file.
	record_a_while "$PROCESSES" --keep 1d
	[[ -s out/0a0a0a0a.prof ]]
	assert_equal "$(find out/status -type f | wc -l)" 2
	record_a_while "$PROCESSES" --keep 10ms
	assert_equal "$(find out -name '*0a0a0a0a*')" ""
	assert_equal "$(ls out/status)" "$(status .run).json"
}

# There is none for a moment at each full hour.
pause_with_open_part() {
	pause "$recorder"
	"$TEST_TOOLS/dump_counts" out/counts/0a0a0a0a | grep '^part.* open$' >open-part && return
	kill -CONT "$recorder"
	kill -USR1 "$recorder"
	return 1
}

@test "--keep spares what another recorder is writing" {
	start_spinner "$(build_copy 0a0a0a0a)"
	start_recorder --pid "$target" "${QUICK[@]}" --max-size 1M
	await_samples 0a0a0a0a
	wait_until test -s out/0a0a0a0a.prof
	wait_until pause_with_open_part
	run=$(status .run)
	# By both recorders' limits, all would go that is not in use.
	truncate --size 2M out/profiles/0a0a0a0a/0a0a0a0a.prof
	record_a_while "$PROCESSES" --keep 10ms --max-size 1K
	ls out/{0a0a0a0a.prof,binaries/0a0a0a0a/0a0a0a0a,"status/$run.json"}
	"$TEST_TOOLS/dump_counts" out/counts/0a0a0a0a | grep -xFf open-part
}

@test "with --keep, a running recorder's own counts expire, and its profile stays" {
	start_spinner
	start_recorder --pid "$target" "${QUICK[@]}" --interval 0.1 --keep 0.5s --listen 0
	wait_until metric_holds spgo_store_removed_parts_total '>= 3'
	wait_until test -s out/processes.prof
	wait_until test ! -e "out/counts/$(build_id "$PROCESSES")/$(status .run)-000000.spgo"
}

@test "--max-size bounds the whole directory, oldest first" {
	for id in 0a0a0a0a 0b0b0b0b; do
		record_a_while "$(build_copy $id)"
		truncate --size 100M "out/profiles/$id/$id.prof"
	done
	run -0 record_a_while "$PROCESSES" --max-size 150M
	[[ $output != *warning*max-size* ]]
	(($(du --summarize --bytes out | cut -f1) <= 150 << 20))
	[[ -s out/0b0b0b0b.prof && -s out/processes.prof ]]
	assert_equal "$(find out -name '*0a0a0a0a*')" ""
}

@test "without limits, a directory is bounded at 10 GiB, after a warning, unless told otherwise" {
	record_a_while "$(build_copy 0a0a0a0a)"
	truncate --size 9500M out/profiles/0a0a0a0a/0a0a0a0a.prof
	run -0 record_a_while "$PROCESSES"
	assert_contains "$output" "Beyond 10 GiB, its oldest counts are removed"
	truncate --size 10500M out/profiles/0a0a0a0a/0a0a0a0a.prof
	record_a_while "$PROCESSES" --max-size none
	record_a_while "$PROCESSES" --keep 1d
	ls out/counts/0a0a0a0a/*.spgo
	record_a_while "$PROCESSES"
	assert_equal "$(find out -name '*0a0a0a0a*')" ""
	[[ -s out/processes.prof ]]
}

@test "the default bound spares a history that has grown far beyond it" {
	record_a_while "$(build_copy 0a0a0a0a)"
	truncate --size 19G out/profiles/0a0a0a0a/0a0a0a0a.prof
	run -0 record_a_while "$PROCESSES"
	assert_contains "$output" "Beyond 20 GiB"
	ls out/counts/0a0a0a0a/*.spgo
}

@test "a --max-size too small for one run gets a warning, and that run's counts stay" {
	run -0 record_a_while "$PROCESSES" --max-size 1K
	assert_contains "$output" "Raise --max-size"
	(($(stored_samples "$PROCESSES") > 0))
}

@test "a stripped build that turns hot only after its first refresh is copied too" {
	strip "$(build_copy 0a0a0a0a)" -o stripped
	start_spinner ./stripped
	# Parts last an eighth of --keep.
	start_recorder --pid "$target" "${QUICK[@]}" --interval 0.1 --keep 4s
	wait_until status_holds '.binaries[0].problem'
	# As if the first refresh had made none.
	wait_until rm -r out/binaries/0a0a0a0a
	wait_until test -e out/binaries/0a0a0a0a/stripped
}

@test "with a limit, old copies make room in a full binaries/" {
	record_a_while "$(build_copy 0a0a0a0a)"
	truncate --size 2G out/binaries/0a0a0a0a/0a0a0a0a
	record_a_while "$PROCESSES" --keep 1d
	[[ -e out/binaries/$(build_id "$PROCESSES")/processes && ! -e out/binaries/0a0a0a0a ]]
	[[ -s out/0a0a0a0a.prof ]]
}

@test "a damaged file is named once, shown in the metrics, and outlasts every limit" {
	record_a_while "$PROCESSES"
	damaged=$(find "out/counts/$(build_id "$PROCESSES")" -type f -print -quit)
	truncate --size -10 "$damaged"
	cp "$damaged" kept
	start_spinner
	start_recorder --pid "$target" "${QUICK[@]}" --interval 0.1 --keep 10ms --max-size 1K --listen 0
	wait_until metric_holds spgo_refreshes_total '>= 3'
	metric_holds spgo_store_damaged_files '== 1'
	stop_recorder
	assert_equal "$(grep -c "${damaged##*/}" recorder.log)" 1
	assert_equal "$(grep -c "Raise --max-size" recorder.log)" 1
	cmp kept "$damaged"
}

@test "refreshes wait for the budget, but not after SIGUSR1" {
	start_spinner
	start_recorder --pid "$target" --source ip --max-overhead 0.01 --interval 0.1 --listen 0
	wait_until status_holds '.binaries[0].profile'
	wait_until metric_holds spgo_refreshes_deferred_total '>= 3'
	# The budget grants about 0.1 ms a second, which in a minute pays for one refresh at most.
	for _ in 1 2 3; do
		before=$(fetch /metrics | awk '$1 == "spgo_refreshes_total" { print $2 }')
		wait_until has_saved "$(status '.binaries[0].samples')"
		kill -USR1 "$recorder"
		wait_until metric_holds spgo_refreshes_total "> $before"
	done
}

# start_in_container MODE: a program that exists only in its own mount namespace.
start_in_container() {
	mkdir inside
	start unshare --mount sh -c \
		"mount -t tmpfs none inside && install -m $1 processes inside/app && exec inside/app spin 600000"
	target=$last
	wait_until grep -qx app "/proc/$target/comm"
}

assert_container_outlived() {
	wait_until status_holds '.binaries[0].saved_samples > 20'
	kill "$target"
	wait "$recorder"
	[[ -s out/app.prof ]]
	assert_equal "$(stat -c '%U %a' out/binaries/*/app)" "nobody 600"
	rm processes
	assert_counted plain_work
}

@test "another user's output gets a private copy of a container's binary" {
	enter_public_directory
	start_in_container 755
	start_recorder --user nobody --pid "$target" "${QUICK[@]}" --interval 0.2
	assert_container_outlived
}

@test "so does a service under its own user, even of a binary that only root may read" {
	enter_public_directory
	start_in_container 700
	install -d -o nobody out
	capabilities=+bpf,+perfmon,+sys_ptrace,+dac_read_search,+checkpoint_restore,+sys_admin
	start setpriv --reuid nobody --regid nogroup --clear-groups --inh-caps $capabilities \
		--ambient-caps $capabilities "$SPGO_BPF" -o out --pid "$target" "${QUICK[@]}" --interval 0.2
	recorder=$last
	assert_container_outlived
}
