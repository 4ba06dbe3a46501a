#!/usr/bin/env bats
# spgo-bpf build with each build system, on projects that know nothing of it. Go is in tests/slow.
# shellcheck disable=SC2030,SC2031 # each test sets its own variables

load ../lib/common
load ../lib/profiles
load ../lib/builds

setup_file() {
	make_biased_profiles
}

setup() {
	enter_project
}

# check_build ELF CLEAN BUILD: the last two are shell commands.
check_build() {
	run -0 "$SPGO_BPF" build -- sh -c "$3"
	assert_contains "$output" 'for recording.'
	assert_recordable "$1"
	sh -c "$2"
	run -0 "$SPGO_BPF" build --profile "$PROFILES/${CC%%-*}.out" -- sh -c "$3"
	assert_optimized "$1" "$output"
	[[ $output != *'spgo-bpf: warning'* ]]
}

@test "CMake, whether it is configured inside or outside" {
	require_command cmake
	printf '%s\n' 'cmake_minimum_required(VERSION 3.13)' 'project(app C)' 'include(CheckSymbolExists)' \
		'check_symbol_exists(exit stdlib.h HAS_EXIT)' 'add_compile_options(-Werror)' \
		'add_library(spare STATIC spare.c)' 'add_executable(app app.c)' 'target_link_libraries(app spare)' \
		>CMakeLists.txt
	CC=gcc check_build build/app 'rm -r build' 'cmake -B build -DCMAKE_BUILD_TYPE=Release && cmake --build build'
	assert_contains "$output" 'compiled 2 units'
	export CC=clang-19
	run -0 "$SPGO_BPF" build -- cmake -G Ninja -B ninja -DCMAKE_BUILD_TYPE=Release
	check_build ninja/app 'ninja -C ninja clean' 'ninja -C ninja'
	run -1 grep -r spgo-bpf- ninja/{CMakeCache.txt,build.ninja}
	ninja -C ninja clean && ninja -C ninja
}

@test "Meson" {
	require_command meson
	printf '%s\n' "project('app', 'c', default_options: ['buildtype=release', 'werror=true'])" \
		"executable('app', 'app.c', 'spare.c')" >meson.build
	CC=clang-19 check_build build/app 'rm -r build' 'meson setup build && meson compile -C build'
	assert_contains "$output" 'compiled 2 units'
}

@test "autotools, with a shared library from libtool" {
	require_command libtoolize
	write_libtool_package
	run -0 "$SPGO_BPF" build -- sh -c './configure CFLAGS=-O2 && make'
	run -1 grep -E -- '-g\b|spgo-bpf ' <(grep '^CFLAGS\|^CC ' Makefile)
	assert_recordable .libs/libwork.so
	make clean
	"$SPGO_BPF" build --profile "$PROFILES/gcc.out" -- make
	assert_equal "$(expected_target .libs/libwork.so)" usual_target
}

@test "ccache, before the compiler and in its place, never gives the object of other flags" {
	require_command ccache
	export CCACHE_DIR=$PWD/ccache CC=gcc
	make CC='ccache gcc' && make clean
	check_build app 'make clean' 'make CC="ccache gcc"'
	ccache --zero-stats
	"$SPGO_BPF" build --profile "$PROFILES/gcc.out" -- make -B CC='ccache gcc'
	assert_equal "$(ccache --print-stats | awk '/cache_hit/ { hits += $2 } END { print hits }') $(expected_target app)" '2 usual_target'
	make clean && make CC='ccache gcc'
	run -1 grep -q debug_line app
	export CC=clang-19 PATH=/usr/lib/ccache:$PATH
	make clean && make && make clean
	check_build app 'make clean' make

	# Another profile, at the same path.
	sed 's/usual_target : rare_target/rare_target : usual_target/' app.c >rare.c
	"$SPGO_BPF" build -- clang-19 -O2 rare.c -o rare
	traced_edges rare | store_counts rare rare.out
	cp "$PROFILES/clang.prof" app.prof
	"$SPGO_BPF" build --profile app.prof -- make -B
	"$SPGO_BPF" export rare.out -o app.prof
	"$SPGO_BPF" build --profile app.prof -- make -B
	assert_equal "$(expected_target app)" rare_target
}

@test "Cargo notices each change of flags by itself, and keeps those of its configuration" {
	require_command cargo
	write_cargo_package
	mkdir .cargo && printf '[build]\nrustflags = ["--cfg=mine", "-Dwarnings", "-Aunexpected_cfgs"]\n' >.cargo/config.toml
	printf '#[cfg(not(mine))]\ncompile_error!("the flag is lost");\n' >>src/main.rs
	echo 'fn main() {}' >build.rs
	cargo build --release
	run -0 "$SPGO_BPF" build -- cargo build --release
	assert_contains "$output" 'compiled 1 unit for recording.'
	assert_recordable target/release/app
	traced_edges target/release/app | store_counts target/release/app out
	run -0 "$SPGO_BPF" build --profile out -- cargo build --release
	assert_equal "$(expected_target target/release/app)" usual_target
	[[ $output =~ covering\ (9|100) && $output != *'spgo-bpf: warning'* ]]
	run -1 "$SPGO_BPF" build -- cargo build
	assert_contains "$output" 'Cargo --release'
}

@test "dpkg-buildpackage" {
	require_command dh
	write_debian_package
	printf '#!/usr/bin/make -f\n%%:\n\tdh $@\n' >debian/rules && chmod +x debian/rules
	CC=gcc check_build app true 'dpkg-buildpackage --build=binary --no-sign --no-check-builddeps'
	dpkg-deb --extract ../app_1_amd64.deb unpacked
	cmp <(objcopy -O binary -j .text app /dev/stdout | cat) <(objcopy -O binary -j .text unpacked/usr/bin/app /dev/stdout | cat)
}
