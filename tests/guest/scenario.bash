# shellcheck shell=bash
# For scripts that run in a guest. Booting is slow, so one script plays many scenarios and only keeps
# their results; bats judges them afterwards, on the host (see results.bash).

# shellcheck source=tests/lib/wait.bash
source "$SPGO_ROOT/tests/lib/wait.bash"

export GUEST=$SPGO_ROOT/tests/guest

# scenario NAME COMMAND...
#
# Runs the command in an empty directory, which ends up as $RESULTS/NAME with three more files: its
# `log`, its `exit-status`, and the `events` that the replay PMU opened meanwhile.
scenario() {
	local directory=$TMPDIR/$1
	shift

	mkdir "$directory"
	dmesg --clear
	set +e
	(
		set -e
		cd "$directory"
		"$@"
	) &>"$directory/log"
	echo $? >"$directory/exit-status"
	set -e
	dmesg | sed -n 's/.*replay_pmu: opened //p' >"$directory/events"
	cp -r "$directory" "$RESULTS"
}

# replay_launched TRACE OPTION...: records `-- lua` while it replays the trace.
replay_launched() {
	"$SPGO_BPF" -o out "${@:2}" -- \
		env REPLAY_TRACE="$1" LD_PRELOAD="$BUILD/tests/guest/replayer.so" "$LUA"
}

# replay_attached TRACE BATCH PACE OPTION...
#
# Records a running Lua with --pid while it replays the trace, BATCH stacks at a time. The function
# PACE runs before each batch, with the recorder's pid. The command in $LAUNCHER, if any, starts Lua.
replay_attached() {
	local stacks=$1 batch=$2 pace=$3 launcher launched recorder
	shift 3
	read -ra launcher <<<"${LAUNCHER-}"

	mkfifo ready proceed
	"${launcher[@]}" env REPLAY_TRACE="$stacks" REPLAY_BATCH="$batch" \
		LD_PRELOAD="$BUILD/tests/guest/replayer.so" "$LUA" >ready <proceed &
	launched=$!
	exec 3<ready 4>proceed
	rm ready proceed
	read -r -u 3

	"${RECORDER:-record_pid}" "$(pgrep --newest --exact lua)" "$@" 3<&- 4>&- &
	recorder=$!
	wait_until recording_or_dead "$recorder"
	echo >&4
	while read -r -u 3; do
		"$pace" "$recorder"
		echo >&4
	done
	wait "$launched"
	wait "$recorder"
}

# record_pid PID OPTION...: how replay_attached records, unless $RECORDER names another function.
record_pid() {
	exec "$SPGO_BPF" --pid "$1" -o out "${@:2}"
}

recording_or_dead() {
	[[ -e out/status.json || ! -e /proc/$1 ]]
}

# Starting a process is slow in a guest, so the paces use builtins only. The replayer is silent
# while they run, which makes a timed read from it a sleep.
nap() {
	read -r -t 0.02 -u 3 || true
}

# Sets REPLY to the number of drains so far.
read_drains() {
	IFS= read -r -d '' <out/status.json || true
	[[ $REPLY =~ \"drains\":\ *([0-9]+) ]] && REPLY=${BASH_REMATCH[1]}
}

# A pace: waits until status.json shows another drain.
await_drain() {
	local before
	read_drains && before=$REPLY
	while read_drains && ((REPLY == before)); do
		kill -0 "$1"
		nap
	done
}

# A pace: waits until the recorder sleeps in poll(2), so that no request for a drain is outstanding.
await_idle() {
	local poll=7 ppoll=271 syscall
	[[ $HOSTTYPE != aarch64 ]] || poll=73 ppoll=73
	while read -r syscall _ <"/proc/$1/syscall" && [[ $syscall != "$poll" && $syscall != "$ppoll" ]]; do
		nap
	done
}
