# shellcheck shell=bash
# What the descriptions of the benchmark's programs share. Each sets LANGUAGE, TITLE and, if it
# needs any of Debian's, PACKAGES. It defines:
#
#   compile COMPILER FLAG...  compiles in the current directory, and writes there link.args: the link
#                             command without its output, one argument per line
#   jobs_in SET               prints the names of the jobs in training, tuning or timing
#   describe_job SET NAME     sets the array `arguments` to the program's arguments for that job
#
# A server also names its TIMER, in place of take_turns. A program that calls link_edition sets HAS_EDITIONS.

# shellcheck source=scripts/lib/debian.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../lib/debian.sh"

# Each file in workloads/PROGRAM/SET is a job, and the description that sources this names PROGRAM.
WORKLOADS=$SPGO_ROOT/scripts/gains/workloads/$(basename "${BASH_SOURCE[1]}" .sh)

jobs_in() {
	local file
	for file in "$WORKLOADS/$1"/*; do
		[[ -f $file ]] && basename "${file%.*}" || return
	done
}

insert_lines() {
	local package gains=$SPGO_ROOT/scripts/gains
	package=$(debian_source "$1") && cp -r "$package" source && cd source || return
	# shellcheck disable=SC2086 # a pattern
	LC_ALL=C awk -f "$gains/workloads/random.awk" -f "$gains/insert_lines.awk" $2
}

# link_edition PACKAGE PATTERN: makes ./source lead to the package in its $EDITION, so that all editions are compiled by
# one path, as those of a project are. Lines are inserted into the files of PATTERN.
link_edition() {
	local tree
	case $EDITION in
	original) tree=$(debian_source "$1") ;;
	inserted) tree=$(cached "source-$1-inserted" insert_lines "$@")/source ;;
	next) tree=$(debian_select trixie amd64 && debian_source "$1") ;;
	esac && ln -s "$tree" source
}

# compile_sources COMPILER FLAG... -- SOURCE...: compiles C or C++, and writes link.args.
compile_sources() {
	local command=() file object objects=()
	while [[ $1 != -- ]]; do
		command+=("$1")
		shift
	done
	for file in "${@:2}"; do
		# The directory tells apart sources of the same name.
		object=$(basename "${file%/*}")-$(basename "${file%.*}").o
		"${command[@]}" -c "$file" -o "$object" || return
		objects+=("$PWD/$object")
	done
	printf '%s\n' "${command[@]}" "${objects[@]}" -lm -ldl >link.args
}

# compile_natively COMPILER FLAG... -- SOURCE...: likewise, for a program that uses the machine's libraries.
compile_natively() {
	# shellcheck disable=SC2046 # one word for each flag
	compile_sources "$1" $(conda_native_flags "$1") "${@:2}"
}

# generated_input GENERATOR: prints the path of a file with the output of an awk program, which may
# call the functions in workloads/random.awk.
generated_input() {
	local library=$SPGO_ROOT/scripts/gains/workloads/random.awk key entry
	key=$(cat "$library" "$1" | cache_key) &&
		entry=$(cached "input-$key" write_input -f "$library" -f "$1") && echo "$entry/input"
}

write_input() {
	LC_ALL=C awk "$@" >input
}
