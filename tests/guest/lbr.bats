#!/usr/bin/env bats
# The lbr source counts replayed stacks exactly. lbr_scenarios says how each was recorded.

load ../lib/common
load ../lib/perf_data
load results

readonly STACKS=2000 BRANCHES=64000

setup_file() {
	LUA=$(lua_build_clang)
	TRACE=$(trace_lua "$TEST_TOOLS/trace_branches")
	export LUA TRACE
	export RETIRED_TRACE=$BATS_FILE_TMPDIR/retired
	export WRONG_PATH_TRACE=$BATS_FILE_TMPDIR/wrong-path
	export KERNEL_TRACE=$BATS_FILE_TMPDIR/kernel

	# Stacks of 29 branches, then the same with a wrong-path one first, in the middle and last.
	awk '$1 == "stack" { NF = 30 } NR <= 200' "$TRACE" >"$RETIRED_TRACE"
	awk '$1 == "stack" {
		wrong = $20; sub(/.$/, "W", wrong)
		$1 = $1 " " wrong; $10 = $10 " " wrong; $NF = $NF " " wrong
	} 1' "$RETIRED_TRACE" >"$WRONG_PATH_TRACE"

	# One branch goes through the kernel, which takes a branch of its own.
	awk '$1 == "stack" {
		split($10, branch, "/")
		$10 = "ffffffff81000300/" branch[2] "/P ffffffff81000100/ffffffff81000200/P " \
			branch[1] "/ffffffff81000000/P"
	} 1' "$RETIRED_TRACE" >"$KERNEL_TRACE"

	play_scenarios "$BATS_TEST_DIRNAME/lbr_scenarios" --cpu EPYC-Milan
}

@test "--pid: branches and ranges equal the input, across many drains" {
	judge beside-perf counts_equal "$TRACE"
	judge beside-perf status_is ".samples == $STACKS and .branches == $BRANCHES"
	judge beside-perf status_is '.source == "lbr" and .drains >= 19 and (.lost | add) == 0'
}

@test "-- COMMAND: nothing is lost or doubled when buffers flip under a stream of samples" {
	judge unpaced counts_equal "$TRACE" 20
	judge unpaced status_is ".samples == 20 * $STACKS and (.lost | add) == 0"
}

@test "a table that fills is drained early, and loses nothing" {
	judge small-table counts_equal "$TRACE"
	judge small-table status_is '.drains >= 5 and .lost.table_full == 0'
}

counted_plus_lost_is_input() {
	local counted lost
	# A branch between two binaries is stored with both, so count it where it lands.
	counted=$(stored_counts | cut -f 2 | awk '$1 == "branch" && $3 != "outside" { sum += $4 }
		END { print sum }')
	lost=$(jq .lost.table_full out/status.json)
	assert_equal $((counted + lost)) "$BRANCHES"
}

@test "a table that overflows accounts for every branch" {
	judge tiny-table exited_with 0
	judge tiny-table status_is '.lost.table_full > 0'
	judge tiny-table counted_plus_lost_is_input
}

mispredicts_equal_input() {
	local stored
	stored=$(stored_counts | cut -f 2 | awk '$1 == "branch" && $3 != "outside" { sum += $5 }
		END { print sum }')
	((stored > 0))
	assert_equal "$stored" "$(grep ^stack "$TRACE" | grep -o /M | wc -l)"
}

@test "mispredicts are counted" {
	judge beside-perf mispredicts_equal_input
}

@test "where switches would exceed the budget, the events are enabled only in windows" {
	judge windows exited_with 0
	judge windows status_is ".enabled_share < 1 and .samples < $STACKS / 2 and (.lost | add) == 0"
	judge windows status_is '.switch_cpu_seconds > 0 and .sampling_cpu_seconds >= .switch_cpu_seconds'
}

@test "wrong-path entries are skipped" {
	judge wrong-path counts_equal "$RETIRED_TRACE"
}

@test "kernel addresses are not counted as code" {
	judge kernel-addresses counts_equal "$KERNEL_TRACE"
}

# llvm-profdata only puts both profiles in one order.
profile_equals_profgens() {
	llvm-profgen-19 --binary "$LUA" --perfdata perf.data --format text --output theirs.txt
	"$SPGO_BPF" export out --binary "$LUA" --format llvm-text -o ours.txt
	llvm-profdata-19 merge --sample --text theirs.txt -o theirs.sorted
	llvm-profdata-19 merge --sample --text ours.txt -o ours.sorted

	# A head count, a zero line and a call target, so that the comparison covers them.
	grep -qE '^luaD_precall:[0-9]+:[1-9]' theirs.sorted
	grep -qE '^ +[0-9.]+: 0$' theirs.sorted
	grep -qE '^ +[0-9.]+: [0-9]+ luaD_precall:[1-9]' theirs.sorted
	assert_same_lines theirs.sorted ours.sorted
}

@test "the profile equals llvm-profgen's from perf's recording of the same stacks" {
	judge beside-perf profile_equals_profgens
}

@test "AMD gets its taken-branch event, for user code only" {
	judge unpaced events_are 'pmu=cpu type=4 config=0xc4 period=10007 branch_sample_type=0x9 exclude=khG'
}

@test "a command line written for perf record works as it is" {
	judge case-study counts_equal "$RETIRED_TRACE"
	judge case-study events_are 'pmu=cpu type=0 config=0x4 period=100003 branch_sample_type=0x9 exclude=khG'
	judge case-study test ! -s log
}

has_kernel_counts() {
	exited_with 0
	assert_equal "$(our_edges out)" "$(LC_ALL=C sort <<-END
		[kernel]/vmlinux outside 100 120 2 0
		[kernel]/vmlinux 120 outside none 2 0
		[kernel]/vmlinux outside 300 none 2 0
		[kernel]/9p.ko outside 10 20 2 0
		[kernel]/9p.ko 20 outside none 2 0
		[kernel]/loop.ko outside 10 30 1 0
		[kernel]/loop.ko 30 outside none 1 0
	END
	)"
	status_is "any(.binaries[]; .path == \"[kernel]/loop.ko\" and .build_id == \"$(<loop-id)\")"
}

@test "--kernel counts the image and its modules by offset, and follows a module that comes and goes" {
	judge kernel has_kernel_counts
	judge kernel grep -E 'period=10007 branch_sample_type=0xa exclude=uhG$' events
	# The cost of an interrupt is measured in user mode, so that event must count there.
	judge kernel grep -E 'period=20011 branch_sample_type=0xa exclude=hG$' events
	judge kernel log_has "found no vmlinux with build id"
	judge kernel grep "another recorder already records this target" second
}

# Any address of the kernel's has these digits, in hexadecimal or in decimal.
shows_no_address() {
	"$TEST_TOOLS/dump_counts" out >dump
	grep -c samples metrics dump
	run -1 grep -raEi 'ffffffff[0-9a-f]{8}|184467440[0-9]{11}' log metrics dump out
}

@test "--kernel gives away no address of the kernel's" {
	judge kernel shows_no_address
}

@test "--kernel says why it cannot do without branch hardware, or without the kernel's address" {
	judge kernel-without-pmu exited_with 1
	judge kernel-without-pmu log_has "--kernel needs branch hardware, but this machine has no PMU"
	judge kernel-without-pmu test ! -e out
	judge kernel-by-timer log_has "no timer ticks while interrupts are off"
	judge kernel-by-lookahead log_has "the registers of devices"
	judge kernel-hidden exited_with 1
	judge kernel-hidden log_has "kernel.kptr_restrict"
}
