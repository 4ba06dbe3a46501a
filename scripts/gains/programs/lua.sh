# shellcheck shell=bash disable=SC2034 # the harness reads the variables
# Lua's interpreter. A job is a script.

# shellcheck source=scripts/gains/programs/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"
# shellcheck source=scripts/lib/lua.sh
source "$SPGO_ROOT/scripts/lib/lua.sh"

LANGUAGE=c
TITLE="Lua 5.4"
HAS_EDITIONS=yes

compile() {
	# Lua would seed its hashes from the time and addresses, and so do other work in each run.
	lua_find_sources && link_edition lua5.4 'src/l*.c' && compile_sources "$@" "${lua_flags[@]}" \
		'-Dluai_makeseed(L)=0' '-Dl_randomizePivot()=0' -- "${lua_sources[@]/#*\//source/src/}"
}

describe_job() {
	arguments=("$WORKLOADS/$1/$2.lua")
}
