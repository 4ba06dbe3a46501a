#!/usr/bin/env bats
# Each clang writes other BPF code. The verifier of the oldest supported kernel must accept that of any recent one.

load ../lib/common
load ../lib/recording
load ../lib/conda

# build_with CLANG: leaves the program as NAME/spgo-bpf. Only what includes a BPF program is compiled again.
build_with() {
	rm -rf build/bpf
	env -u MAKEFLAGS make --silent --jobs "$(nproc)" --directory "$SPGO_ROOT" BUILD="$PWD/build" CFLAGS=-O0 SANITIZE= WERROR=1 \
		BPF_CLANG="$1" "$PWD/build/spgo-bpf"
	install -D build/spgo-bpf "guest/${1##*/}/spgo-bpf"
}

@test "the BPF programs of the oldest clang, of Ubuntu 24.04's and of the newest record under Linux 6.1" {
	require_command micromamba
	enter_test_directory
	build_with "clang-$(sed -n 's/^readonly OLDEST_CLANG=\([0-9]*\).*/\1/p' "$SPGO_ROOT/scripts/needs")"
	build_with "$(conda_prefix clang-18 clang-18)/bin/clang-18"
	build_with clang-22
	"${PROFILED_CC[@]}" "$WORKLOADS/biased.c" -o guest/app
	cd guest
	# shellcheck disable=SC2016 # for the guest's shell
	"$SPGO_ROOT/tests/guest/run" --share . --timeout 3600 6.1 sh -c 'for clang in clang-*; do for source in ip lookahead; do
		$clang/spgo-bpf --source $source -F 100 -o $clang/$source -- ./app 10000000; done; done; true'
	for clang in clang-*; do
		grep '^decide:[1-9]' <("$SPGO_BPF" export "$clang/ip" --binary app --format llvm-text)
		grep '^decide:[1-9]' <("$SPGO_BPF" export "$clang/lookahead" --binary app --format llvm-text)
	done
}
