# shellcheck shell=bash
# Times the builds of one program against each other.
# shellcheck disable=SC2154 # the variables of compiler_describe and describe_job

# shellcheck source=scripts/gains/builds.sh
source "$(dirname "${BASH_SOURCE[0]}")/builds.sh"

# The control is the plain build again, linked in orders of its own: these, and the ones after.
CONTROL_ORDERS=1001

# note_recording BUILD BINARY COUNTS: adds what a recording held and cost to the results.
note_recording() {
	local report bytes
	[[ -e $3/status.json ]] || return 0
	report=$("$SPGO_BPF" report "$3" --binary "$2" --json) &&
		bytes=$(find "$3" -name '*.spgo' -exec cat {} + | wc --bytes) &&
		jq -c --arg build "$1" --argjson bytes "$bytes" --slurpfile status "$3/status.json" '
			{kind: "recording", $build, $bytes, verdict: (.verdict | {samples, error, enough})} +
			($status[0] | {samples, elapsed_seconds, target_cpu_seconds, sampling_cpu_seconds,
				daemon_cpu_seconds, overhead_percent})' <<<"$report" | add_rows
}

add_rows() {
	jq -c --arg program "$TITLE" --arg compiler "$COMPILER" '{$program, $compiler} + .' >>"$ROWS"
}

# build_from_recording BUILD BINARY SOURCE [SAMPLES]
build_from_recording() {
	local counts
	counts=$(recorded "${@:2}") && note_recording "$1" "$2" "$counts" && build_sampled "$1" "$2" "$counts"
}

# build_exported BUILD BINARY OPTION...: from a file that `spgo-bpf export` makes with those options.
build_exported() {
	local counts profile
	counts=$(recorded "$2" lookahead) && profile=$(exported "$2" "$counts" "${@:3}") && build_with_profile "$1" "$profile"
}

# build_stale BUILD: from a recording of the original edition.
build_stale() {
	local binary counts profile
	if [[ $1 == stale ]]; then
		binary=$(EDITION=original recordable)
	else
		binary=$(EDITION=original build plain "${plain_flags[@]}" </dev/null) && binary=$(linked "$binary")
	fi && counts=$(EDITION=original recorded "$binary" lookahead) || return
	if [[ $1 == stale ]]; then
		build_sampled stale "$binary" "$counts"
	else
		profile=$(exported "$binary" "$counts" --for "$PLAIN_PROGRAM") && build_with_profile "$1" "$profile"
	fi
}

# build_tried FLAGS
build_tried() {
	local binary counts flags objects recording_flags=()
	read -ra flags <<<"$1"
	# These change what a profile counts, so the recorded build needs them too.
	[[ $1 != *@(-enable-fs-discriminator|pseudo-probe)* ]] || recording_flags=("${flags[@]}")
	binary=$(recordable "${recording_flags[@]}") && counts=$(recorded "$binary" lookahead) || return
	if printf '%s\n' "${flags[@]}" | grep -qvE '^-(fuse-ld=|Wl,)'; then
		build_sampled flags "$binary" "$counts" "${flags[@]}"
	else
		objects=$(build_sampled lookahead "$binary" "$counts") && step relink relink "$objects" "${flags[@]}" </dev/null
	fi
}

# build_named BUILD: prints its directory.
build_named() {
	local binary counts objects
	case $1 in
	plain | control) dirname "$PLAIN_PROGRAM" ;;
	ip | lookahead) binary=$(recordable) && build_from_recording "$1" "$binary" "$1" ;;
	lines) build_exported lines "$PLAIN_PROGRAM" ;;
	raw) binary=$(recordable) && build_exported raw "$binary" --no-correction ;;
	stale | stale-lines) build_stale "$1" ;;
	samples-*) binary=$(recordable) && build_from_recording "$1" "$binary" lookahead "${1#samples-}" ;;
	exact) counts=$(counted_exactly "$PLAIN_PROGRAM") && build_sampled exact "$PLAIN_PROGRAM" "$counts" ;;
	instrumented) build_instrumented instrumented ;;
	instrumented-tuned) build_instrumented instrumented-tuned "${tuned_flags[@]}" ;;
	instrumented-edges) build_instrumented instrumented-edges "${tuned_flags[@]}" -fno-profile-values -fno-vpt ;;
	lto) build lto "$optimization" "${lto_flags[@]}" </dev/null ;;
	lookahead-lto) build_tried "${lto_flags[*]}" ;;
	bolt)
		binary=$(recordable) && counts=$(recorded "$binary" lookahead) &&
			objects=$(build_sampled lookahead "$binary" "$counts") && build_bolted "$objects"
		;;
	-*) build_tried "$1" ;;
	esac
}

# program_of BUILD DIRECTORY ORDER
program_of() {
	case $1 in
	control) linked "$2" $((CONTROL_ORDERS + $3)) ;;
	bolt) bolted "$2" "$3" ;;
	*) linked "$2" "$3" ;;
	esac
}

# take_turns SEED PROGRAM... -- ARGUMENT...
#
# Runs each PROGRAM once, and prints a line of JSON for each: its CPU time, and a digest of what it printed.
# All get one name, since its length moves the stack. Only a server's TIMER has a use for the seed.
take_turns() {
	local programs=() commands=() program result
	for program in "${@:2}"; do
		[[ $program == -- ]] && break
		programs+=("$program")
	done
	shift $((${#programs[@]} + 2))
	for program in "${programs[@]}"; do
		commands+=("$(jq -nr '["exec", "bash", "-c", "exec -a program \"$@\"", "bash"] + $ARGS.positional | @sh' \
			--args -- "$program" "$@")")
	done
	result=$("$BUILD/spgo-bpf" bench --turns --rounds 1 --json "${commands[@]}") &&
		jq -c '.commands[] | if .output_bytes > 0 then {seconds: .cpu_seconds, digest: .output_digest}
			else "\(.command) printed nothing, so its result cannot be checked\n" | halt_error(1) end' <<<"$result"
}

# run_in_turns SEED PROGRAM... -- ARGUMENT...
run_in_turns() {
	local timer=${TIMER:+$BUILD/scripts/gains/$TIMER}
	"${timer:-take_turns}" "$@" >seconds || return
	if (($(jq -s 'map(.digest) | unique | length' seconds) > 1)); then
		echo "The builds print different results, so one was miscompiled, or the job is not" \
			"deterministic. The programs, and the digests in the same order:" "$@"
		cat seconds
		return 1
	fi
}

# time_order ORDER: `directories` has one for each of BUILDS.
time_order() {
	local index programs=() set name entry
	for index in "${!BUILDS[@]}"; do
		programs+=("$(program_of "${BUILDS[index]}" "${directories[index]}" "$1")") || return
	done
	for set in "${JOB_SETS[@]}"; do
		for name in $(jobs_in "$set"); do
			describe_job "$set" "$name" &&
				entry=$(job_inputs | step "time-$name-$1" run_in_turns "$1$name" "${programs[@]}" -- \
					"${arguments[@]}") || return
			jq -cs --arg set "$set" --arg job "$name" --argjson order "$1" '
				to_entries[] | {kind: "timing", build: $ARGS.positional[.key], $set, $job, $order} + .value' \
				--args -- "${BUILDS[@]}" <"$entry/seconds" | add_rows || return
		done
	done
}

# time_program: appends rows to the file $ROWS, for $PROGRAM under $COMPILER.
time_program() {
	local name order objects directories=()
	compiler_describe "$COMPILER" && objects=$(build plain "${plain_flags[@]}" </dev/null) &&
		PLAIN_PROGRAM=$(linked "$objects") || return
	for name in "${BUILDS[@]}"; do
		directories+=("$(build_named "$name")") || return
	done
	for ((order = 1; order <= ORDERS; order++)); do
		time_order "$order" || return
	done
}
