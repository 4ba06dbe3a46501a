#!/usr/bin/env bats
# Samples reach the right binary, whatever the target does.
# shellcheck disable=SC2154 # the library sets $target, $recorder and $last

load ../lib/common
load ../lib/recording

setup_file() { build_processes; }
setup() { prepare_to_record; }
teardown() { stop_started; }

nothing_was_lost() {
	status_holds '.samples > 0 and (.lost | add) == 0'
}

# bats test_tags=quick
@test "a launched PIE is counted, and every sample is accounted for" {
	"$SPGO_BPF" -o out -- "$PROCESSES" spin 200
	assert_counted plain_work
	nothing_was_lost
	status_holds '.samples == ([.binaries[].samples] | add) + (.elsewhere | add)'
	assert_equal "$(status '.binaries[0].build_id')" "$(build_id "$PROCESSES")"
	assert_equal "$(stored_samples "$PROCESSES")" "$(status '.binaries[0].samples')"
}

@test "fixed addresses, static linking and lld's layout" {
	for flags in -no-pie -static -fuse-ld=lld; do
		"${PROFILED_CC[@]}" -w "$flags" "$WORKLOADS/processes.c" -o program 2>/dev/null
		rm -rf out
		"$SPGO_BPF" -o out -- ./program spin 200
		assert_counted plain_work
		nothing_was_lost
	done
}

@test "--pid takes in existing and later threads and children, and ends with them" {
	start_target family
	start_recorder --pid "$target" -F 1000
	touch gate
	wait "$recorder"
	assert_counted early_thread late_thread early_child late_child
	nothing_was_lost
	status_holds '.state == "finished"'
}

@test "several pids, in any spelling, count once each" {
	start_target family
	first=$target
	PROCESSES=$(build_copy 0b0b0b0b) start_target leaderless
	thread=$(find "/proc/$first/task" -mindepth 1 -maxdepth 1 ! -name "$first" -printf %f)
	start_recorder -F1000 --source ip --pid "$first,$target" "$first" -p "$thread"$'\n'"$target "
	touch gate
	wait "$recorder"
	[[ -e out/counts/0b0b0b0b && -e out/counts/$(build_id "$PROCESSES") ]]
	# Five workers of 200 ms give about 1,000 samples. Each is named twice, and might give twice as many.
	status_holds '.target_cpu_seconds > 0.5 and .samples > 500 and .samples - .elsewhere.kernel < 1600'
}

@test "a process whose main thread has exited" {
	start_target leaderless
	wait_until grep -q '^State:.Z' "/proc/$target/status"
	start_recorder --pid "$target" -F 1000
	touch gate
	wait "$recorder"
	assert_counted early_thread
	nothing_was_lost
}

@test "a daemon is followed after its parent has left" {
	start_target daemon
	start_recorder --pid "$target" -F 1000
	touch gate
	wait "$recorder"
	assert_counted late_child
	# It works for 0.2 s. Ticks only estimate that, and on a shared CPU they miss some.
	status_holds '.target_cpu_seconds > 0.1'
}

@test "a process that a thread's exec takes over stays a target" {
	start "$PROCESSES" takeover gate "$PROCESSES" spin 200 >ready
	wait_until test -s ready
	start_recorder --pid "$last" -F 1000
	touch gate
	wait "$recorder"
	assert_counted plain_work
}

@test "a stranger that gets the pid of a target that has ended is no target" {
	start_pod
	start "${enter[@]}" "$PROCESSES" reuse 5000 sleep 600
	start "${enter[@]}" "$PROCESSES" reuse 6000 sleep 600
	wait_until "${enter[@]}" sh -c 'grep -qsx sleep /proc/5000/comm && grep -qsx sleep /proc/6000/comm'
	start_wrapped_recorder "exec ${enter[*]} \"\$@\"" -F 1000 --source ip --pid 5000 6000
	"${enter[@]}" kill 5000
	wait_until "${enter[@]}" test ! -e /proc/5000
	"${enter[@]}" "$PROCESSES" reuse 5000 "$PROCESSES" spin 200
	"${enter[@]}" kill 6000
	wait "$recorder"
	assert_not_counted "$(build_id "$PROCESSES")"
}

@test "attaching in a storm of threads" {
	start_target churn
	start_recorder --pid "$target" -F 1000
	touch gate
	wait "$recorder"
	assert_counted late_thread
}

@test "a process that is not a target is not counted" {
	"${PROFILED_CC[@]}" -Wl,--build-id=0xabcdabcd "$WORKLOADS/processes.c" -o bystander
	start ./bystander spin 60000
	"$SPGO_BPF" -o out -- "$PROCESSES" spin 200
	[[ -e out/processes.prof && ! -e out/counts/abcdabcd ]]
}

@test "exec: two programs at the same addresses, in one process, stay apart" {
	"${PROFILED_CC[@]}" -no-pie "$WORKLOADS/processes.c" -o second
	cat >first.c <<-EOF
		#include <unistd.h>
		#include "$WORKLOADS/work.h"
		int main(void) { work(200); return execl("./second", "second", "spin", "200", NULL); }
	EOF
	"${PROFILED_CC[@]}" -no-pie first.c -o first
	"$SPGO_BPF" -o out -F 1000 --source ip -- ./first
	assert_equal "$(counted_functions --binary first)" main
	assert_equal "$(counted_functions --binary second)" plain_work
	nothing_was_lost
}

@test "generated code is shown as such, and is not loss" {
	run "$SPGO_BPF" -o out --source ip --interval 0.2 -- "$PROCESSES" generated
	status_holds '.elsewhere.generated_code > 0.6 * (.samples - .elsewhere.kernel)'
	nothing_was_lost
	assert_contains "$output" "generated_code"
}

@test "a file without a build id gets one from its code, which stripping keeps" {
	"${PROFILED_CC[@]}" -Wl,--build-id=none "$WORKLOADS/processes.c" -o full
	strip full -o stripped
	"$SPGO_BPF" -o out -- ./stripped spin 200
	[[ $(status '.binaries[0].build_id') =~ ^[0-9a-f]{40}$ ]]
	assert_contains "$(counted_functions --binary full)" plain_work
}

@test "a binary that was replaced before we attached is still the one that runs" {
	cp "$PROCESSES" program
	PROCESSES=./program start_target family
	cp /bin/true new && mv new program
	start_recorder --pid "$target" -F 1000
	touch gate
	wait "$recorder"
	assert_equal "$(status '.binaries[0].path')" "$PWD/program"
	assert_counted late_thread
}

@test "a binary that is overwritten in place between two runs is two builds" {
	"${PROFILED_CC[@]}" -Wl,--build-id=0x01010101 "$WORKLOADS/processes.c" -o program
	"${PROFILED_CC[@]}" -Wl,--build-id=0x02020202 "$WORKLOADS/processes.c" -o new
	"$SPGO_BPF" -o out -- sh -c './program spin 300; cp new program; ./program spin 300'
	[[ -d out/counts/01010101 && -d out/counts/02020202 ]]
	assert_equal "$(readlink out/program.prof)" profiles/02020202/program.prof
}

@test "in a PID namespace of our own, with the target in a nested one" {
	unshare --pid --fork --mount-proc "$SPGO_BPF" -o out -- \
		unshare --pid --fork "$PROCESSES" spin 200
	assert_contains "$(counted_functions --binary "$PROCESSES")" plain_work
	status_holds '(.lost | add) == 0'
}
