# shellcheck shell=bash
# One recorder's life in tests/guest/stress. Starting a process is slow in a guest, so this uses
# builtins where it can. The caller provides `log`, $RECORDER, $CHURN, $TARGET_PID and $RESULTS.

# shellcheck disable=SC2034 # for the caller
readonly TARGETS=(command pid exe cgroup all) \
	ENDINGS=(int term kill-starting kill-starting kill-sampling kill-stopping kill-broker)
readonly TARGET_CGROUP=/sys/fs/cgroup/stress CHURN_SECONDS=100000000
# Only a recorder that hangs takes this long to start or to stop.
readonly PATIENCE_SECONDS=600

# Nothing is ever written to it, so a timed read is a sleep.
exec {silence}<> <(:)

nap_ms() {
	local seconds
	printf -v seconds '%d.%03d' $(($1 / 1000)) $(($1 % 1000))
	read -r -t "$seconds" -u "$silence" || true
}

give_up() {
	echo "start $number ($ending of $RECORDER ${arguments[*]}): $1"
	cat "$directory/log" /proc/"$pid"/task/*/stack 2>/dev/null || true
	cp -r "$directory" "$RESULTS/failed-$number"
	exit 1
}

has_ended() {
	! kill -0 "$pid" 2>/dev/null
}

is_sampling() {
	[[ -e $directory/out/status.json ]] && return
	! has_ended || give_up "it ended before it sampled"
	return 1
}

# await CONDITION: sets REPLY to the milliseconds that it took.
await() {
	local deadline=$((SECONDS + PATIENCE_SECONDS)) began_us=${EPOCHREALTIME/[.,]/}

	until "$1"; do
		((SECONDS < deadline)) || give_up "waited $PATIENCE_SECONDS seconds for $1"
		nap_ms 100
	done
	REPLY=$(((${EPOCHREALTIME/[.,]/} - began_us) / 1000))
}

# time_phase PHASE CONDITION: waits, and notes for this source how long the phase lasted.
time_phase() {
	await "$2"
	echo "$REPLY" >"$source-$1-ms"
	timings+=("$1_ms=$REPLY")
}

# nap_during PHASE: sleeps for a random part of the time that the phase last took.
nap_during() {
	local length_ms=''

	[[ ! -e $source-$1-ms ]] || read -r length_ms <"$source-$1-ms" || true
	nap_ms $((RANDOM * ${length_ms:-1000} / 32768))
}

# Timers follow the host's clock, so on a busy host higher rates leave a guest no time between ticks.
choose_arguments() {
	local rates=('')

	case $source in
	ip) rates+=('-F 50' '-F 200') ;;
	lbr) rates+=('-c 10007') ;;
	# Emulation is slow, so a full walk needs more than the default time.
	lookahead)
		rates=('-F 30 --walk-time 2500' '-F 200')
		[[ ! -v GUEST_PMU_MODEL ]] || rates=('-e branches')
		;;
	esac
	read -ra arguments <<<"--quiet --source $source --format counts ${rates[RANDOM % ${#rates[@]}]}"
	((RANDOM % 2)) || arguments+=(--interval 2s)
	# Saving counts for the guest's other programs and libraries would take most of the time.
	arguments+=(--include churn --output "$directory/out")
	case $target in
	command) arguments+=(-- nice "$CHURN" "$CHURN_SECONDS") ;;
	pid) arguments+=(--pid "$TARGET_PID") ;;
	exe) arguments+=(--exe "$CHURN") ;;
	cgroup) arguments+=(--cgroup "$TARGET_CGROUP") ;;
	all) arguments+=(--all) ;;
	esac
}

# Job control gives it a process group, and keeps SIGINT from being ignored.
launch() {
	set -m
	"$RECORDER" "${arguments[@]}" &>"$directory/log" {silence}<&- &
	pid=$!
	set +m
}

sample_for_a_while() {
	time_phase starting is_sampling
	nap_ms $((RANDOM % 800))
	! has_ended || give_up "it ended unasked"
}

kill_broker() {
	pkill -KILL --pgroup "$pid" --exact spgo-broker || give_up "it has no broker"
	# Without a broker, the recorder cannot signal its command, and waits for it.
	[[ $target != command ]] || { nap_ms 1000 && pkill -KILL --pgroup "$pid" --exact 'churn|nice'; } || true
}

# Sets `expected` to a pattern for the exit status.
end_recorder() {
	local stopped=0 failed=1 killed=137

	[[ $target != command ]] || stopped='130|143' failed='125|137'
	[[ $ending == kill-starting ]] || sample_for_a_while
	case $ending in
	int | term) kill -s "${ending^^}" "$pid" && expected=$stopped && time_phase stopping has_ended ;;
	kill-starting) nap_during starting && kill -KILL "$pid" && expected=$killed ;;
	kill-sampling) kill -KILL "$pid" && expected=$killed ;;
	kill-stopping)
		kill -TERM "$pid" && nap_during stopping && expected="$killed|$stopped"
		kill -KILL "$pid" || true
		;;
	kill-broker) kill_broker && expected=$failed ;;
	esac || give_up "it ended unasked"
	await has_ended
}

# Sets `counted` to what an orderly stop reported: branches, or samples for `ip`.
read_count() {
	local status key=branches

	[[ $source != ip ]] || key=samples
	IFS= read -r -d '' status <"$directory/out/status.json" || true
	[[ $status =~ \"state\":\ *\"finished\" && $status =~ \"$key\":\ *([0-9]+) ]] ||
		give_up "its status.json is not that of a finished run"
	counted=${BASH_REMATCH[1]}
}

# play_recorder NUMBER SOURCE TARGET ENDING: call it in a subshell, which it ends if the recorder misbehaves.
play_recorder() {
	local number=$1 source=$2 target=$3 ending=$4
	local directory=$PWD/$number arguments pid expected status=0 counted='' timings=()

	mkdir "$directory"
	choose_arguments
	launch
	# Or bash would report each kill. give_up writes to standard output for this reason.
	{
		end_recorder
		wait "$pid" || status=$?
	} 2>/dev/null
	# A command outlives a recorder that was killed.
	[[ $target != command ]] || kill -KILL -- "-$pid" 2>/dev/null || true
	[[ $status =~ ^($expected)$ ]] || give_up "its exit status was $status, not $expected"
	[[ $ending != int && $ending != term ]] || read_count
	log "$number" end "$source" ${counted:+"counted=$counted"} "status=$status" "${timings[@]}"
	# A refresh that outlives its recorder for a moment may still be writing here.
	rm -rf "$directory" 2>/dev/null || true
}
