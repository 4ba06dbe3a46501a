# shellcheck shell=bash
# Real branch stacks, traced once and cached. tests/lib/trace.h describes the files.

# shellcheck source=scripts/lib/lua.sh
source "$(dirname "${BASH_SOURCE[0]}")/lua.sh"
# shellcheck source=scripts/lib/qemu.sh
source "$(dirname "${BASH_SOURCE[0]}")/qemu.sh"

trace_inputs() {
	local argument
	cat "$SPGO_ROOT"/tests/tools/trace_branches.c "/lib/$HOSTTYPE-linux-gnu"/lib[cm].so.6
	for argument; do
		if [[ -f $argument ]]; then cat "$argument"; else echo "$argument"; fi
	done
}

# trace_cached TRACER [OPTION...] -- COMMAND...
#
# Prints the path of a trace made by TRACER, a build of tests/tools/trace_branches.c. Paths must be
# absolute. Addresses only fit the files that were traced, so a change to the C library, or to any
# file among the arguments, makes a new trace.
trace_cached() {
	local tracer=$1 key entry
	shift

	key=$(trace_inputs "$@" | cache_key)
	entry=$(cached "trace-$key" "$tracer" --output trace "$@") &&
		echo "$entry/trace"
}

# trace_lua TRACER: prints the path of 2,000 stacks from tests/workloads/mix.lua, run by the
# interpreter that lua_build_clang names.
trace_lua() {
	local lua
	lua=$(lua_build_clang) &&
		trace_cached "$1" --stacks 2000 -- "$lua" "$SPGO_ROOT/tests/workloads/mix.lua" forever
}

# trace_qemu TRACER: likewise for the emulator that qemu_build_clang names, while it runs that Lua.
trace_qemu() {
	local lua qemu
	lua=$(lua_build_clang) && qemu=$(qemu_build_clang) &&
		trace_cached "$1" --stacks 2000 --burst 4 -- "$qemu" "$lua" \
			"$SPGO_ROOT/tests/workloads/mix.lua" forever
}
