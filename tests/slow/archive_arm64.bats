#!/usr/bin/env bats
# The program of the archive for AArch64, with look-ahead, in arm64 guests.

load ../lib/common
load ../lib/profiles

setup_file() {
	make --silent --directory "$SPGO_ROOT" BUILD="$BUILD" MACHINES=aarch64 archives
	tar -xf "$BUILD"/packages/spgo-bpf-*-aarch64.tar.gz --strip-components 1 --directory "$BATS_FILE_TMPDIR"
	export ARCHIVED=$BATS_FILE_TMPDIR/bin/spgo-bpf
}

setup() {
	cd "$BATS_TEST_TMPDIR" || return
}

# Emulation makes walks some fifty times slower, so they get more time.
@test "it records Lua, and clang applies the profile" {
	local clang=(clang-19 --target=aarch64-linux-gnu -O2 -g -fdebug-info-for-profiling)

	"$SPGO_ROOT/tests/guest/run" --timeout 1800 --share "$PWD" 6.1-arm64 \
		"$ARCHIVED" -o out -F 50 --walk-time 10000 -- "$(lua_build "${clang[@]}")" "$WORKLOADS/mix.lua" 60
	jq --compact-output .walks out/status.json
	jq --exit-status '.source == "lookahead" and .walks.mean_depth > 16' out/status.json

	compile_lua_file lvm.c "${clang[@]}" -fprofile-sample-use=out/lua.prof -Rpass-analysis=sample-profile \
		-S -emit-llvm -o lvm.ll 2>remarks
	(($(grep -cE 'Applied [1-9][0-9]* samples from profile' remarks) > 50))
	sed -n '/^define .*@luaV_execute(/,/^}/p' lvm.ll | grep -E '^ +br i1 .*!prof ' >/dev/null
}

@test "it passes the soak" {
	SOAKED=$ARCHIVED "$SPGO_ROOT/tests/guest/soak" 6.12-arm64-16k 60
}
