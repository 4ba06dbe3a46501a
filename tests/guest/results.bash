# shellcheck shell=bash
# For bats files that judge scenarios played in the guests (see scenario.bash).

KERNELS=(6.1 6.12)

# play_scenarios SCRIPT [OPTION...]: runs the script under each kernel, side by side, from setup_file.
# The options are those of tests/guest/run. A guest without an emulated PMU can load the replay PMU.
play_scenarios() {
	local script=$1 kernel guests=() guest status=0 replay=(--pmu)
	shift

	[[ $* != *--pmu-model* ]] || replay=()
	for kernel in "${KERNELS[@]}"; do
		RESULTS=$BATS_FILE_TMPDIR/$kernel "$SPGO_ROOT/tests/guest/run" "${replay[@]}" --timeout 900 \
			--share "$BATS_FILE_TMPDIR/$kernel" "$@" "$kernel" "$script" &
		guests+=($!)
	done
	for guest in "${guests[@]}"; do
		wait "$guest" || status=$?
	done
	return "$status"
}

# judge SCENARIO COMMAND...: runs the command in the scenario's results, for each kernel.
judge() {
	local kernel
	for kernel in "${KERNELS[@]}"; do
		cd "$BATS_FILE_TMPDIR/$kernel/$1" || return
		echo "$1, on Linux $kernel:"
		[[ $1 == "${last_judged-}" ]] || cat log
		"${@:2}"
	done
	last_judged=$1
}

# exited_with STATUS
exited_with() {
	assert_equal "$(<exit-status)" "$1"
}

# log_has TEXT
log_has() {
	assert_contains "$(<log)" "$1"
}

# status_is JQ-CONDITION
status_is() {
	jq --exit-status "$1" out/status.json >/dev/null && return
	echo "status.json fails $1: $(<out/status.json)"
	return 1
}

# events_are LINE...: the last event that each PMU opened. Earlier ones only try the hardware out.
events_are() {
	assert_equal "$(sed 's/ cpu=[-0-9]*//' events | tac | sort --stable --unique --key 1,1)" \
		"$(printf '%s\n' "$@" | sort)"
}

# Prints the stored counts as trace_counts does, each line led by its binary's path and a tab.
stored_counts() {
	"$TEST_TOOLS/dump_counts" --vaddr out | awk '
		$1 == "program" || $1 == "library" { path = substr($0, length($1) + 2) }
		$1 == "edge" && $2 != "none" {
			branch = path "\tbranch " $2 " " $3
			count[branch] += $5 + $6
			mispredicts[branch] += $7
		}
		$1 == "edge" && $4 != "none" { count[path "\trange " $3 " " $4] += $5 + $6 }
		END {
			for (key in count)
				print key, count[key] (key in mispredicts ? " " mispredicts[key] : "")
		}' | sort
}

# traced_counts TRACE [ROUNDS]: the same, for all the files that the trace maps.
traced_counts() {
	local path
	sed -n 's|^mapping [^/]*/|/|p' "$1" | while read -r path; do
		"$TEST_TOOLS/trace_counts" "$1" "$path" | binary=$path awk -v rounds="${2:-1}" '
			{ for (i = 4; i <= NF; i++) $i *= rounds; print ENVIRON["binary"] "\t" $0 }'
	done | sort
}

# counts_equal TRACE [ROUNDS]: every branch, mispredict and range, in every binary.
counts_equal() {
	exited_with 0
	traced_counts "$@" >expected
	stored_counts >stored
	grep -q "^$LUA" expected
	assert_same_lines expected stored
}
