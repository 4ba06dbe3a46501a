# shellcheck shell=bash
# For the benchmarks: builds everything, and enters a scratch directory that is removed at exit.

# shellcheck source=scripts/lib/trace.sh
source "$(dirname "${BASH_SOURCE[0]}")/trace.sh"
# shellcheck source=scripts/lib/packages.sh
source "$SPGO_ROOT/scripts/lib/packages.sh"

BUILD=$(cd "$SPGO_ROOT" && realpath -m "${BUILD:-build}")
export BUILD SPGO_BPF=$BUILD/spgo-bpf TEST_TOOLS=$BUILD/tests/tools WORKLOADS=$SPGO_ROOT/tests/workloads

# bench_prepare [PACKAGE-LIST...]
# shellcheck disable=SC2120
bench_prepare() {
	packages_install build test "$@"
	make --silent --directory "$SPGO_ROOT" --jobs "$(nproc)" "${BENCH_TARGETS[@]:-test-programs}" >&2
	SCRATCH=$(mktemp -d)
	trap 'jobs -p | xargs -r kill 2>/dev/null; rm -rf "$SCRATCH"' EXIT
	cd "$SCRATCH" || exit
	bench_machine
}

bench_machine() {
	echo "$(sed -n '/^model name/{s/.*: //p;q}' /proc/cpuinfo), $(nproc --all) CPUs, Linux $(uname -r)"
}

bench_fail() {
	echo "$0: $1" >&2
	exit 2
}

bench_require_root() {
	((EUID == 0)) && unset SUDO_UID SUDO_GID && return
	echo "$0 loads BPF programs. Run it with sudo." >&2
	exit 1
}

# Prints the path of 10,000 stacks, from 1,000 moments of Lua's run.
bench_lua_trace() {
	trace_cached "$TEST_TOOLS/trace_branches" --stacks 10000 --burst 10 -- \
		"$(lua_build_clang)" "$WORKLOADS/mix.lua" forever
}
