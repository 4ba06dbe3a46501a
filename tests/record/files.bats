#!/usr/bin/env bats
# Which file gets the counts, the link and the copy, while programs are replaced and moved.
# shellcheck disable=SC2016,SC2030,SC2031,SC2154 # quoted on purpose; set by the library

load ../lib/common
load ../lib/recording

setup_file() {
	build_processes
	export A=$BATS_FILE_TMPDIR/a B=$BATS_FILE_TMPDIR/b
	"${PROFILED_CC[@]}" -Wl,--build-id=0x0a0a0a0a "$WORKLOADS/processes.c" -o "$A"
	"${PROFILED_CC[@]}" -Wl,--build-id=0x0b0b0b0b "$WORKLOADS/processes.c" -o "$B"
}
setup() { prepare_to_record; }
teardown() { stop_started; }

# record_unwatched SCRIPT: the recorder learns what the script did only after it is done.
record_unwatched() {
	mkfifo gate finished
	start_recorder -F 1000 --source ip -- sh -c "read -r _ <gate; $1; echo >finished"
	pause "$recorder"
	echo >gate
	read -r _ <finished
	kill -CONT "$recorder"
	wait "$recorder"
}

assert_b_got_nothing() {
	status_holds '.lost.unreadable_file > 100'
	[[ ! -e out/counts/0b0b0b0b ]]
}

@test "a program that has ended is still found by its path" {
	cp "$A" app
	record_unwatched './app spin 200'
	# The shell may have got a sample too.
	assert_contains "$(counted_functions --program app)" plain_work
}

@test "a program that has ended on an overlay is still found by its path" {
	mkdir lower upper merged
	cp "$A" lower/app
	unshare --mount mount -t overlay -o lowerdir=lower:upper none merged || skip "needs overlayfs"
	cat >overlaid <<-EOF
		#!/bin/sh
		exec unshare --mount sh -c \\
			'mount -t overlay -o lowerdir=lower:upper none merged && exec "\$@"' - "$SPGO_BPF" "\$@"
	EOF
	chmod +x overlaid
	SPGO_BPF=./overlaid record_unwatched 'merged/app spin 200'
	[[ -e out/counts/0a0a0a0a ]]
}

@test "a file that was overwritten after its process ended gets none of its counts" {
	cp "$A" app
	record_unwatched './app spin 200; cp "$B" app'
	assert_b_got_nothing
}

@test "nor does one that was created in its place" {
	cp "$A" app
	record_unwatched './app spin 200; rm app; cp "$B" app'
	assert_b_got_nothing
}

@test "nor does one with its path and inode number in another mount namespace" {
	mkdir m
	cat >mounted <<-EOF
		#!/bin/sh
		exec unshare --mount sh -c 'mount -t tmpfs none m && cp "\$0" m/app &&
			stat -c %i m/app >>inodes && exec "\$@"' "\$@"
	EOF
	printf '#!/bin/sh\nexec ./mounted "$B" "%s" "$@"\n' "$SPGO_BPF" >recorder
	chmod +x mounted recorder
	SPGO_BPF=./recorder record_unwatched './mounted "$A" m/app spin 200'
	assert_equal "$(uniq inodes | wc -l)" 1
	assert_b_got_nothing
}

@test "with only BPF and PERFMON, a library is still counted after an upgrade has replaced it" {
	local capabilities=-all,+bpf,+perfmon
	(($(</proc/sys/kernel/perf_event_paranoid) < 3)) || skip "perf events take CAP_SYS_ADMIN here"

	"${PROFILED_CC[@]}" -shared -fPIC -Wl,--build-id=0x01010101 "$WORKLOADS/processes.c" -o libapp.so
	clang-19 "$PWD/libapp.so" -o app
	start_wrapped_recorder "exec setpriv --bounding-set $capabilities \"\$@\"" \
		-F 1000 --source ip -- ./app spin 600000
	started+=("$(pgrep --parent "$recorder" --exact app)")
	await_samples 01010101
	install "$B" libapp.so
	await_drain
	await_samples 01010101 $(($(status '.binaries[0].samples') + 200))
	status_holds '(.lost | add) == 0'
}

@test "two files with one build id and different code are not summed" {
	"${PROFILED_CC[@]}" -no-pie -Wl,--build-id=0x0a0a0a0a "$WORKLOADS/processes.c" -o twin
	run -0 "$SPGO_BPF" -o out -F 1000 --source ip -- sh -c '"$A" spin 200; ./twin spin 200'
	assert_contains "$output" "but other code"
	status_holds '.lost.build_id_clash > 100 and .binaries[0].samples < 300'
}

@test "after a rollback, the link is to the build that ran last" {
	cp "$A" app
	start_recorder -F 1000 --source ip -- sh -c 'n=0; for build in "$A" "$B" "$A"; do
		cp "$build" new; mv new app; ./app spin 200; touch ran$((n += 1))
		until [ -e go$n ]; do sleep 0.05; done; done'
	for n in 1 2 3; do
		wait_until test -e ran$n
		await_drain
		touch go$n
	done
	wait "$recorder"
	[[ -e out/profiles/0b0b0b0b/app.prof ]]
	assert_equal "$(readlink out/app.prof)" profiles/0a0a0a0a/app.prof
}

@test "a name stays with its path while that exists, and then passes on" {
	install -D "$A" r1/app
	install -D "$B" r2/app
	"$SPGO_BPF" -o out -- r1/app spin 100
	run -0 "$SPGO_BPF" -o out -- r2/app spin 100
	assert_contains "${lines[-3]}" "app.prof belongs to another path, $PWD/r1/app"
	rm -r r1
	run -0 "$SPGO_BPF" -o out -- r2/app spin 100
	assert_equal "$(readlink out/app.prof)" profiles/0b0b0b0b/app.prof
	assert_equal "$(echo out/*.prof)" out/app.prof
	[[ $output != *belongs* ]]
}

@test "a directory that its user could not reach is not left behind" {
	enter_public_directory
	mkdir -m 700 closed
	run -125 --separate-stderr ./spgo-bpf --user nobody -o closed/deep/out -- true
	assert_one_message "cannot use closed/deep/out" --user
	assert_equal "$(ls -A closed)" ""
}

@test "the output's owner gets copies only of binaries that they could read" {
	enter_public_directory
	install -m 711 "$A" unreadable
	mkdir -m 700 closed
	cp "$B" closed/hidden
	for program in unreadable closed/hidden processes; do
		start "./$program" spin 60000
		wait_until grep -qx "${program#*/}" "/proc/$last/comm"
	done
	./spgo-bpf --user nobody -o out -F 1000 --pid "${started[@]}" -- sh -c \
		'until [ "$(jq "[.binaries[] | select(.samples > 20)] | length" out/status.json)" = 3 ]
		do kill -USR1 $PPID; sleep 0.2; done'
	assert_equal "$(find out/binaries -type f -printf '%f\n')" processes
}

@test "a full binaries/ is mentioned once" {
	mkdir -p out/{binaries,counts}/00
	cp "$A" out/binaries/00/old
	truncate --size 2G out/binaries/00/old
	run -0 "$SPGO_BPF" -o out --interval 0.1 -- sh -c '"$A" spin 200; "$B" spin 200'
	assert_equal "$(grep -c "reached its cap" <<<"$output")" 1
	assert_equal "$(ls out/binaries)" 00
}
