# shellcheck shell=bash
# The command line and the main loop of the gain benchmarks. The caller sets the defaults below, and
# defines `estimate_seconds PROGRAM`, for one compiler.
# shellcheck disable=SC2153 # the caller's defaults

# shellcheck source=scripts/lib/bench.sh
source "$(dirname "${BASH_SOURCE[0]}")/../lib/bench.sh"
# shellcheck source=scripts/gains/timing.sh
source "$SPGO_ROOT/scripts/gains/timing.sh"

EDITION=${EDITION:-original} RUN=default PARALLEL=1 RESULTS=$BUILD/gains/$(basename "$0")
BENCH_TARGETS=(all "$TEST_TOOLS/make_counts" gains-programs)

study_usage() {
	sed -n '2,/^[^#]/s/^# \?//p' "$0"
	cat <<-END

		  --programs LIST    by the names in scripts/gains/programs (${PROGRAMS[*]})
		  --compilers LIST   gcc-N, clang-N and rustc (${COMPILERS[*]})
		  --builds LIST      to compare with the plain one (${BUILDS[*]}):
		                       control       the plain build, in other link orders
		                       ip, lookahead through spgo-bpf build, from a recording with that source
		                       lines         lookahead, as an exported profile of lines
		                       stale         lookahead, from a recording of the original edition
		                       stale-lines   lines, likewise
		                       raw           lookahead, exported with --no-correction
		                       samples-N     from about N samples of look-ahead
		                       exact         from callgrind's counts, which takes minutes
		                       instrumented  the compiler's own PGO
		                       instrumented-tuned  that, with our flags for code that did not run
		                       instrumented-edges  and without the values that GCC records too
		                       lto           link-time optimization, and no profile
		                       lookahead-lto both
		                       bolt          BOLT on top of lookahead, from a second recording
		  --edition NAME     of Lua and pugixml: original, inserted (with 200 more lines) or next (release)
		  --try FLAGS        one more build: lookahead, with these flags too; may be repeated
		  --jobs LIST        the sets to time: timing, tuning for experiments, QEMU's trained,
		                     or Redis's single and pipelined (${JOB_SETS[*]})
		  --orders N         link orders ($ORDERS)
		  --seconds N        how long each recording lasts, at least ($TRAINING_SECONDS)
		  --parallel N       how many programs are built and timed at once ($PARALLEL)
		  --run NAME         finished steps are kept under this name; a new one starts afresh ($RUN)
		  --results PATH     writes PATH.json, PATH.md and PATH.svg ($RESULTS)
	END
}

study_refuse() {
	echo "$0: $1. See --help." >&2
	exit 2
}

# study_list ARRAY PATTERN OPTION VALUE: splits at commas and spaces, and checks each word.
study_list() {
	local -n list=$1
	local word
	IFS=', ' read -ra list <<<"$4"
	((${#list[@]})) || study_refuse "$3 needs a value"
	for word in "${list[@]}"; do
		[[ $word =~ ^($2)$ ]] || study_refuse "$3 does not take ${word@Q}"
	done
}

# study_word VARIABLE PATTERN OPTION VALUE
study_word() {
	[[ $4 =~ ^($2)$ ]] || study_refuse "$3 does not take ${4@Q}"
	printf -v "$1" %s "$4"
}

study_options() {
	local number='[1-9][0-9]{0,5}' programs tries=()
	programs=$(basename -s .sh "$SPGO_ROOT"/scripts/gains/programs/*.sh | grep -vx common | paste -sd '|')
	while (($#)); do
		[[ $1 == --*=* ]] && set -- "${1%%=*}" "${1#*=}" "${@:2}"
		case $1 in
		-h | --help) study_usage && exit ;;
		--programs) study_list PROGRAMS "$programs" "$1" "${2-}" ;;
		--compilers) study_list COMPILERS '(gcc|clang)-[0-9]+|rustc' "$1" "${2-}" ;;
		--builds)
			study_list BUILDS \
				"plain|control|ip|lookahead|lines|stale(-lines)?|raw|samples-$number|exact|instrumented(-tuned|-edges)?|(lookahead-)?lto|bolt" "$1" "${2-}"
			;;
		--edition) study_word EDITION 'original|inserted|next' "$1" "${2-}" ;;
		--try) study_word "tries[${#tries[@]}]" '-.*' "$1" "${2-}" ;;
		--jobs) study_list JOB_SETS 'trained|tuning|timing|single|pipelined' "$1" "${2-}" ;;
		--orders) study_word ORDERS "$number" "$1" "${2-}" ;;
		--seconds) study_word TRAINING_SECONDS "$number" "$1" "${2-}" ;;
		--parallel) study_word PARALLEL "$number" "$1" "${2-}" ;;
		--run) study_word RUN '[[:alnum:]][[:alnum:]_.-]*' "$1" "${2-}" ;;
		--results) study_word RESULTS '.+' "$1" "${2-}" ;;
		*) study_refuse "there is no option ${1@Q}" ;;
		esac
		shift 2
	done
	mapfile -t BUILDS < <(printf '%s\n' plain "${BUILDS[@]}" "${tries[@]}" | awk '!seen[$0]++')
	RESULTS=$(realpath -m "$RESULTS")
}

load_program() {
	# shellcheck source=/dev/null
	source "$SPGO_ROOT/scripts/gains/programs/$1.sh"
}

# Prints "PROGRAM COMPILER" for each pair that applies.
study_pairs() {
	local program compiler
	for compiler in "${COMPILERS[@]}"; do
		for program in "${PROGRAMS[@]}"; do
			if (load_program "$program" && compiler_fits "$compiler"); then echo "$program $compiler"; fi
		done
	done | awk '!seen[$0]++'
}

# Compilers that were asked for must be there. Of the default ones, those that are not are left out.
study_check_compilers() {
	local compiler obstacle found=()
	for compiler in "${COMPILERS[@]}"; do
		obstacle=$(compiler_obstacle "$compiler")
		if [[ ! $obstacle ]]; then
			found+=("$compiler")
		elif [[ ${COMPILERS[*]} == "$1" ]]; then
			echo "Leaving out $compiler: $obstacle." >&2
		else
			study_refuse "$obstacle"
		fi
	done
	COMPILERS=("${found[@]}")
}

study_check_jobs() {
	local program set
	for program in "${PROGRAMS[@]}"; do
		[[ $EDITION == original || $(load_program "$program" && echo "${HAS_EDITIONS-}") ]] ||
			study_refuse "$program has only its original edition"
		for set in "${JOB_SETS[@]}"; do
			[[ $(load_program "$program" && jobs_in "$set") ]] || study_refuse "$program has no $set jobs"
		done
	done
}

study_packages() {
	local pair
	for pair; do
		(load_program "${pair% *}" && echo "${PACKAGES[*]-}" && compiler_packages "${pair#* }")
	done
}

study_say_duration() {
	local pair seconds=0
	for pair; do
		seconds=$((seconds + $(estimate_seconds "${pair% *}")))
	done
	echo "This takes about $((seconds / PARALLEL / 60 + 1)) minutes, and downloads Debian packages. If it is" \
		"interrupted, the same command resumes: finished steps are in $SPGO_TEST_CACHE/gains/$RUN." >&2
}

# study_check_stamp NAME WHAT <INPUTS: steps are named after their own inputs. A stamp stands for
# what many of them share.
study_check_stamp() {
	local file=$SPGO_TEST_CACHE/gains/$RUN/$1 stamp
	stamp=$(cache_key)
	mkdir -p "${file%/*}" && [[ -e $file ]] || echo "$stamp" >"$file"
	[[ $(<"$file") == "$stamp" ]] ||
		study_refuse "$2 has changed since the run '$RUN' began. Start another with --run NAME, or delete $file to keep its recordings and builds"
}

study_check_stamps() {
	local compiler
	study_check_stamp stamp "spgo-bpf or the harness" < <(cd "$SPGO_ROOT/scripts" &&
		find gains lib -type f ! -name '*.jq' -print0 | LC_ALL=C sort -z | xargs -0 cat "$SPGO_BPF")
	study_check_stamp stamp-machine "the machine" < <(bench_machine)
	for compiler in "${COMPILERS[@]}"; do
		# One that is not on PATH is in the cache, where nothing upgrades it.
		study_check_stamp "stamp-$compiler" "$compiler" < <("$compiler" --version 2>/dev/null)
	done
}

study_pair() (
	PROGRAM=$1 COMPILER=$2 ROWS=$3
	load_program "$PROGRAM" && time_program
)

# study_run PAIR...: leaves the rows of each in the current directory.
study_run() {
	local index running=0 status=0
	for ((index = 1; index <= $#; index++)); do
		((running++ < PARALLEL)) || wait -n || status=1
		# shellcheck disable=SC2086 # two words
		study_pair ${!index} "$PWD/rows-$(printf %03d "$index")" &
	done
	while [[ $(jobs -p) ]]; do wait -n || status=1; done
	return "$status"
}

study_write_results() {
	local gains=$SPGO_ROOT/scripts/gains
	mkdir -p "$(dirname "$RESULTS")"
	jq --slurp --from-file "$gains/summary.jq" rows-* |
		jq --arg machine "$(bench_machine)" --argjson orders "$ORDERS" '{$machine, $orders} + .' >"$RESULTS.json"
	jq --raw-output --from-file "$gains/chart.jq" "$RESULTS.json" >"$RESULTS.svg"
	echo "CPU time saved against the plain build, in percent, with 95% intervals:"
	jq --raw-output --from-file "$gains/table.jq" "$RESULTS.json" | tee "$RESULTS.md"
	echo "Wrote $RESULTS.json, .md and .svg."
}

study_main() {
	local pairs default_compilers=${COMPILERS[*]}
	study_options "$@"
	study_check_compilers "$default_compilers"
	study_check_jobs
	mapfile -t pairs < <(study_pairs)
	((${#pairs[@]})) || study_refuse "none of these compilers builds any of these programs"
	study_say_duration "${pairs[@]}"
	bench_require_root
	bench_prepare
	# shellcheck disable=SC2046 # one word for each package
	packages_install_named $(study_packages "${pairs[@]}")
	study_check_stamps
	study_run "${pairs[@]}" || { echo "$0: a step failed; see above. The same command resumes." >&2 && exit 1; }
	study_write_results
}
