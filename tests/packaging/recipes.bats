#!/usr/bin/env bats
# The build recipes of docs/recipes, as they are. A profile shows in the machine code: the compiler
# tests for the likeliest target of an indirect call.

load ../lib/common
load ../lib/profiles
load ../lib/builds

RECIPES=$SPGO_ROOT/docs/recipes

# profile_of ELF OUTPUT
profile_of() {
	traced_edges "$1" | store_counts "$1" "$2.counts"
	"$SPGO_BPF" export "$2.counts" -o "$2"
}

# For each compiler, a profile in which usual_target is the likely one, and one for rare_target.
setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	cp "$WORKLOADS/biased.c" usual.c
	sed 's/usual_target : rare_target/rare_target : usual_target/' usual.c >rare.c
	for target in usual rare; do
		gcc -O2 -g $target.c -o $target
		profile_of $target $target.afdo
		"$SPGO_BPF" build -- clang-19 -O2 $target.c -o $target
		profile_of $target $target.prof
	done
}

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	unset MAKEFLAGS MAKELEVEL MFLAGS CFLAGS CPPFLAGS LDFLAGS LDLIBS
	export CC=gcc
	profiles=$BATS_FILE_TMPDIR
	mkdir -p first/app other-place/app
}

# use_recipe NAME SOURCE-NAME: sets up both trees.
use_recipe() {
	local tree
	for tree in first/app other-place/app; do
		cp -r "$RECIPES/$1/." $tree
		cp "$WORKLOADS/biased.c" "$tree/$2"
	done
}

# Files' times are coarse, and what follows must be newer than the last build.
is_newer_than_mark() {
	touch "$1" && [[ $1 -nt mark ]]
}

# check_recipe BUILD-FUNCTION PROFILE PROGRAM [RESULT]: the last three are paths in a tree.
check_recipe() {
	local target
	for target in usual rare; do
		touch mark
		cp "$profiles/$target.${2##*.}" "first/app/$2"
		wait_until is_newer_than_mark "first/app/$2"
		(cd first/app && "$1")
		assert_equal "$(expected_target "first/app/$3")" ${target}_target
	done
	cp "first/app/$2" "other-place/app/$2"
	(cd other-place/app && TZ=Asia/Tokyo "$1")
	cmp "first/app/${4:-$3}" "other-place/app/${4:-$3}"
}

@test "Make with GCC; the build without a profile expects no target" {
	use_recipe make main.c
	make -C first/app
	assert_equal "$(expected_target first/app/app)" ""
	check_recipe make app.afdo app
}

@test "the recipes have the flags that spgo-bpf prints" {
	local recipe compiler flag flags
	for recipe in {make/Makefile,cmake/CMakeLists.txt,meson/meson.build}:{gcc,clang-19} debian/rules:gcc; do
		compiler=${recipe#*:}
		"$SPGO_BPF" flags --profile "$profiles/usual.$([[ $compiler == gcc ]] && echo afdo || echo prof)" "$compiler" >printed
		# Their -g does more than -gline-tables-only, and they spell profi as every clang takes it.
		# Probes bring salvage with them.
		read -ra flags < <(sed -E 's,=/.*,=,; s/-gline-tables-only/-g/; s/-fsample-/-sample-/; s/-salvage\S*//' printed)
		for flag in "${flags[@]}"; do
			assert_contains "$(<"$RECIPES/${recipe%:*}")" "$flag"
		done
	done
}

@test "Make with clang" {
	use_recipe make main.c
	CC=clang-19 check_recipe make app.prof app
}

build_with_cmake() {
	[[ -d build ]] || cmake -B build -DCMAKE_BUILD_TYPE=RelWithDebInfo
	cmake --build build
}

@test "CMake with GCC, which notices the first profile" {
	require_command cmake
	use_recipe cmake main.c
	(cd first/app && build_with_cmake)
	check_recipe build_with_cmake app.afdo build/app
}

@test "CMake with clang" {
	require_command cmake
	use_recipe cmake main.c
	CC=clang-19 check_recipe build_with_cmake app.prof build/app
}

build_with_meson() {
	[[ -d build ]] || meson setup build --buildtype="${buildtype:-debugoptimized}"
	ninja -C build
}

@test "Meson with GCC" {
	require_command meson
	use_recipe meson main.c
	check_recipe build_with_meson app.afdo build/app
}

@test "Meson with clang, whose release build can be recorded in turn" {
	require_command meson
	use_recipe meson main.c
	CC=clang-19 buildtype=release check_recipe build_with_meson app.prof build/app
	profile_of first/app/build/app next.prof
}

@test "Cargo, with profiles of its own first build" {
	require_command cargo
	local tree target
	unset CARGO_TARGET_DIR
	for tree in first/app other-place/app; do
		cp "$RECIPES/cargo/build" $tree
		(cd $tree && write_cargo_package)
	done
	cp -r first/app rare && cp -r first/app usual
	sed -i 's/i % 20 == 0/i % 20 != 0/' rare/src/main.rs
	for target in usual rare; do
		$target/build --offline
		assert_equal "$(expected_target $target/target/release/app)" ""
		profile_of $target/target/release/app $target.prof
	done
	profiles=$PWD CARGO_NET_OFFLINE=true check_recipe ./build app.prof target/release/app
}

build_package() {
	DEB_BUILD_OPTIONS=nostrip dpkg-buildpackage --build=binary --no-sign --no-check-builddeps
}

@test "debian/rules" {
	require_command dh
	local tree
	for tree in first/app other-place/app; do
		install -D "$RECIPES/debian/rules" $tree/debian/rules
		cp "$WORKLOADS/biased.c" $tree/app.c
		printf 'app:\nclean:\n\trm -f app\n' >$tree/Makefile
		(cd $tree && write_debian_package)
	done
	check_recipe build_package debian/app.afdo debian/app/usr/bin/app ../app_1_amd64.deb
}
