# shellcheck shell=bash
# Measures the source lbr under the kernel's own drivers, for scripts/bench/drivers and its test.
# The caller sets $SPGO_BPF, $TEST_TOOLS and $WORKLOADS.

# shellcheck source=scripts/lib/lua.sh
source "$(dirname "${BASH_SOURCE[0]}")/lua.sh"

drivers_compile_redis() {
	local link
	# shellcheck source=scripts/lib/conda.sh
	source "$SPGO_ROOT/scripts/lib/conda.sh"
	# shellcheck source=scripts/gains/programs/redis.sh
	source "$SPGO_ROOT/scripts/gains/programs/redis.sh"
	compile "${@:2}" && mapfile -t link <link.args && "${link[@]}" -o "$1"
}

# drivers_program lua|redis: prints the path of the program.
drivers_program() {
	case $1 in
	lua) lua_build_clang ;;
	redis) cached_program redis-server drivers_compile_redis clang-19 -O2 -g -fdebug-info-for-profiling ;;
	esac
}

# drivers_record MODEL KERNEL: records each program, into a directory of its name.
drivers_record() {
	local lua redis
	lua=$(drivers_program lua) && redis=$(drivers_program redis) &&
		"$SPGO_ROOT/tests/guest/run" --pmu-model "$1" --share . --timeout 3600 "$2" \
			"$SPGO_ROOT/tests/guest/emulator/recordings" "$lua" "$redis"
}

# profile_overlap PROFILE PROFILE: in percent, by LLVM's own measure.
profile_overlap() {
	llvm-profdata-19 overlap --sample "$1" "$2" | sed -n 's/^ *Whole program profile similarity: \(.*\)%/\1/p'
}

# drivers_score PROGRAM RECORDINGS: prints its figures as JSON, and leaves the profiles here.
drivers_score() {
	local recordings=$2/$1 binary edges run

	binary=$(drivers_program "$1") &&
		edges=$("$TEST_TOOLS/compare_edges" "$recordings"/{maps,edges,out}) &&
		"$SPGO_BPF" export "$recordings/out" --quiet --binary "$binary" --format llvm-text -o ours.txt || return
	for run in 1 2; do
		llvm-profgen-19 --binary "$binary" --perfdata "$recordings/perf$run.data" --format text \
			--output perf$run.txt 2>profgen.log || { cat profgen.log >&2 && return 1; }
	done
	jq --compact-output --argjson edges "$edges" --argjson perf "$(profile_overlap perf1.txt perf2.txt)" \
		--argjson first "$(profile_overlap ours.txt perf1.txt)" \
		--argjson second "$(profile_overlap ours.txt perf2.txt)" \
		'$edges + { samples, period, lost: (.lost | add), ours_with_perf: (($first + $second) / 2),
			perf_with_perf: $perf }' "$recordings/out/status.json"
}

# drivers_recordings MODEL KERNEL: prints their directory, which the cache keeps for this executable.
drivers_recordings() {
	cached "drivers-$1-$2-$(cat "$SPGO_BPF" "$SPGO_ROOT"/tests/guest/emulator/* | cache_key)" drivers_record "$@"
}
