# shellcheck shell=bash
# For the benchmarks: what a running recorder takes, and a cgroup for its targets.

# resident_kb PID FIELD-PATTERN: mapped BPF maps are left to maps_kb.
resident_kb() {
	awk -v field="^($2):" '/^[0-9a-f]+-/ { is_map = /bpf-map/ }
		!is_map && $1 ~ field { sum += $2 } END { print sum }' "/proc/$1/smaps"
}

# Descriptors of events may close meanwhile.
maps_kb() {
	{ cat "/proc/$1"/fdinfo/* 2>/dev/null || true; } |
		awk '$1 == "memlock:" { bytes = $2 } $1 == "map_id:" && !seen[$2]++ { sum += bytes }
			END { print int(sum / 1024) }'
}

broker_of() {
	pgrep --parent "$1" --exact spgo-broker
}

# broker_kb RECORDER: the broker shares its other pages with the recorder.
broker_kb() {
	resident_kb "$(broker_of "$1")" 'Private_Clean|Private_Dirty'
}

# cpu_ns RECORDER: with its broker, and the children that it has waited for.
cpu_ns() {
	awk -v tick=$((1000000000 / $(getconf CLK_TCK))) '
		FILENAME ~ /schedstat/ { sum += $1; next } { sum += ($16 + $17) * tick }
		END { printf "%.0f\n", sum }' "/proc/$1"/{schedstat,stat} "/proc/$(broker_of "$1")/schedstat"
}

# await_recording DIRECTORY RECORDER
await_recording() {
	until [[ -e $1/status.json ]]; do
		kill -0 "$2"
		sleep 0.1
	done
}

# After bench_prepare: makes the cgroup $CGROUP, which is removed at exit with all that is in it.
make_cgroup() {
	HIERARCHY=$(findmnt --noheadings --first-only --types cgroup2 --output TARGET)
	CGROUP=$(mktemp -d "$HIERARCHY/spgobenchXXXXXX.slice")
	chmod 755 "$CGROUP"
	trap 'jobs -p | xargs -r kill 2>/dev/null || true; remove_cgroup; rm -rf "$SCRATCH"' EXIT
}

remove_cgroup() {
	echo 1 >"$CGROUP/cgroup.kill"
	until grep -q 'populated 0' "$CGROUP/cgroup.events"; do sleep 0.1; done
	find "$CGROUP" -type d -delete
}

# in_cgroup COMMAND...
in_cgroup() {
	(echo "$BASHPID" >"$CGROUP/cgroup.procs" && exec "$@")
}
