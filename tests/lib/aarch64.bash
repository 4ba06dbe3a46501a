# shellcheck shell=bash
# For the tests of AArch64 binaries, which Debian's cross compilers build and qemu-aarch64 runs:
# `load ../lib/aarch64`, after profiles.

export QEMU_LD_PREFIX=/usr/aarch64-linux-gnu
export A64_GCC=aarch64-linux-gnu-gcc A64_GXX=aarch64-linux-gnu-g++
export A64_CLANG=aarch64-linux-gnu-clang-19 A64_CLANGXX=aarch64-linux-gnu-clang++-19

# For setup_file. Clang takes its target from the name by which it is called.
name_cross_clang() {
	mkdir "$BATS_FILE_TMPDIR/bin"
	ln -s "$(command -v clang-19)" "$BATS_FILE_TMPDIR/bin/$A64_CLANG"
	ln -s "$(command -v clang-19)" "$BATS_FILE_TMPDIR/bin/$A64_CLANGXX"
	export PATH=$BATS_FILE_TMPDIR/bin:$PATH
}

# assert_decodes_as LLVM-OBJDUMP ELF: each instruction that it knows. Leaves them in the file `theirs`.
assert_decodes_as() {
	"$1" -dz --no-show-raw-insn --no-print-imm-hex -M no-aliases --mattr=+all "$2" |
		awk -f "$SPGO_ROOT/tests/lib/a64_listing.awk" >theirs
	"$TEST_TOOLS/list_code" "$2" |
		awk 'FILENAME == "theirs" { known[$1 ""]; next } ($1 "") in known { NF = 6; print }' theirs - >ours
	[[ -s theirs ]]
	assert_same_lines theirs ours
}

# build_random_words ELF COUNT: seeded. Few random words would be returns or traps, so some keep most
# bits of one.
build_random_words() {
	awk -v count="$2" '
		function pick(limit) { state = state * 48271 % 2147483647; return state % limit }
		BEGIN {
			state = 20240229
			split("54784 55040 54272 21760 0 54528", families)
			print ".globl _start\n_start:"
			for (i = 0; i < count; i++) {
				high = pick(4) ? pick(65536) : families[1 + pick(6)] + 32 * pick(8) + 31 * pick(2)
				low = pick(2) ? pick(65536) : 1024 * pick(9) + 32 * (pick(2) ? 31 : pick(32)) + 31 * pick(2)
				printf ".inst 0x%04x%04x\n", high, low
			}
			print "nop\nretaa\neret\ndrps\nblraaz x1"
		}' | "$A64_CLANG" -march=armv8.3-a -x assembler - -nostdlib -static -fuse-ld=lld -o "$1"
}

# write_recording TRACE [LINE...]: prints a perf.data file with each stack once, after those lines of
# make_perf_data's script.
write_recording() {
	{
		printf '%s\n' "${@:2}"
		while read -r _ start end offset _ path; do
			printf 'map 1 a %s %x %s 1 %q\n' "$start" $((0x$end - 0x$start)) "$offset" "$path"
		done < <(grep ^mapping "$1")
		sed -n 's/^stack/sample 2 a/p' "$1"
	} | "$TEST_TOOLS/make_perf_data" --pipe
}

# script_of_trace TRACE: its stacks as `perf script` prints them, for llvm-profgen.
script_of_trace() {
	awk '$1 == "mapping" {
			printf "PERF_RECORD_MMAP2 7/7: [0x%s(0x10000000) @ 0x%s 08:01 1 0]: r-xp %s\n", $2, $4, $6
		}
		$1 == "stack" {
			$1 = ""; gsub(/ /, " 0x"); gsub(/\/P/, " "); gsub(/\//, "/0x"); gsub(/ ( |$)/, "/P/-/-/0 ")
			print " 0" $0
		}' "$1"
}
