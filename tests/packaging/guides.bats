#!/usr/bin/env bats
# The commands of the README and the guides, taken from the pages. tests/lib/pages.bash has the
# stand-ins, of which the one for `perf record -b` simulates branch hardware. Go is in tests/slow.

load ../lib/common
load ../lib/profiles
load ../lib/builds
load ../lib/pages

setup() {
	require_bpf
	mkdir "$BATS_TEST_TMPDIR/work" && cd "$BATS_TEST_TMPDIR/work" || return
	unset MAKEFLAGS MAKELEVEL MFLAGS SUDO_UID SUDO_GID
}

# follow_guide NAME: with spgo-bpf installed, and a program in app.c.
follow_guide() {
	cp "$WORKLOADS/guides/app.c" . && cp "$WORKLOADS/demo.c" ..
	PATH=$BUILD:$PATH follow_page "docs/guides/$1.md"
}

@test "the README, from the demo and a private installation to a rebuilt program" {
	ln -s "$SPGO_ROOT"/* . && rm -f build
	prefix=$PWD/prefix PATH=$PWD/prefix/bin:$PATH DEMO_ROUNDS=2 follow_page README.md
	[[ -x prefix/bin/spgo-bpf ]]
	assert_equal "$(grep -c 'stopped with enough samples' ../output)" 3
	grep -qE '^That is a 95% interval' ../output
	grep -q parse_value build/try/report.html
	assert_equal "$(build/try/app-pgo 3)" "$(build/try/app 3)"
}

@test "the guide for clang" {
	follow_guide clang
	page_has_doctors_flags docs/guides/clang.md app
}

@test "the guide for GCC" {
	follow_guide gcc
	page_has_doctors_flags docs/guides/gcc.md app
}

@test "the guide for Rust" {
	require_command cargo
	unset CARGO_TARGET_DIR CARGO_ENCODED_RUSTFLAGS
	write_cargo_package
	install -D -m 644 "$WORKLOADS/guides/main.rs" src/main.rs
	CARGO_NET_OFFLINE=true follow_guide rust
	page_has_doctors_flags docs/guides/rust.md target/release/app
}

@test "the guide for BOLT" {
	follow_guide bolt
	grep -q 'traces mismatching disassembled function contents' ../output
	assert_equal "$(./app-bolt | uniq)" "$(./app | uniq)"
}

@test "the guide for users of perf and autofdo" {
	follow_guide perf
	page_has_doctors_flags docs/guides/perf.md app
}

# Makes ~/linux a tree whose `make` builds the toy kernel, with a profile as Kbuild applies one.
make_toy_tree() {
	export HOME=$BATS_TEST_TMPDIR
	mkdir -p ~/linux/scripts && cd ~/linux || return
	printf '#!/bin/sh\n[ "$*" = "-e AUTOFDO_CLANG" ]\n' >scripts/config
	chmod +x scripts/config
	cat >build <<-'END'
		source "$SPGO_ROOT/tests/lib/toy_kernel.bash"
		toy_kernel "vmlinux${1:+.new}" ${1:+"-fprofile-sample-use=$1"} -Rpass-analysis=sample-profile
	END
	# shellcheck disable=SC2016 # for make
	printf 'all:\n\tbash build $(CLANG_AUTOFDO_PROFILE)\n' >Makefile
}

# Both recorders need branch hardware, so a made-up recording takes their place. tests/slow/kernel.bats
# runs them, and the real Kbuild.
# shellcheck disable=SC2317 # the page calls these
@test "the guide for the kernel" {
	make_toy_tree
	page_stand_ins() {
		make() { judge 'Applied [1-9]' make "$@"; }
		at() { nm vmlinux | awk -v name="$1" '$3 == name { print $1 }'; }
		sudo() {
			printf '%s\n' "map 0 ffffffff $(at _text) 4000 0 0 [kernel.kallsyms]_text" \
				"build-id $(build_id vmlinux) [kernel.kallsyms]" \
				"sample 1 1 $(at plain_end)/$(at plain_top)/P $(at plain_end)/$(at plain_top)/P" |
				"$TEST_TOOLS/make_perf_data" --filter 10 >perf.data
			[[ $1 == perf ]] || { "$@" --help >/dev/null && spgo-bpf merge perf.data -o spgo-out &&
				spgo-bpf export spgo-out --binary vmlinux -o spgo-out/vmlinux.prof; }
		}
	}
	PATH=$BUILD:$PATH follow_page docs/guides/kernel.md
}
