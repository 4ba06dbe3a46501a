# shellcheck shell=bash
# Keeps what is slow to fetch or build. Entries never expire: delete the cache to refresh them.

SPGO_ROOT=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
SPGO_TEST_CACHE=$(realpath -m "${SPGO_TEST_CACHE:-$SPGO_ROOT/build/cache}")
export SPGO_ROOT SPGO_TEST_CACHE

# cached NAME FUNCTION [ARGUMENT...]
#
# Prints the directory of the entry NAME. The first caller runs FUNCTION in it, while others wait.
# Entries are made in place, since debug info and traces hold absolute paths. Callers use command
# substitution, where `set -e` does not apply, so FUNCTION must return its failures itself.
cached() (
	local entry=$SPGO_TEST_CACHE/$1
	shift
	if [[ ! -e $entry.done ]]; then
		mkdir -p "$SPGO_TEST_CACHE" && exec 9>"$entry.lock" && flock 9 || exit
	fi
	if [[ ! -e $entry.done ]]; then
		rm -rf "$entry" && mkdir "$entry" && cd "$entry" || exit
		if ! ("$@") >"$entry.log" 2>&1 9>&-; then
			tail -n 30 "$entry.log" >&2
			echo "could not prepare $entry; the whole log is $entry.log" >&2
			exit 1
		fi
		touch "$entry.done"
	fi
	echo "$entry"
)

# cached_program NAME COMPILE COMPILER [FLAG...]
#
# Prints the path of the program that `COMPILE NAME COMPILER FLAG...` builds. The cache does not
# notice when a file that a flag names changes, so call COMPILE itself to apply a profile.
cached_program() {
	local entry
	entry=$(cached "$1-$(printf '%s\n' "${@:3}" | cache_key)" "$2" "$1" "${@:3}") &&
		echo "$entry/$1"
}

# Prints a short hash of standard input, for the name of an entry.
cache_key() {
	sha256sum | cut -c 1-12
}
