#!/usr/bin/env bats
# Wherever the debug info is, and however it was linked, the profile is the same.
# shellcheck disable=SC2086,SC2154 # CLANG_PROFILING is a list of flags; `run` sets stderr

load ../lib/common
load ../lib/profiles
load ../lib/debug_files

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	build_shapes app g++ -O2 -g
	gcc -O2 -g "$WORKLOADS/biased.c" -o other
	objcopy --only-keep-debug other other.debug
	random_edges app 100 >edges
}

setup() {
	unset DEBUGINFOD_URLS
	cd "$BATS_TEST_TMPDIR" || return
	cp "$BATS_FILE_TMPDIR"/{app,other.debug} .
	store_counts app out <"$BATS_FILE_TMPDIR/edges"
	"$SPGO_BPF" export out >expected
}

# is_found [OPTION...]: the whole profile, without a warning.
is_found() {
	"$SPGO_BPF" export out "$@" 2>messages >actual || fail "$(<messages)"
	assert_equal "$(<messages)" ""
	cmp actual expected
}

# is_refused PART [OPTION...]
is_refused() {
	run -1 "$SPGO_BPF" export out -o profile "${@:2}"
	assert_contains "$output" "$1"
}

@test "--debug-file is checked by build id" {
	split_off app symbols
	is_refused "--debug-file or --debug-dir"
	is_found --debug-file symbols
	is_refused "other.debug has another build id" --debug-file other.debug
	run -0 "$SPGO_BPF" export out -o profile --debug-file other.debug --debug-file symbols
	assert_contains "$output" "other.debug is not used"
	run -1 "$SPGO_BPF" export out --debug-file symbols -o symbols
	assert_contains "$output" "one of the inputs"
	run -2 "$SPGO_BPF" export out -o profile --debug-file .
	assert_contains "$output" "use --debug-dir"
}

@test "--debug-dir takes a build-id tree, or the root of an unpacked package" {
	split_off app "root/usr/lib/debug/$(by_build_id app)"
	is_found --debug-dir root/usr/lib/debug
	is_found --debug-dir . --debug-dir root/
	cp other.debug "root/usr/lib/debug/$(by_build_id app)"
	is_refused "has another build id" --debug-dir root
}

@test "a debuglink leads beside the program, into .debug and into a debug directory" {
	split_off app app.debug
	objcopy --add-gnu-debuglink=app.debug app
	is_found
	mkdir -p .debug flat "tree$PWD" elsewhere
	ln -s ../app elsewhere/link
	is_found --binary elsewhere/link
	mv app.debug .debug
	cp other.debug app.debug
	is_found
	mv .debug/app.debug flat
	is_found --debug-dir flat
	mv flat/app.debug "tree$PWD"
	is_found --debug-dir tree
	rm app.debug && mkfifo app.debug
	is_refused "its debug file app.debug (build id $(build_id app)) was not found"
}

@test "without a build id, the debuglink's CRC decides" {
	gcc -O2 -g -Wl,--build-id=none "$WORKLOADS/biased.c" -o app
	entry=$(address_of app decide)
	rm -r out && echo "outside $entry $entry 7" | store_counts app out
	"$SPGO_BPF" export out >expected
	split_off app app.debug
	is_refused "neither a build id nor a debuglink" --debug-file app.debug
	objcopy --add-gnu-debuglink=app.debug app
	is_found
	echo >>app.debug
	is_refused "app.debug has another CRC"
}

@test "a dwz file is found by its link or in a debug directory, checked, and named if missing" {
	share_with_dwz app root/usr/lib/debug/.dwz/shared.debug /usr/lib/debug/.dwz/shared.debug
	split_off app "root/usr/lib/debug/$(by_build_id app)"
	is_found --debug-dir root
	mv root/usr/lib/debug/.dwz/shared.debug moved
	is_refused "needs the dwz file /usr/lib/debug/.dwz/shared.debug" --debug-dir root
	is_found --debug-dir root --debug-file moved

	for option in '' --dwarf-5; do
		cp "$BATS_FILE_TMPDIR/app" .
		share_with_dwz app shared/common shared/common $option
		is_found
		cp other.debug shared/common
		is_refused "shared/common has another build id"
	done
}

# Serves the directory `served`. It listens on every address, so it gets a network of its own.
export_from_debuginfod() {
	local id
	id=$(build_id served/app)
	busybox ip link set lo up
	debuginfod --port 8002 --database :memory: --concurrency 1 --scan-file-dir served &>server.log &
	# shellcheck disable=SC2064 # the pid is known now
	trap "kill -KILL $!" EXIT
	export DEBUGINFOD_URLS=http://127.0.0.1:8002 no_proxy=127.0.0.1
	wait_until is_served executable "$id"
	wait_until is_served debuginfo "$id"
	wait_until is_served debuginfo "$(build_id served/common)"
	DEBUGINFOD_URLS='' "$SPGO_BPF" export out &>without-urls || (($? == 1))
	"$SPGO_BPF" export out >actual
}

is_served() {
	DEBUGINFOD_CACHE_PATH=$(mktemp -d -p .) debuginfod-find "$@" &>/dev/null
}

@test "debuginfod supplies the program, its debug file and the dwz file, only if it is named" {
	unshare --net --map-root-user true || skip "needs a network namespace"
	share_with_dwz app served/common /nowhere/common
	split_off app served/app.debug
	mv app served
	export -f export_from_debuginfod is_served build_id wait_until
	DEBUGINFOD_CACHE_PATH=$PWD/cache unshare --net --map-root-user bash -ec export_from_debuginfod 3>&-
	assert_contains "$(<without-urls)" "there is no copy"
	cmp actual expected
}

unpack_debian_lua() {
	debian_update && debian_unpack lua5.4 liblua5.4-0-dbg
}

@test "Debian's stripped Lua, with its debug package unpacked or in place" {
	root=$(cached debian-lua-dbg unpack_debian_lua)
	lua=$root/usr/bin/lua5.4
	readelf -S "$root/usr/lib/debug/$(by_build_id "$lua")" 2>/dev/null | grep gnu_debugalt
	rm -r out && random_edges "$lua" 100 | store_counts "$lua" out
	"$SPGO_BPF" export out --debug-dir "$root" --format llvm-text >expected 2>messages
	assert_equal "$(<messages)" ""
	grep -qE '^luaV_execute:[1-9]' expected
	grep -qE '^ +[0-9.]+: index2value:[1-9]' expected

	unshare --mount --map-root-user true || skip "needs a mount namespace"
	# shellcheck disable=SC2016 # for the inner shell
	unshare --mount --map-root-user sh -c 'mount --bind "$1/usr/lib/debug" /usr/lib/debug &&
		"$SPGO_BPF" export out --format llvm-text' - "$root" | cmp - expected
}

@test "the C library, with its debug package installed, needs no flag" {
	libc=$(realpath /lib/x86_64-linux-gnu/libc.so.6)
	entry=$(nm "/usr/lib/debug/$(by_build_id "$libc")" | awk '$3 == "_int_malloc" { print $1 }')
	rm -r out && echo "outside $entry $entry 7" | store_counts "$libc" out
	"$SPGO_BPF" export out --format llvm-text >profile
	grep -qE '^_int_malloc:[0-9]+:7$' profile
	grep -qE '^ +[0-9.]+: checked_request2size:' profile
}

# every_instruction ELF: as edges, each with a count of 1.
every_instruction() {
	objdump -d --no-show-raw-insn "$1" | sed -nE 's/^ *([0-9a-f]+):\t.*/none \1 \1 1/p'
}

# full_profile ELF: the text profile of a run through all code.
full_profile() {
	rm -rf full && every_instruction "$1" | store_counts "$1" full &&
		"$SPGO_BPF" export full --format llvm-text
}

@test "GNU ld, gold, lld and mold give the same profile" {
	clang++-19 -O2 $CLANG_PROFILING -ffunction-sections -c "$WORKLOADS/shapes.cc" -o first.o
	clang++-19 -O2 $CLANG_PROFILING -ffunction-sections -c -DSECOND_UNIT "$WORKLOADS/shapes.cc" -o second.o
	for linker in bfd gold lld mold; do
		clang++-19 -fuse-ld=$linker -Wl,--gc-sections first.o second.o -o $linker
		full_profile $linker >$linker.txt
		diff -u bfd.txt $linker.txt
	done
	grep -q '^_Z9constructl:' bfd.txt
}

@test "a function that others were folded into keeps its own lines" {
	{
		echo 'volatile int sink;'
		for name in first second third; do
			printf '__attribute__((noinline)) void %s(int x)\n{\n\tsink = x;\n\tsink *= 3;\n}\n\n' $name
		done
		echo 'int main(int argc, char **argv) { first(argc); second(argc); third(argc); }'
	} >twins.c
	clang-19 -O2 $CLANG_PROFILING -ffunction-sections -c twins.c
	clang-19 twins.o -o unfolded
	lines_of_twins() { awk '/^[^ ]/ { inside = /^(first|second|third):/ && !seen++; next } inside'; }
	full_profile unfolded | sed '/^second/,$d' | lines_of_twins >expected
	grep -q '^ 3: 1$' expected
	for linker in gold lld mold; do
		clang-19 -fuse-ld=$linker -Wl,--icf=all twins.o -o folded
		assert_equal "$(address_of folded first)" "$(address_of folded third)"
		full_profile folded | lines_of_twins | diff -u expected -
	done
}

@test "GCC's LTO, and its cold parts, count for their functions" {
	cat >cold.c <<-END
		#include <stdlib.h>
		volatile int sink;
		__attribute__((noinline)) void check(int x)
		{
			if (x > 9) {
				sink = 1;
				abort();
			}
			sink = 2;
		}
	END
	gcc -O2 -g -flto "$WORKLOADS/biased.c" cold.c -Wl,--export-dynamic -o lto
	cold=$(address_of lto check.cold)
	echo "none $cold $cold 7" | store_counts lto cold
	run -0 "$SPGO_BPF" export cold --format llvm-text
	[[ ${lines[0]} == check:* ]]
	[[ $output =~ $'\n'\ [1-4]:\ 7 ]]

	traced_edges lto | store_counts lto lto-out
	"$SPGO_BPF" export lto-out -o lto.afdo
	gcc -O2 -g -fauto-profile=lto.afdo -fdump-tree-optimized=dump -c "$WORKLOADS/biased.c"
	assert_between "$(gcc_odds dump decide)" 88 92
	assert_between "$(gcc_odds dump decide_inlined)" 78 82
}

@test "a .dwp file is read, or the message names the libdw that would" {
	clang-19 -O2 -g -fdebug-info-for-profiling -gsplit-dwarf -c "$WORKLOADS/biased.c"
	clang-19 biased.o -o app
	rm -r out && random_edges app 100 | store_counts app out
	"$SPGO_BPF" export out >expected
	llvm-dwp-19 -e app -o app.dwp && rm biased.dwo
	if pkg-config --atleast-version 0.191 libdw; then
		is_found
	else
		is_refused "app.dwp instead takes elfutils 0.191"
	fi
}

@test "a pipe in place of a .dwo or .dwp file is not opened" {
	clang-19 -O2 -g -fdebug-info-for-profiling -gsplit-dwarf -c "$WORKLOADS/biased.c"
	clang-19 biased.o -o app
	rm -r out && random_edges app 100 | store_counts app out
	rm biased.dwo && mkfifo biased.dwo
	run -1 timeout 60 "$SPGO_BPF" export out -o app.prof
	assert_contains "$output" ".dwo files are missing"
	mkfifo app.dwp
	run -1 timeout 60 "$SPGO_BPF" export out -o app.prof
	assert_contains "$output" "app.dwp is not a regular file"
}

@test "any number of threads gives the same bytes" {
	lua=$(lua_build_clang)
	objcopy --compress-debug-sections=zlib-gnu "$lua" lua
	random_edges lua 30 | store_counts lua lua-out
	"$SPGO_BPF" export lua-out --symbol-list --threads 1 --binary "$lua" -o expected
	for threads in 2 7 64; do
		"$SPGO_BPF" export lua-out --symbol-list --threads $threads | cmp - expected
	done
}
