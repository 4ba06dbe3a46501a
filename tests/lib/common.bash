# shellcheck shell=bash
# For every bats file: `load ../lib/common`. It also brings in scripts/lib: lua_build, trace_lua,
# debian_source and `cached`.

bats_require_minimum_version 1.5.0

# A command that fails must fail its test, wherever it is in a pipeline. So never end a pipeline with a
# reader that stops early, such as `head` or `grep -q`: the writer would die of SIGPIPE now and then.
set -o pipefail

# shellcheck source=scripts/lib/trace.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../scripts/lib/trace.sh"

BUILD=$(cd "$SPGO_ROOT" && realpath -m "${BUILD:-build}")
export BUILD
export SPGO_BPF=$BUILD/spgo-bpf
export TEST_TOOLS=$BUILD/tests/tools
export WORKLOADS=$SPGO_ROOT/tests/workloads
export SHARED=$SPGO_ROOT/../shared
# What spgo-bpf should recommend for clang 19's optimized build.
export CLANG_TUNING='-fsample-profile-use-profi -mllvm -pgso=false -mllvm -inline-cold-callsite-threshold=225'

link_gcc_12() {
	ln -s /usr/bin/gcc-12 gcc && ln -s gcc cc && ln -s /usr/bin/g++-12 g++ && ln -s g++ c++
}

# Many tests know what GCC 12 makes of a profile, so they get it where another release is the default. tests/slow
# tries the others.
if [[ -x /usr/bin/g++-12 && $(gcc -dumpversion) != 12 ]]; then
	PATH=$(cached gcc-12-as-default link_gcc_12):$PATH
fi

require_root() {
	((EUID == 0)) || skip "needs root"
}

# tests/run-emulated sets EMULATED to the architecture of the program.
require_native() {
	[[ -z ${EMULATED-} ]] || skip "needs what the emulator lacks: BPF, ptrace, subreapers, or limits of its own"
}

# Asks the kernel rather than the product, so that a broken product fails instead of skipping.
require_bpf() {
	require_root
	require_native
	PATH=$PATH:/usr/sbin bpftool prog show &>/dev/null || skip "this kernel or container denies BPF"
}

# require_shared PATH: a file or directory under $SHARED, which is not part of the repository.
require_shared() {
	[[ -e $SHARED/$1 ]] || skip "needs ../shared/$1"
}

# require_command NAME
require_command() {
	command -v "$1" >/dev/null || skip "needs $1"
}

# shellcheck source=tests/lib/wait.bash
source "$SPGO_ROOT/tests/lib/wait.bash"

# fail MESSAGE
fail() {
	printf '%s\n' "$1" >&2
	return 1
}

# assert_equal ACTUAL EXPECTED
assert_equal() {
	[[ $1 == "$2" ]] && return
	printf 'expected: %s\n  actual: %s\n' "$2" "$1" >&2
	return 1
}

# assert_contains TEXT PART
assert_contains() {
	[[ $1 == *"$2"* ]] && return
	printf 'expected to find: %s\nin: %s\n' "$2" "$1" >&2
	return 1
}

# assert_same_lines EXPECTED-FILE ACTUAL-FILE
assert_same_lines() {
	cmp --silent "$1" "$2" && return
	diff "$1" "$2" | sed -n 1,20p >&2
	return 1
}

# commands_under HEADING PAGE: the `sh` blocks of that section of the manual.
commands_under() {
	awk -v wanted="$1" '
		/^```/ { fence = fence ? "" : $0; next }
		!fence && sub(/^#+ /, "") { heading = $0 }
		fence == "```sh" && heading == wanted
	' "$SPGO_ROOT/$2"
}

is_sanitized() {
	nm "$SPGO_BPF" | grep " __asan_init$" >/dev/null
}
