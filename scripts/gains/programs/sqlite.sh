# shellcheck shell=bash disable=SC2034 # the harness reads the variables
# SQLite's shell. A job is a script, or an awk program that prints one, run on a database in memory.

# shellcheck source=scripts/gains/programs/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"
# shellcheck source=scripts/lib/sqlite.sh
source "$SPGO_ROOT/scripts/lib/sqlite.sh"

LANGUAGE=c
PACKAGES=(tcl)
TITLE="SQLite 3.40"

compile() {
	local sources
	sources=$(cached sqlite-amalgamation sqlite_amalgamate) &&
		compile_sources "$@" -DSQLITE_THREADSAFE=0 -- "$sources"/{sqlite3,shell}.c
}

describe_job() {
	local script=$WORKLOADS/$1/$2.sql
	[[ -e $script ]] || script=$(generated_input "${script%.sql}.awk") || return
	# -init keeps the user's ~/.sqliterc out. Large sorts would otherwise go to temporary files.
	arguments=(-batch -bail -init /dev/null :memory: 'PRAGMA temp_store = MEMORY' ".read \"$script\"")
}
