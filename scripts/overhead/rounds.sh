# shellcheck shell=bash
# The rounds of a row. In each, one recorder or none is attached to one copy of the load, and the
# copies take turns. `round_TOOL COPY SECONDS` prints the round as JSON.

# take_turns SECONDS
take_turns() {
	taskset --cpu-list "$CPU" "$BUILD/scripts/overhead/alternate" "$1" "$TURNS" "${COPIES[@]}"
}

recorder_cpu_us() {
	awk '$1 == "usage_usec" { print $2 }' "$CGROUP/recorder/cpu.stat"
}

recorder_descriptors() {
	sed 's|.*|/proc/&/fd|' "$CGROUP/recorder/cgroup.procs" |
		{ xargs -I {} find {} -type l 2>/dev/null || true; } | wc -l
}

# A kill spares us the last refresh of the profiles.
end_recorders() {
	echo 1 >"$CGROUP/recorder/cgroup.kill"
	await "the recorder's end" grep -q 'populated 0' "$CGROUP/recorder/cgroup.events"
	rmdir "$CGROUP/recorder"
	rm -rf out
}

# The copy, or else all the pods.
recorded_loads() {
	if [[ $TURNS == alone ]]; then echo "${!PIDS[@]}"; else echo "$1"; fi
}

# measure TOOL COPY SECONDS
measure() {
	local before_us after_us
	before_us=$(recorder_cpu_us)
	take_turns "$3" >blocks
	after_us=$(recorder_cpu_us)
	jq --slurp --compact-output --arg tool "$1" "{ \$tool, recorded: $2, start_up_us: $before_us,
		recorder_us: $((after_us - before_us)), descriptors: $(recorder_descriptors), blocks: . }" blocks
}

round_control() {
	mkdir "$CGROUP/recorder"
	measure control "$@"
	end_recorders
}

# has_written FILE PID
has_written() {
	kill -0 "$2" 2>/dev/null || bench_fail "a recorder has ended early"
	[[ -s $1 ]]
}

recorder_is_resting() {
	local before_us
	before_us=$(recorder_cpu_us)
	take_turns 0.25 >/dev/null
	(($(recorder_cpu_us) - before_us < 10000))
}

round_perf() {
	local load launchers=()
	mkdir out
	for load in $(recorded_loads "$1"); do
		start_in recorder perf record --quiet -F 99 --no-bpf-event -o "out/$load" \
			--pid "$(paste --serial --delimiters , "$CGROUP/load$load/cgroup.procs")" >>log
		launchers[load]=$!
	done
	for load in "${!launchers[@]}"; do
		await perf has_written "out/$load" "${launchers[load]}"
	done
	await "perf's start-up" recorder_is_resting
	measure perf "$@"
	end_recorders
}

# start_spgo LOAD [OPTION...]: attaches in the way that $TARGET names.
start_spgo() {
	local command=("$RECORDER")
	case $TARGET in
	pid) command+=(--pid "${PIDS[$1]}") ;;
	cgroup) command+=(--cgroup "$CGROUP/load$1") ;;
	exe) command+=(--exe "$(readlink "/proc/${PIDS[$1]}/exe")") ;;
	all) command=(nsenter --pid --mount --wd="$PWD" --target "${PIDS[$1]}" "$RECORDER" --all) ;;
	esac
	start_in recorder "${command[@]}" --quiet --listen 0 -o "out/$1" \
		"${ROW_OPTIONS[@]}" "${RECORD_OPTIONS[@]}" "${@:2}" >>log
}

# read_metrics STATUS-FILE: under the names that status.json has for them.
read_metrics() {
	curl --silent --show-error --fail --noproxy '*' "http://$(jq --raw-output .listen "$1")/metrics" |
		jq --null-input --raw-input --compact-output '[inputs |
			capture("^spgo_(sampling_(?=period))?(?<key>[a-z_]+?)(_total)? (?<value>.+)") |
			.value |= tonumber] | from_entries'
}

# The metrics are as of the last drain, so the measurement starts right after one.
has_drained_since() {
	take_turns 0.1 >/dev/null
	read_metrics "$2" >first_account
	(($(jq .drains first_account) > $1))
}

is_replaced() {
	[[ ! $1 -ef $2 ]]
}

# request_status STATUS-FILE LAUNCHER: this saves and refreshes too, so it follows the measurement.
request_status() {
	local REPLY=$2
	[[ $TARGET != all ]] || first_child "$2"
	ln --force "$1" out/old_status
	kill -USR1 "$REPLY"
	await "$1" is_replaced "$1" out/old_status
}

round_spgo() {
	local load status launchers=()
	mkdir out
	for load in $(recorded_loads "$1"); do
		start_spgo "$load"
		launchers[load]=$!
	done
	for load in "${!launchers[@]}"; do
		await "the recording" has_written "out/$load/status.json" "${launchers[load]}"
	done
	take_turns "$WARM_UP" >/dev/null
	status=out/$1/status.json
	await "a drain" has_drained_since "$(read_metrics "$status" | jq .drains)" "$status"
	measure spgo "$@" >round
	for load in "${!launchers[@]}"; do
		has_written "out/$load/status.json" "${launchers[load]}"
	done
	read_metrics "$status" >drained_account
	request_status "$status" "${launchers[$1]}"
	jq --slurp --compact-output '.[0] + { first: .[1], drained: .[2], last: (.[3] | del(.binaries)) }' \
		round first_account drained_account "$status"
	end_recorders
}

# The default rate moves, and gives too few samples to tell 90% of those due from all.
round_fixed_rate() {
	local launcher status=out/$1/status.json hertz=1000
	mkdir out
	start_spgo "$1" -F $hertz
	launcher=$!
	await "the recording" has_written "$status" $launcher
	measure fixed_rate "$@" >round
	request_status "$status" $launcher
	jq --slurp --compact-output ".[0] + { hertz: $hertz, samples: .[1].samples }" round "$status"
	end_recorders
}

# run_rounds SECONDS: the order is symmetric, so that a steady drift cancels.
run_rounds() {
	local half=$((($1 + 1) / 2))
	take_turns 1 >/dev/null
	round_control 0 $(((half + 3) / 4))
	round_spgo 0 $half
	round_perf 0 $(((half + 7) / 8))
	round_perf 1 $(((half + 7) / 8))
	round_spgo 1 $half
	round_control 1 $(((half + 3) / 4))
	[[ $TARGET != exe ]] || round_fixed_rate 0 $(((half + 3) / 4))
}
