#!/usr/bin/env bats
# spgo-bpf build and flags, with make and bare compilers. tests/packaging/build_systems.bats has the others.
# shellcheck disable=SC2154,SC2016 # `run` sets stderr; many commands are for other shells

load ../lib/common
load ../lib/profiles
load ../lib/builds

setup_file() {
	make_biased_profiles
}

setup() {
	require_native
	enter_project
}

teardown() {
	[[ -z ${in_memory-} ]] || rm -r "$in_memory"
}

build() {
	"$SPGO_BPF" build "$@"
}

# bats test_tags=quick
@test "a Makefile that ignores CFLAGS, with GCC and with clang by its path" {
	local name
	for name in gcc "$(command -v clang-19)"; do
		run -0 --separate-stderr build -- make --silent -j2 CC="$name"
		assert_equal "$output$stderr" 'spgo-bpf: compiled 2 units for recording.'
		assert_recordable app
		rm -rf out && traced_edges app | store_counts app out
		# The recorded file is gone before the first compiler asks for the profile.
		run -0 --separate-stderr build --profile out -- sh -c 'make -s clean && make -s -j2 CC="$0"' "$name"
		assert_optimized app "$stderr"
		[[ $stderr != *warning* ]]
		make clean
	done
	assert_equal "$(ls -A "$TMPDIR")" ""
}

@test "counts serve another compiler than the one that was recorded, and an exported file its own" {
	run -0 build --profile "$PROFILES/clang.out" -- gcc -O2 app.c -o app
	assert_optimized app "$output"
	run -0 build --profile "$PROFILES/gcc.out" -- clang-19 -O2 app.c -o app
	assert_optimized app "$output"
	mkdir 'a b' && cp "$PROFILES/gcc.afdo" 'a b/x.afdo'
	run -0 build --profile 'a b/x.afdo' -- env -i -C / "PATH=$PATH" gcc -O2 "$PWD/app.c" -o "$PWD/app"
	assert_optimized app "$output"
	run -1 build --profile 'a b/x.afdo' -- clang-19 -O2 app.c -o app
	assert_contains "$output" "will not read a b/x.afdo: it is in GCC's format"
}

@test "a text profile that Windows has saved builds the same code" {
	"$SPGO_BPF" export "$PROFILES/clang.out" --format llvm-text -o clean.prof
	{ printf '\xef\xbb\xbf' && sed 's/$/ \r/' clean.prof; } >saved.prof
	build --profile clean.prof -- clang-19 -O2 -c app.c -o clean.o
	build --profile saved.prof -- clang-19 -O2 -c app.c -o saved.o
	cmp clean.o saved.o
}

@test "a second build gives the same bytes" {
	local name
	for name in gcc clang-19; do
		build -- make -B CC=$name && mv app first
		build -- make -B CC=$name
		cmp app first
		rm -rf out && traced_edges app | store_counts app out
		build --profile out -- $name -O2 app.c -o first
		build --profile out -- $name -O2 app.c -o second
		cmp first second
	done
}

@test "GCC before 13 gets no AutoFDO profile for C++ with LTO, on which it can crash" {
	(($(gcc -dumpversion) < 13)) || skip "needs GCC 11 or 12"
	run -1 build --profile "$PROFILES/gcc.afdo" -- g++ -O2 -flto -c "$WORKLOADS/words.cc"
	assert_contains "$output" 'no unit got the profile: this GCC can crash on C++'
}

@test "LTO" {
	local compiler
	for compiler in 'gcc -flto' 'clang-19 -flto=thin -fuse-ld=lld' 'clang-19 -flto -fuse-ld=lld'; do
		make clean
		run -0 build --profile "$PROFILES/${compiler%%[- ]*}.out" -- make CC="$compiler -Wno-unused-command-line-argument"
		assert_optimized app "$output"
	done
}

@test "--lto reaches objects and archives, and spares assembly and a unit that forbids it" {
	local compiler
	sed -i 's/^int main(/int work(/' app.c
	echo 'int work(int, char **); int main(int argc, char **argv) { return work(argc, argv); }' >main.c
	for compiler in gcc 'clang-19 -fuse-ld=lld -Qunused-arguments'; do
		rm -f ./*.[oas]
		build --lto --profile "$PROFILES/${compiler%%-*}.out" -- sh -c "$compiler -O2 -c app.c spare.c &&
			ar rc libapp.a app.o && $compiler -O2 -S main.c -o text.s && $compiler -c text.s && grep ^main: text.s &&
			$compiler -O2 -fno-lto -c spare.c -o apart.o && $compiler -O2 -c main.c &&
			$compiler main.o spare.o libapp.a -o app && $compiler main.o app.o apart.o -o apart"
		assert_equal "$(expected_target app)" usual_target
		# Only LTO sees that nothing calls it.
		assert_equal "$(nm app | grep -c ' spare$') $(nm apart | grep -c ' spare$')" '0 1'
		./app 100
	done
	run -1 build --lto -- gcc -O2 -fuse-ld=lld -shared spare.c -o libspare.so
	assert_contains "$output" 'lld cannot link what GCC compiles for --lto'
	run -2 build --lto -- make -B spare.o no-such-target
	assert_contains "$output" 'With --lto, its linker and ar must'
	run -2 "$SPGO_BPF" flags --lto gcc
}

# bats test_tags=quick
@test "response files, -x and -- are understood, and -g and -O3 keep their effect" {
	printf '%s\r\n' '-O2 -c' '"app.c"' @inner >outer
	echo "-o 'my app.o'" >inner
	run -0 build --profile "$PROFILES/gcc.afdo" -- gcc @outer
	assert_contains "$output" 'compiled 1 unit with the profile, covering 100'
	cp app.c app.txt
	build -- clang-19 -g -O3 -Werror -x c -o app -- app.txt
	assert_contains "$(readelf --debug-dump=info app)" DW_TAG_variable
	build -- gcc -O3 -g0 -s app.c -o app
	assert_recordable app
	assert_contains "$(readelf --debug-dump=info app)" ' -O3'
	build -q --profile "$PROFILES/gcc.afdo" -- gcc -O2 -s app.c -o app
	run -1 grep -q debug_line app
}

@test "a command line of a megabyte" {
	printf -- '-Wl,-O1\n%.0s' {1..20000} >words
	xargs --max-chars 1000000 "$SPGO_BPF" build -- gcc -O2 app.c -o app -DLONG="$(printf '%0100000d' 1)" <words
	assert_recordable app
}

# bats test_tags=quick
@test "preprocessing, assembly, probes and other targets are left alone" {
	local command
	echo 'nop' >a.S && cp spare.c conftest.c
	printf '#!/bin/sh\ngcc -O2 -c spare.c -o result\n' >configure && chmod +x configure
	for command in 'gcc -O2 -E -dM app.c -o result' 'clang-19 -O2 -M app.c -o result' 'gcc -c a.S -o result' \
		./configure 'sh configure' 'clang-19 -O2 --target=bpf -c spare.c -o result'; do
		$command && mv result expected
		# shellcheck disable=SC2086 # a command
		run -0 build -q --profile "$PROFILES/gcc.out" -- $command
		assert_equal "$output" ""
		cmp result expected
	done
	gcc -O2 -c conftest.c -o expected
	run -0 build -- sh -c 'gcc -O2 -c conftest.c && make'
	assert_contains "$output" 'compiled 2 units'
	cmp conftest.o expected
}

# bats test_tags=quick
@test "-Werror fails a build for its own warnings, but not for those of a profile" {
	printf '%s\n' '#include <stdlib.h>' '__attribute__((nodebug)) int main(void) { return rand(); }' >hidden.c
	run -1 clang-19 -O2 -Werror -g -fprofile-sample-use="$PROFILES/clang.prof" -c hidden.c
	run -0 build --profile "$PROFILES/clang.prof" -- clang-19 -O2 -Werror -c hidden.c
	echo 'int f(void) { int unused; return 0; }' >>spare.c
	run -2 build --profile "$PROFILES/gcc.afdo" -- make
	assert_contains "$output" 'unused variable'
	assert_contains "$output" 'spgo-bpf: the build failed with exit status 2.'
}

# bats test_tags=quick
@test "input, output, exit statuses and signals pass through" {
	run -7 --separate-stderr build -- sh -c 'cat; echo e >&2; exit 7' <<<text
	assert_equal "$output ${stderr_lines[0]}" 'text e'
	run -0 perl -e 'system @ARGV; print $? & 127' "$SPGO_BPF" build -q -- sh -c 'kill -TERM $$'
	assert_equal "${lines[-1]}" 15
	"$SPGO_BPF" build -- sh -c 'trap "exit 42" TERM; touch ready; while :; do sleep 0.1; done' 3>&- &
	wait_until test -e ready
	kill -TERM $!
	wait $! || status=$?
	assert_equal $status 42
}

@test "a stopped process stays stopped, and a daemon outlives the build" {
	build -- sh -c 'make; (until [ -e gate ]; do sleep 0.1; done; touch late) >/dev/null 2>&1 3>&- &
		sh -c "kill -STOP \$\$; touch woke" & until grep -q "^State:.[tT]" /proc/$!/status; do :; done
		sleep 0.3; [ ! -e woke ] || exit; until [ -e woke ]; do kill -CONT $!; sleep 0.1; done'
	touch gate
	wait_until test -e late
}

@test "a test of the build may use LeakSanitizer" {
	build -- sh -c 'gcc -O2 -fsanitize=address app.c -o app && ./app 1'
}

# bats test_tags=quick
@test "a build that is up to date fails, even if its Makefile tries out the compiler" {
	echo 'WORKS := $(shell echo "int x;" >try.c && $(CC) -O2 -c try.c; rm try.c try.o)' >>Makefile
	make
	run -1 build -- make
	assert_contains "$output" 'compiled nothing, so it was probably up to date'
	rm spare.o
	run -0 build --profile "$PROFILES/gcc.out" -- make
	assert_contains "$output" 'compiled 1 unit with the profile, covering 0'
	assert_contains "$output" "linked 1 object from an earlier build, as in $(pwd -P)/app.o"
}

@test "a project in /dev/shm is not taken for a device" {
	local usual

	usual=$(build --profile "$PROFILES/gcc.out" -- env gcc -O2 "$PWD/app.c" -o app 2>&1)
	in_memory=$(mktemp -d -p /dev/shm) || skip "/dev/shm cannot be written"
	cp app.c "$in_memory" && cd "$in_memory"
	run -0 build --profile "$PROFILES/gcc.out" -- env gcc -O2 "$PWD/app.c" -o app
	assert_optimized app "$output"
	assert_equal "$output" "$usual"
}

@test "a compiler that escapes fails the build" {
	mkfifo ask answer
	{ read -r <ask && gcc -O2 -c app.c && echo >answer; } 3>&- &
	run -1 build -- sh -c 'echo >ask && read -r _ <answer && make'
	assert_contains "$output" "a compiler escaped, and did not get our flags: no compiler that we met made $(pwd -P)/app.o"
	cp "$(realpath "$(command -v gcc)")" translate
	run -1 build -- ./translate -B "$(dirname "$(gcc -print-prog-name=cc1)")" -O2 -c spare.c
	assert_contains "$output" 'cc1 was started by a program that is not named like a compiler'
}

@test "a compiler that runs as another user cannot read the counts, and fails the build" {
	((EUID == 0)) || skip "needs root"
	run -1 build --profile "$PROFILES/gcc.out" -- \
		setpriv --reuid 65534 --regid 65534 --clear-groups sh -c 'gcc -O2 -c app.c || true'
	assert_contains "$output" 'ran in a sandbox or as another user'
}

@test "a build waits for another that is removing their temporary directory" {
	local directory=$TMPDIR/.spgo-bpf-building-$EUID
	mkdir "$directory"
	exec 8<"$directory" && flock 8
	{ sleep 1 && rm -r "$directory"; } 3>&- &
	exec 8<&-
	run -0 build --profile "$PROFILES/gcc.out" -- sh -c 'sleep 1.5 && make'
	assert_optimized app "$output"
}

@test "a script that stands in for the compiler sees the flags, and no other script is asked for a version" {
	mkdir bin
	printf '#!/usr/bin/env bash\necho "$*" >>%s/log\nexec /usr/bin/gcc "$@"\n' "$PWD" | tee bin/cc >bin/build-gcc
	chmod +x bin/*
	PATH=$PWD/bin:$PATH build --profile "$PROFILES/gcc.afdo" -- make
	assert_equal "$(grep -c -- '-c .*-fauto-profile=' log) $(grep -cx -- -v log)" '2 1'
	rm log && make clean
	run -0 build --profile "$PROFILES/gcc.afdo" -- make CC=bin/build-gcc
	assert_optimized app "$output"
	run -1 grep -x -- -v log
}

# bats test_tags=quick
@test "mistakes get their cause and a remedy" {
	run -127 build -- no-such-cc -O2 app.c
	assert_contains "$output" 'cannot run no-such-cc: No such file or directory. Install it'
	run -2 build -- make CC=no-such-cc
	assert_contains "$output" 'before any compiler ran'
	run -1 "$SPGO_BPF" flags no-such-cc
	assert_contains "$output" 'cannot run the compiler no-such-cc: it was not found'
	run -1 "$SPGO_BPF" flags true
	assert_contains "$output" 'true is not GCC, clang, rustc or Go'
	run -2 build make
	assert_contains "$output" 'put -- before'
	run -2 build --profile "$PROFILES/gcc/app" -- make
	assert_contains "$output" 'is a binary'
	run -1 build --profile nowhere -- make
	assert_contains "$output" nowhere
	run -1 build --profile app.c -- make
	[[ ! -e app.o ]]
	run -1 build --profile "$PROFILES/gcc.out" -- gcc app.c -o app
	assert_contains "$output" 'nothing was compiled with optimization'
	run -1 build --profile "$PROFILES/clang.out" -- clang-19 -O2 -fprofile-generate -c app.c
	assert_contains "$output" 'instrumented PGO'
	printf '#!/bin/sh\necho gcc version 9.4.0\n' >gcc-9 && chmod +x gcc-9
	run -1 build -- ./gcc-9 -O2 -c app.c
	assert_contains "$output" 'is GCC 9.4, which is too old for our profiles. Use GCC 11 or later.'
}

@test "the profile of another program fails the build, and a stale one gets a warning" {
	local profile
	for profile in gcc.out gcc.afdo; do
		run -1 build --profile "$PROFILES/$profile" -- gcc -O2 "$WORKLOADS/demo.c" -o app
		assert_contains "$output" "$profile is the profile of another program"
	done
	sed -i 's|^{$|{\n/* A new line. */|' app.c
	run -0 build --profile "$PROFILES/clang.prof" -- clang-19 -O2 app.c -o app
	assert_contains "$output" 'the profile is stale'
}

@test "of several recorded programs, the busiest with debug info is meant" {
	cp -r "$PROFILES/gcc.out" out
	gcc -O2 "$WORKLOADS/demo.c" -o tool
	random_edges tool | multiply_edges 1000 | store_counts tool out
	run -0 build --profile out -- make
	assert_optimized app "$output"
	run -1 build --profile out --program tool -- make -B
	assert_contains "$output" 'has no debug info'
}

# bats test_tags=quick
@test "flags gives the same code as build, and the flags that doctor names" {
	local name word profile
	for name in gcc clang-19; do
		build -- $name -O2 -gno-record-gcc-switches -c app.c -o wrapped.o
		# shellcheck disable=SC2046 # as users do
		$name -O2 -gno-record-gcc-switches $("$SPGO_BPF" flags $name) -c app.c
		cmp app.o wrapped.o
		# From counts, build would give GCC .gcda files, which flags cannot.
		[[ $name == gcc ]] && profile=gcc.afdo || profile=clang.out
		build --profile "$PROFILES/$profile" -- $name -O2 -gno-record-gcc-switches -c app.c -o wrapped.o
		flags=$("$SPGO_BPF" flags --profile "$PROFILES/${name%-*}.out" "ccache $name -m64")
		# shellcheck disable=SC2086
		$name -O2 -gno-record-gcc-switches $flags -c app.c
		cmp app.o wrapped.o
		# shellcheck disable=SC2046
		$name -Werror $("$SPGO_BPF" flags --link --profile "$PROFILES/${name%-*}.out" $name) app.o -o app
		assert_equal "$(expected_target app)" usual_target
		for word in $("$SPGO_BPF" doctor --json app | jq -r .commands.rebuild | grep -oE ' -[^ /]+'); do
			assert_contains "-O2 $flags" "$word"
		done
	done
}
