# shellcheck shell=bash
# The SQLite shell, built from Debian's source package. tests/workloads/mix.sql keeps it busy.

# shellcheck source=scripts/lib/debian.sh
source "$(dirname "${BASH_SOURCE[0]}")/debian.sh"

sqlite_amalgamate() {
	local package
	package=$(debian_source sqlite3) && sh "$package/configure" --disable-tcl &&
		make sqlite3.c shell.c
}

# sqlite_compile OUTPUT COMPILER [FLAG...]: builds the shell, without caching it.
sqlite_compile() {
	local sources
	sources=$(cached sqlite-amalgamation sqlite_amalgamate) &&
		"${@:2}" -DSQLITE_THREADSAFE=0 "$sources"/{sqlite3,shell}.c -lm -ldl -o "$1"
}

# sqlite_build COMPILER [FLAG...]: prints the path of a cached shell.
sqlite_build() {
	cached_program sqlite3 sqlite_compile "$@"
}

# Prints the path of SQLite as clang builds it for profiling.
sqlite_build_clang() {
	sqlite_build clang-19 -O2 -g -fdebug-info-for-profiling
}
