#!/usr/bin/env bats
# What the build says on a machine that lacks something, and what it builds again.
# bats file_tags=quick

load ../lib/common

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	unset MAKEFLAGS BPF_CLANG CC
}

# Makes the directory `bin`, with only what scripts/needs itself uses.
make_bare_path() {
	mkdir bin
	for name in awk grep sort; do
		ln -s "$(command -v "$name")" bin
	done
}

# fake_clang NAME VERSION
fake_clang() {
	printf '#!/bin/sh\necho %s\n' "$2" >"bin/$1" && chmod +x "bin/$1"
}

@test "make names a missing library and its package on each system, before it compiles anything" {
	mkdir pkgconfig
	for directory in $(pkg-config --variable pc_path pkg-config | tr : ' '); do
		[[ ! -d $directory ]] || find "$directory" -name '*.pc' ! -name jansson.pc -exec ln -sf -t pkgconfig {} +
	done
	PKG_CONFIG_LIBDIR=$PWD/pkgconfig run -2 make --no-print-directory --jobs 4 --directory "$SPGO_ROOT" BUILD="$PWD/build"
	assert_equal "$(sed '$d' <<<"$output")" 'The build needs what this machine lacks: jansson.
  Debian  sudo apt-get install libjansson-dev
  Ubuntu  sudo apt-get install libjansson-dev
  Fedora  sudo dnf install jansson-devel
  Arch    sudo pacman -S jansson'
	[[ ! -e build ]]
}

@test "on a bare machine, it names the packages that scripts/demo installs" {
	make_bare_path
	run -1 env PATH="$PWD/bin" BPFTOOL=absent "$SPGO_ROOT/scripts/needs"
	source "$SPGO_ROOT/scripts/lib/packages.sh"
	assert_equal "$(sed -n 's/^  Debian .* install //p' <<<"$output" | xargs -n 1 | sort)" \
		"$(packages_in build | xargs -n 1 | sort)"
}

@test "it takes the tested clang, or else the default one, or else the newest, but none that is too old" {
	make_bare_path
	chosen() { PATH=$PWD/bin "$SPGO_ROOT/scripts/needs" --clang; }
	fake_clang clang 11.0.1
	run -1 env PATH="$PWD/bin" "$SPGO_ROOT/scripts/needs"
	[[ $output =~ clang\ [0-9]+\ or\ later ]]
	fake_clang clang-18 18.1.3 && fake_clang clang-21 21.1.0 && fake_clang clang-9 9.0.0
	assert_equal "$(chosen)" clang-21
	fake_clang clang 20.1.8
	assert_equal "$(chosen)" clang
	run -1 env PATH="$PWD/bin" "$SPGO_ROOT/scripts/needs"
	[[ ! $output =~ clang\ [0-9]+\ or\ later ]]
	fake_clang clang-19 19.1.7
	assert_equal "$(chosen)" clang-19
}

@test "it names a machine that the program is not for" {
	run -1 env CC='clang-19 --target=riscv64-linux-gnu' "$SPGO_ROOT/scripts/needs"
	assert_contains "$output" 'only on x86-64 and AArch64, but clang-19 compiles for riscv64'
}

@test "a changed header is noticed whether BUILD is given as a relative path or an absolute one" {
	local absolute=$PWD/build relative make=(make --silent --directory "$SPGO_ROOT")

	relative=$(realpath --canonicalize-missing --relative-to "$SPGO_ROOT" build)
	"${make[@]}" BUILD="$relative" "$relative/bpf/ip.bpf.o"
	run -0 "${make[@]}" --question BUILD="$absolute" "$absolute/bpf/ip.bpf.o"
	run -1 "${make[@]}" --question --what-if bpf/targets.h BUILD="$absolute" "$absolute/bpf/ip.bpf.o"
}
