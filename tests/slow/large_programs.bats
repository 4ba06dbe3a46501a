#!/usr/bin/env bats
# From the same branches of SQLite and QEMU, our profile equals llvm-profgen's, byte for byte.

load ../lib/common
load ../lib/profiles
load ../lib/profgen
load ../../scripts/lib/sqlite.sh

setup() {
	cd "$BATS_TEST_TMPDIR" || return
}

@test "SQLite, on traced branches" {
	sqlite=$(sqlite_build_clang)
	for _ in {1..20}; do
		commands+=(.open ".read $WORKLOADS/mix.sql")
	done
	trace=$(trace_cached "$TEST_TOOLS/trace_branches" --stacks 1000 -- "$sqlite" :memory: "${commands[@]}")
	edges_of_trace "$trace" "$sqlite" | store_counts "$sqlite" out
	agrees_on_stored_counts "$sqlite"
}

@test "SQLite, on random branches" {
	agrees "$(sqlite_build_clang)"
}

@test "QEMU, on traced branches" {
	qemu=$(qemu_build_clang)
	edges_of_trace "$(trace_qemu "$TEST_TOOLS/trace_branches")" "$qemu" | store_counts "$qemu" out
	agrees_on_stored_counts "$qemu"
}

@test "QEMU, on random branches, with the symbol list" {
	qemu=$(qemu_build_clang)
	agrees "$qemu" 30
	"$SPGO_BPF" export out --symbol-list -o ours.prof
	profgen "$qemu" --unsymbolized-profile ours.counts --use-offset=false \
		--populate-profile-symbol-list -o theirs.prof
	for side in ours theirs; do
		llvm-profdata-19 show --sample --show-prof-sym-list $side.prof |
			sed -n '/Dump profile symbol list/,$p' | grep -vxFf repeated >$side.list
	done
	grep -qx do_syscall ours.list
	diff -u theirs.list ours.list
}
