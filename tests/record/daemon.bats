#!/usr/bin/env bats
# The daemon loop, its output directory and its privileges.
# shellcheck disable=SC2016,SC2154 # quoted on purpose; set by the library

load ../lib/common
load ../lib/recording

setup_file() { build_processes; }
setup() { prepare_to_record; }
teardown() { stop_started; }

has_profile() {
	status_holds '.binaries[0].profile == "processes.prof"'
}

capabilities_of() {
	awk '/^Cap(Prm|Eff)/ { print $2 }' "/proc/$1/status" | sort -u
}

# bats test_tags=quick
@test "the last lines name the profile, in a flag that the compiler accepts, and judge it" {
	run --separate-stderr "$SPGO_BPF" -- "$PROCESSES" spin 200
	assert_equal "$status:$output" 0:
	assert_contains "${stderr_lines[0]}" "with the source"
	assert_contains "${stderr_lines[-1]}" "Too few samples of processes"
	flag=${stderr_lines[-2]##*rebuild with clang }
	assert_equal "$flag" "$CLANG_TUNING -fprofile-sample-use=$PWD/spgo-out/processes.prof"
	read -ra words <<<"$CLANG_TUNING"
	clang-19 -Werror -O2 "${words[@]}" "${flag#"$CLANG_TUNING "}" -c "$WORKLOADS/processes.c"
	cmp "$PROCESSES" "spgo-out/binaries/$(build_id "$PROCESSES")/processes"
	cmp spgo-out/status.json "spgo-out/status/$(jq -r .run spgo-out/status.json).json"
}

@test "the last lines for BOLT say to rewrite the program" {
	start "$PROCESSES" spin 600000
	start_recorder --pid "$last" --source lookahead --format bolt -F 1000 --interval 200ms
	wait_until test -e out/processes.preagg
	stop_recorder
	assert_contains "$(<recorder.log)" "rewrite the program with llvm-bolt "
}

@test "walks count while the recorder's loop is held up" {
	mkfifo gate
	# shellcheck disable=SC2016 # for the inner shell
	start sh -c 'read -r _ <gate; exec "$0" spin 500' "$PROCESSES"
	shell=$last
	wait_until grep -qx sh "/proc/$shell/comm"
	start_recorder --pid "$shell" --source lookahead -F 1000
	# The loop needs the broker to open the new program.
	pause "$(pgrep --parent "$recorder" --exact spgo-broker)"
	echo >gate
	wait "$shell"
	pkill -CONT --parent "$recorder" --exact spgo-broker
	wait "$recorder"
	assert_contains "$(counted_functions --binary "$PROCESSES")" plain_work
}

@test "each interval saves counts and refreshes the profile, while the target runs on" {
	start "$PROCESSES" spin 60000
	start_recorder --pid "$last" --interval 0.2 -F 1000
	wait_until has_profile
	cp out/processes.prof first.prof
	wait_until bash -c '! cmp -s first.prof out/processes.prof'
	status_holds '.state == "recording"'
	assert_counted plain_work
}

@test "SIGINT, SIGTERM and SIGHUP save everything, and leave the target running" {
	start "$PROCESSES" spin 60000
	target=$last
	for signal in INT TERM HUP; do
		rm -rf out
		start_recorder --pid "$target" -F 1000
		await_samples "$(build_id "$PROCESSES")"
		kill "-$signal" "$recorder"
		wait "$recorder"
		has_profile
		status_holds '.state == "finished"'
		assert_equal "$(stored_samples "$PROCESSES")" "$(status '.binaries[0].samples')"
		kill -0 "$target"
	done
}

@test "after kill -9 the store holds the last interval, and the broker is gone" {
	start "$PROCESSES" spin 60000
	start_recorder --pid "$last" --interval 0.1 -F 1000
	wait_until has_profile
	broker=$(pgrep --parent "$recorder" --exact spgo-broker)
	kill -KILL "$recorder"
	wait_until bash -c "! grep -qs '^State:.[RSD]' /proc/$broker/status"
	(($(stored_samples "$PROCESSES") >= $(status '.binaries[0].saved_samples')))
}

@test "a second run adds to the first" {
	"$SPGO_BPF" -o out --label service=api -- "$PROCESSES" spin 200
	first=$(status '.binaries[0].samples')
	touch gate
	"$SPGO_BPF" -o out --label service=api -- "$PROCESSES" family gate
	assert_equal "$(stored_samples "$PROCESSES")" $((first + $(status '.binaries[0].samples')))
	llvm-profdata-19 show --sample out/processes.prof >shown
	grep -q plain_work shown
	grep -q late_child shown
	"$TEST_TOOLS/dump_counts" out | grep -x 'label service=api'
}

@test "two programs with one base name get distinct links, which they keep" {
	mkdir a b
	"${PROFILED_CC[@]}" -Wl,--build-id=0x0a0a0a0a "$WORKLOADS/processes.c" -o a/server
	"${PROFILED_CC[@]}" -Wl,--build-id=0x0b0b0b0b "$WORKLOADS/processes.c" -o b/server
	for program in a b b; do
		"$SPGO_BPF" -o out -- $program/server spin 100
	done
	assert_equal "$(readlink out/server.prof)" profiles/0a0a0a0a/server.prof
	assert_equal "$(readlink out/server-*.prof)" profiles/0b0b0b0b/server.prof
}

@test "a hostile file name stays text, in messages, JSON and file names" {
	name=$'-a b\e[31m$(x)\xff\né'
	cp "$PROCESSES" "./$name"
	run --separate-stderr "$SPGO_BPF" -o "out" -- "./$name" spin 200
	[[ $stderr != *$'\e'* ]]
	assert_contains "$stderr" '-a b\x1b[31m$(x)\xff\x0aé'
	assert_equal "$(status '.binaries[0].profile')" _a_b__31m__x___é.prof
	[[ -s out/_a_b__31m__x___é.prof ]]
}

@test "--format and --gcc-version reach the profile" {
	"$SPGO_BPF" -o out --format llvm-text -- "$PROCESSES" spin 100
	grep -q '^plain_work:' "out/$(status '.binaries[0].profile')"
	"$SPGO_BPF" -o out --format gcc --gcc-version 16 -- "$PROCESSES" spin 100
	assert_equal "$(od -An -j4 -N4 -tu4 out/processes.afdo | xargs)" 3
}

@test "the command keeps its input, output, signals and exit status" {
	run -3 --separate-stderr "$SPGO_BPF" -o out -- sh -c 'cat; exit 3' <<<"text"
	assert_equal "$output" text
	run -137 "$SPGO_BPF" -o out -- sh -c 'kill -KILL $$'
	show=(sh -c 'grep -E "^Sig(Blk|Ign)" /proc/self/status; ulimit -n; ls /proc/self/fd; pwd')
	assert_equal "$("$SPGO_BPF" -o out -- "${show[@]}")" "$("${show[@]}")"
}

@test "SIGTERM reaches a launched command" {
	start_recorder -- "$PROCESSES" spin 60000
	kill -TERM "$recorder"
	wait "$recorder" || code=$?
	assert_equal "$code" 143
}

@test "--duration ends the recording, and a launched command finishes in peace" {
	run -7 "$SPGO_BPF" -o out --duration 100ms -- sh -c "
		until grep -qs finished out/status.json; do sleep 0.05; done; exit 7"
	assert_contains "$output" "waiting for sh to end"
}

@test "beside --pid, a command only sets the duration" {
	start "$PROCESSES" spin 60000
	cp "$PROCESSES" timer
	objcopy --remove-section .note.gnu.build-id timer
	"$SPGO_BPF" -o out --pid "$last" -F 1000 -- ./timer spin 300
	status_holds '.samples > 0 and all(.binaries[]; .path | endswith("timer") | not)'
}

@test "a terminal gets one live line, which is erased at the end" {
	script --quiet --return --command "$SPGO_BPF -o out -- $PROCESSES spin 1500" typescript </dev/null
	grep -aqE $'\r\e\\[K0:00:0[0-9]  [0-9]+ samples' typescript
	assert_equal "$(grep -ac '0:00:0[0-9]  ' typescript)" 1
	grep -aq $'\r\e\\[Kspgo-bpf: [0-9]* samples from' typescript
}

@test "the recorder has no capabilities, and the broker only a few" {
	start "$PROCESSES" spin 60000
	start_recorder --pid "$last"
	assert_equal "$(capabilities_of "$recorder")" 0000000000000000
	grep -q '^NoNewPrivs:.1' "/proc/$recorder/status"
	broker=$(capabilities_of "$(pgrep --parent "$recorder" --exact spgo-broker)")
	allowed=$((1 << 2 | 1 << 5 | 1 << 19 | 1 << 21 | 1 << 38 | 1 << 40))
	((16#$broker && !(16#$broker & ~allowed)))
}

@test "under sudo, the output and the command are the caller's; --user overrides" {
	enter_public_directory
	run --separate-stderr env SUDO_UID=65534 SUDO_GID=65534 ./spgo-bpf -o deep/out -- \
		sh -c 'id -u; ./processes spin 100'
	assert_equal "$status:$output" 0:65534
	[[ -s deep/out/processes.prof ]]
	assert_equal "$(find deep ! -user 65534)" ""

	run --separate-stderr env SUDO_UID=65534 ./spgo-bpf --user daemon -o out -- sh -c 'echo $USER'
	assert_equal "$output $(stat -c %U out/status.json)" "daemon daemon"

	# Root may add to another user's directory, which stays that user's.
	./spgo-bpf -o deep/out -- ./processes spin 100
	assert_equal "$(find deep ! -user 65534)" ""
}

@test "a broker that hangs does not keep a signal from saving the counts" {
	mkfifo gate
	cp "$PROCESSES" newcomer
	start sh -c 'read -r _ <gate; ./newcomer spin 100; touch needs-the-broker'
	start "$PROCESSES" spin 60000
	start_recorder --pid "${started[@]}" -F 1000
	wait_until bash -c "kill -USR1 $recorder; jq -e '.samples > 50' out/status.json"
	pause "$(pgrep --parent "$recorder" --exact spgo-broker)"
	echo >gate
	wait_until test -e needs-the-broker
	kill -TERM "$recorder"
	wait "$recorder"
	assert_contains "$(<recorder.log)" "the broker does not answer"
	status_holds '.state == "finished"'
	(($(stored_samples "$PROCESSES") > 0))
}

@test "without its broker the recorder saves and fails, so that a service is restarted" {
	start "$PROCESSES" spin 600000
	start_recorder --pid "$last" -F 1000 --source ip
	await_samples "$(build_id "$PROCESSES")"
	kill -KILL "$(pgrep --parent "$recorder" --exact spgo-broker)"
	wait_until status_holds '.state == "finished"'
	wait "$recorder" || exit_status=$?
	assert_equal "${exit_status-0}" 1
	assert_contains "$(<recorder.log)" "spgo-broker was killed"
	assert_equal "$(stored_samples "$PROCESSES")" "$(status '.binaries[0].samples')"
}

@test "so it does without its directory" {
	start sleep 600
	start_recorder --pid "$last" --source ip
	wait_until rm -r out
	wait_until grep -q "$PWD/out was removed" recorder.log
	wait "$recorder" || exit_status=$?
	assert_equal "${exit_status-0}" 1
}

@test "children that outlive the command are pointed out" {
	"$SPGO_BPF" -o out -- sh -c 'sleep 600 & echo $! >child' 2>log 3>&-
	started+=("$(<child)")
	assert_contains "$(<log)" "spgo-bpf --pid $(<child)"
}

@test "the recording goes on through a set-id exec" {
	cp "$PROCESSES" set-id
	chown nobody set-id
	chmod u+s set-id
	[[ $(findmnt --noheadings --output OPTIONS --target .) != *nosuid* ]] || skip "nosuid"
	"$SPGO_BPF" -o out -- ./set-id spin 200
	assert_counted plain_work
}

@test "a CPU beyond those present at the start is counted as loss" {
	taskset --cpu-list 1 true || skip "needs CPU 1"
	echo 0 >present
	# The recorder tries its source where it runs, and nothing really runs on a CPU that is absent.
	unshare --mount sh -c 'mount --bind present /sys/devices/system/cpu/present && exec "$@"' - \
		taskset --cpu-list 0 "$SPGO_BPF" -o out -F 1000 --source ip -- taskset --cpu-list 1 "$PROCESSES" spin 200
	status_holds '.lost.new_cpu > 100'
}
