# shellcheck shell=bash
# Builds one program in each way that is compared. A program's file in programs/ supplies `compile`,
# `jobs_in` and `describe_job`, and compiler_describe has been called.
#
# Each step is an entry of the cache, named after all that goes into it. So an interrupted run
# resumes, and a changed profile or flag cannot meet an old build.
# shellcheck disable=SC2153,SC2154 # the variables of the study, compiler_describe and describe_job

# shellcheck source=scripts/gains/compilers.sh
source "$(dirname "${BASH_SOURCE[0]}")/compilers.sh"

# A fixed rate, since the budget would give fewer samples on a busy machine.
FREQUENCY=1000

# As in docs/guides/bolt.md.
BOLT_FLAGS=(--reorder-blocks=ext-tsp --reorder-functions=cdsort --split-functions --split-all-cold)

# step NAME FUNCTION [ARGUMENT...] <INPUTS: like `cached`, below the directory of this run.
step() {
	local entry
	mkdir -p "$SPGO_TEST_CACHE/gains/$RUN"
	entry=gains/$RUN/$PROGRAM-$COMPILER-$1-$({ cat && echo "$EDITION" && printf '%s\n' "${@:2}"; } | cache_key)
	[[ -e $SPGO_TEST_CACHE/$entry.done ]] || echo "$(date +%T) $TITLE, $COMPILER: $1" >&2
	cached "$entry" "${@:2}" </dev/null
}

# build NAME FLAG... <INPUTS: prints the directory of the objects.
build() {
	step "build-$1" compile "$driver" "${@:2}"
}

# In the section that GNU ld puts first. R keeps it from --gc-sections.
write_padding() {
	printf '%s\n' '.section .text.unlikely,"axR"' ".fill $1,1,0xcc" '.section .note.GNU-stack,"",@progbits' |
		as -o "$2"
}

# link_shuffled ORDER OUTPUT [FLAG...]: links ./link.args with its objects in a seeded order, behind
# up to 4 KB of padding, which alone moves a program of one object. Any four orders in a row
# meet each place in a cache line, which is most of a layout's luck.
link_shuffled() {
	local word words=() objects=() next=0 padding=$2.padding.o
	# With LTO the link optimizes, and so needs the profile too.
	if [[ -e build.options ]] && grep -q ^-flto link.args; then eval "words=(${SPGO_BPF@Q} build $(<build.options) --)"; fi
	RANDOM=$1
	write_padding $((RANDOM % 64 * 64 + $1 % 4 * 16)) "$padding" || return
	mapfile -t objects < <(grep '\.o$' link.args | awk "BEGIN { srand($1) } { print rand() \"\t\" \$0 }" |
		sort | cut -f 2-)
	while read -r word; do
		[[ $word == *.o ]] && ((next == 0)) && words+=("$padding")
		[[ $word == *.o ]] && word=${objects[next++]}
		words+=("$word")
	done <link.args
	"${words[@]}" -w -Wl,--strip-debug "${@:3}" -o "$2" && rm "$padding"
}

# link_whole OUTPUT: with debug info for spgo-bpf, and relocations for BOLT.
link_whole() {
	local words
	mapfile -t words <link.args && "${words[@]}" -w -Wl,--emit-relocs -o "$1"
}

# linked OBJECTS [ORDER]: prints the path of the program. Without ORDER, it is the one to record.
linked() (
	local program=$1/program${2:+-$2}
	if [[ ! -e $program ]]; then
		cd "$1" || exit
		if [[ ${2-} ]]; then link_shuffled "$2" "$program.new"; else link_whole "$program.new"; fi >&2 &&
			mv "$program.new" "$program" || exit
	fi
	echo "$program"
)

# Prints the files among a job's `arguments`, so that an edit to one makes new steps.
job_inputs() {
	local argument
	for argument in "${arguments[@]}"; do
		if [[ $argument == "$SPGO_ROOT"/scripts/* && -f $argument ]]; then cat "$argument"; fi
	done
}

# job_command COMMAND...: prints the shell command that runs it on the described job.
job_command() {
	# The name of a step must not depend on where this tree is.
	[[ ! ${TIMER-} ]] || { echo "\"\$BUILD/scripts/gains/$TIMER\" 0 ${*@Q} -- ${arguments[*]@Q}" && return; }
	echo "${*@Q} ${arguments[*]@Q}"
}

# training_script COMMAND...: prints a script that runs COMMAND on each training job.
training_script() {
	local name
	for name in $(jobs_in training); do
		describe_job training "$name" || return
		echo "$(job_command "$@") </dev/null >/dev/null || exit # $(job_inputs | cache_key)"
	done
}

# record_training BINARY OPTION...: records whole rounds of the training jobs into ./out.
record_training() {
	local round
	[[ $* == *--frequency* ]] || set -- "$@" --frequency "$FREQUENCY"
	# shellcheck disable=SC2016 # for the other shell
	round=$(training_script "$1") &&
		"$SPGO_BPF" record --output out "${@:2}" -- bash -c '
			end=$((${EPOCHREALTIME/[.,]} + $1 * 1000000))
			while eval "$2" && ((${EPOCHREALTIME/[.,]} < end)); do :; done' - "$TRAINING_SECONDS" "$round"
}

# recorded BINARY SOURCE [SAMPLES]: prints the output directory of a recording.
recorded() {
	local entry
	entry=$(training_script "$TRAINING_SECONDS" | cat - "$1" |
		step "record-$2" record_training "$1" --source "$2" ${3:+--frequency $(($3 / TRAINING_SECONDS))}) &&
		echo "$entry/out"
}

# Callgrind's output, as the edges that make_counts reads: each instruction is a run, and each call
# a branch. The line after "calls=" has the call's address, and the cost of all that it called.
edges_from_callgrind() {
	awk -v own="$1" '
		/^ob=/ { inside = substr($0, 4) == own; callee_inside = inside }
		/^cob=/ { callee_inside = substr($0, 5) == own }
		/^calls=/ {
			calls = substr($1, 7); target = $2; getline
			if (callee_inside) print (inside ? $1 : "outside"), target, "none", calls
			callee_inside = inside; next
		}
		inside && /^0x/ { print "none", $1, $1, $2 }' "${@:2}"
}

count_training_exactly() {
	# This valgrind cannot read clang's DWARF 5.
	objcopy --strip-debug "$1" stripped &&
		training_script valgrind --quiet --tool=callgrind --dump-instr=yes --dump-line=no \
			--compress-pos=no --compress-strings=no --skip-plt=no ./stripped | bash &&
		edges_from_callgrind "$PWD/stripped" callgrind.out.* | "$TEST_TOOLS/make_counts" "$1" out &&
		rm stripped callgrind.out.*
}

# counted_exactly BINARY: prints an output directory with callgrind's counts.
counted_exactly() {
	local entry
	entry=$(training_script | cat - "$1" | step count-exactly count_training_exactly "$1") && echo "$entry/out"
}

# exported BINARY COUNTS [OPTION...]: prints the path of a profile, which is named by its content.
exported() {
	local new=$2.exported.$BASHPID profile
	if ! "$SPGO_BPF" export "$2" --binary "$1" --no-manifest -o "$new" "${@:3}" 2>"$2.export.log"; then
		cat "$2.export.log" >&2
		return 1
	fi
	profile=$2/../profile-$(cache_key <"$new") && mv "$new" "$profile" && realpath "$profile"
}

# compile_wrapped OPTIONS COMPILER FLAG...: OPTIONS are for `spgo-bpf build`, quoted for a shell.
compile_wrapped() {
	local options
	eval "options=($1)" && echo "$1" >build.options || return
	export PROGRAM EDITION
	# shellcheck disable=SC2016 # for the other shell
	"$SPGO_BPF" build "${options[@]}" -- bash -c \
		'source "$SPGO_ROOT/scripts/gains/study.sh" && load_program "$PROGRAM" && compile "$@"' gains "${@:2}"
}

# build_with_profile NAME PROFILE: an exported file.
build_with_profile() {
	step "build-$1" compile_wrapped "--profile ${2@Q}" "$driver" "$optimization" </dev/null
}

# build_sampled NAME BINARY COUNTS [FLAG...]: as a user would.
build_sampled() {
	step "build-$1" compile_wrapped "--profile ${3@Q} --binary ${2@Q}" "$driver" "$optimization" "${@:4}" </dev/null
}

# relink OBJECTS FLAG...: the same objects, with more flags for their link.
relink() {
	find "$1" -mindepth 1 -maxdepth 1 ! -name 'program*' ! -name link.args -exec ln -s -t . {} + &&
		{ cat "$1/link.args" && printf '%s\n' "${@:2}"; } >link.args
}

# recordable [FLAG...]: prints the path of the program with the flags for recording. That is often the plain one.
recordable() {
	local flag flags objects name=plain more=()
	flags=$("$SPGO_BPF" flags --quiet "$driver") || return
	for flag in $flags; do
		[[ " ${plain_flags[*]} " == *" $flag "* || $flag == -C@(link-arg|strip)=* ]] || { more+=("$flag") && name=recordable; }
	done
	(($# == 0)) || name=recordable
	objects=$(build "$name" "${plain_flags[@]}" "${more[@]}" "$@" </dev/null) && linked "$objects"
}

# These builds are never recorded, and debug info does not change their code.
train_instrumented() {
	local program
	compile "$driver" "$optimization" "$(compiler_instrument_flag "$PWD/raw")" && program=$(linked "$PWD") &&
		training_script "$program" | bash
}

# compile_with_counters INSTRUMENTED FLAG...
compile_with_counters() {
	local use
	use=$(compiler_take_counters "$1" "$1/raw") && compile "$driver" "$optimization" "$use" "${@:2}"
}

# build_instrumented NAME [FLAG...]
build_instrumented() {
	local trained
	trained=$(training_script "$driver" | step train-instrumented train_instrumented) &&
		step "build-$1" compile_with_counters "$trained" "${@:2}" </dev/null
}

# BOLT's own file names places by symbol, so one recording serves each order of the same objects.
aggregate_for_bolt() {
	local profile
	profile=$(exported "$1" "$2" --format bolt) &&
		llvm-bolt-19 "$1" --aggregate-only --pa -p "$profile" -o fdata && ln -s "${1%/*}" objects
}

# build_bolted OBJECTS: records their program a second time. Prints a directory for `bolted`.
build_bolted() {
	local program counts
	program=$(linked "$1") && counts=$(recorded "$program" lookahead) &&
		step bolt aggregate_for_bolt "$program" "$counts" <<<"${BOLT_FLAGS[*]}"
}

# run_bolt LOG ARGUMENT...: BOLT fails on a function with a computed goto in a PIE, and names it. So
# that is skipped, as a user would.
run_bolt() {
	local name skipped=()
	until llvm-bolt-19 "${@:2}" "${BOLT_FLAGS[@]}" "${skipped[@]}" &>"$1"; do
		name=$(sed -n 's/.* in function \(.*\)\. Consider adding this function to --skip-funcs.*/\1/p' "$1")
		if [[ ! $name || " ${skipped[*]} " == *"=$name "* ]]; then
			tail "$1" >&2
			return 1
		fi
		skipped+=("--skip-funcs=$name")
	done
}

# bolted DIRECTORY ORDER: prints the path of the rewritten program.
bolted() (
	local program=$1/program-$2
	if [[ ! -e $program ]]; then
		cd "$1/objects" && link_shuffled "$2" "$program.linked" -Wl,--emit-relocs >&2 || exit
		run_bolt "$program.log" "$program.linked" --data "$1/fdata" -o "$program.new" &&
			mv "$program.new" "$program" && rm "$program.linked" || exit
	fi
	echo "$program"
)
