# shellcheck shell=bash
# For scripts in a guest with an emulated PMU: recording a process while the emulator traces it.

# shellcheck source=tests/guest/scenario.bash
source "$SPGO_ROOT/tests/guest/scenario.bash"

readonly CONTROL=$GUEST/emulator/control

# An emulated NMI takes so long that the kernel would keep lowering its limit on the rate.
sysctl --quiet kernel.perf_cpu_time_max_percent=0

# start_lua PROGRAM ROUNDS: sets $target to an interpreter that runs a job at each `load_lua`.
start_lua() {
	mkfifo requests results
	exec 3<>requests 4<>results
	rm requests results
	"$1" -e "arg = { $2 } repeat print() io.flush() until not io.read() or dofile('$WORKLOADS/mix.lua')" \
		<&3 >&4 3<&- 4>&- &
	target=$!
	read -r -u 4
}

# Each job prints a checksum, and then the empty line.
load_lua() {
	echo >&3 && read -r -u 4 && read -r -u 4
}
export -f load_lua

is_stopped() {
	[[ $(<"/proc/$1/stat") == *') T '* ]]
}

# record_traced LOAD OPTION...
#
# Records with those options while the function LOAD runs, and leaves the `maps` of $target, `edges` and
# `out` for compare_edges. $target stands still at all other times, so trace and counts cover the same.
record_traced() {
	local recorder

	kill -STOP "$target"
	wait_until is_stopped "$target"
	"$SPGO_BPF" -o out --format counts "${@:2}" &
	recorder=$!
	wait_until recording_or_dead "$recorder"
	"$CONTROL" trace user
	kill -CONT "$target"
	"$1"
	kill -STOP "$target"
	wait_until is_stopped "$target"
	"$CONTROL" save edges
	cat "/proc/$target/maps" >maps
	kill "$recorder"
	wait "$recorder"
	kill -CONT "$target"
}

# perf_record_target OUTPUT PERIOD LOAD: LOAD is an exported function.
perf_record_target() {
	local event=r20c4

	[[ $GUEST_PMU_MODEL != zen* ]] || event=rc4
	perf record --quiet -b -e $event:u -c "$2" -m 16M --no-buildid --no-bpf-event -o "$1" \
		--pid "$target" -- bash -ec "$3"
}
