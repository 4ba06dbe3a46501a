#!/usr/bin/env bats
# From the same branches, our profile equals llvm-profgen's, byte for byte.
# shellcheck disable=SC2086 # CLANG_PROFILING is a list of flags

load ../lib/common
load ../lib/profiles
load ../lib/profgen

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	# llvm-profgen has no line for the functions that GCC makes up: a lambda and an initializer.
	# GCC also names the static functions otherwise than their symbols, so they must not repeat.
	sed -e 's/\[\](long a, long b) {.*}/std::greater<long>()/' \
		-e '/^#ifdef SECOND_UNIT/,/^#else/s/scramble/shuffle/' \
		-e 's/^static std::map.*/static long histogram[16];/' "$WORKLOADS/shapes.cc" >gcc-shapes.cc
}

# llvm-profgen misreads GCC's discriminators, so it can only judge a build without them.
# gcc_without_discriminators DRIVER OUTPUT SOURCE FLAG...
gcc_without_discriminators() {
	"$1" -O2 "${@:4}" -S "$3" -o - | sed 's/ discriminator [0-9]*//' | "$1" -c -x assembler - -o "$2"
}

@test "Lua from clang, on traced branches" {
	lua=$(lua_build_clang)
	edges_of_trace "$(trace_lua "$TEST_TOOLS/trace_branches")" "$lua" | store_counts "$lua" out
	agrees_on_stored_counts "$lua"
}

@test "Lua from clang, on random branches in most functions" {
	agrees "$(lua_build_clang)"
}

@test "Lua from clang, on random branches in few functions" {
	agrees "$(lua_build_clang)" 2
}

@test "the binary format holds the same profile and summary as llvm-profgen's" {
	lua=$(lua_build_clang)
	random_edges "$lua" 20 | store_counts "$lua" out
	agrees_on_stored_counts "$lua"
	"$SPGO_BPF" export out -o ours.prof
	llvm-profdata-19 merge --sample --text ours.prof -o - | diff -u theirs.txt -

	profgen "$lua" --unsymbolized-profile ours.counts --use-offset=false -o theirs.prof
	for side in ours theirs; do
		llvm-profdata-19 show --sample --detailed-summary "$side.prof" |
			sed -n '/^Total functions/,$p' >"$side.summary"
	done
	grep -q 'account for 99.9999' ours.summary
	diff -u theirs.summary ours.summary
}

@test "C from clang: DWARF 4, fixed addresses, lld" {
	clang-19 -O2 -gdwarf-4 $CLANG_PROFILING -fno-pie -no-pie -fuse-ld=lld "$WORKLOADS/biased.c" -o program
	agrees program 100
}

@test "C++ from clang: DWARF 5, PIE, GNU ld" {
	build_shapes program clang++-19 -O2 -gdwarf-5 -fdebug-info-for-profiling
	agrees program
}

@test "C++ from clang: a shared library, DWARF 4, lld, unique names" {
	build_shapes library.so clang++-19 -O3 -gdwarf-4 $CLANG_PROFILING -fPIC -shared -fuse-ld=lld \
		-funique-internal-linkage-names -Wno-unused-command-line-argument
	agrees library.so 100
	grep -q '\.__uniq\.' ours.txt
}

@test "C++ from clang: flow-sensitive discriminators, split DWARF" {
	build_shapes program clang++-19 -O2 -g -gsplit-dwarf -fdebug-info-for-profiling \
		-mllvm -enable-fs-discriminator
	agrees program
	grep -qE '^ +[0-9]+\.[0-9]{4,}:' ours.txt
}

@test "unlike in llvm-profgen, code that the linker discarded lends its lines to no other" {
	cp "$WORKLOADS/biased.c" small.c
	{
		cat small.c
		echo "void unused(void) {"
		seq -f "sink = %.0f;" 1500
		echo "}"
	} >large.c
	for name in small large; do
		clang-19 -O2 $CLANG_PROFILING -ffunction-sections -Wl,--gc-sections $name.c -o $name
		random_edges $name 100 | store_counts $name $name-out
		"$SPGO_BPF" export $name-out --format llvm-text -o $name.txt
	done
	diff -u small.txt large.txt
}

@test "C from GCC: DWARF 5, PIE, GNU ld" {
	gcc_without_discriminators gcc program.o "$WORKLOADS/biased.c" -gdwarf-5 -fPIE
	gcc -pie program.o -o program
	agrees program 100
}

@test "C++ from GCC: DWARF 4, fixed addresses, lld" {
	gcc_without_discriminators g++ first.o gcc-shapes.cc -gdwarf-4 -fno-pie
	gcc_without_discriminators g++ second.o gcc-shapes.cc -gdwarf-4 -fno-pie -DSECOND_UNIT
	clang++-19 -no-pie -fuse-ld=lld first.o second.o -o program
	# It lists discarded code at address 0, where llvm-profgen would find all outside callers.
	objcopy --remove-section .debug_aranges program
	agrees program 100
}

@test "C++ from GCC: a shared library, DWARF 5, GNU ld" {
	gcc_without_discriminators g++ first.o gcc-shapes.cc -gdwarf-5 -fPIC
	gcc_without_discriminators g++ second.o gcc-shapes.cc -gdwarf-5 -fPIC -DSECOND_UNIT
	g++ -shared first.o second.o -o library.so
	agrees library.so 100
}

@test "unlike llvm-profgen, we keep GCC's discriminators as they are" {
	gcc -O2 -g "$WORKLOADS/biased.c" -o program
	random_edges program 100 | store_counts program out
	ours=$("$SPGO_BPF" export out --format llvm-text | sed -nE 's/^ +[0-9]+\.([0-9]+):.*/\1/p' | sort -u)
	in_dwarf=$(readelf --debug-dump=rawline program | sed -n 's/.*set Discriminator to //p' | sort -u)
	# LLVM's encoding reads every odd number as 0.
	grep -qE '[13579]$' <<<"$ours"
	assert_equal "$(comm -23 <(echo "$ours") <(echo "$in_dwarf"))" ""
}

@test "C++ from clang: ThinLTO" {
	build_shapes program clang++-19 -O2 $CLANG_PROFILING -flto=thin -fuse-ld=lld \
		-Wno-unused-command-line-argument
	agrees program 100
}
