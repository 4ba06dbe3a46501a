# shellcheck shell=bash
# Lua 5.4, built from Debian's source package: a real program to profile.

# shellcheck source=scripts/lib/debian.sh
source "$(dirname "${BASH_SOURCE[0]}")/debian.sh"

# Debian's rules would generate this header, which its patched luaconf.h includes.
lua_write_multiarch_header() {
	echo '#define DEB_HOST_MULTIARCH "x86_64-linux-gnu"' >lua5.4-deb-multiarch.h
}

# Sets the arrays lua_sources and lua_flags to what the interpreter is compiled from, and with.
lua_find_sources() {
	local package include file

	package=$(debian_source lua5.4) &&
		include=$(cached lua-include lua_write_multiarch_header) || return
	lua_flags=(-DLUA_USE_LINUX -I"$include")
	lua_sources=()
	for file in "$package"/src/*.c; do
		[[ $file == */luac.c ]] || lua_sources+=("$file")
	done
}

# lua_compile OUTPUT COMPILER [FLAG...]: builds the interpreter, without caching it.
lua_compile() {
	lua_find_sources && "${@:2}" "${lua_flags[@]}" "${lua_sources[@]}" -lm -ldl -o "$1"
}

# lua_build COMPILER [FLAG...]: prints the path of a cached interpreter.
lua_build() {
	cached_program lua lua_compile "$@"
}

# Prints the path of Lua as clang builds it for profiling.
lua_build_clang() {
	lua_build clang-19 -O2 -g -fdebug-info-for-profiling
}
