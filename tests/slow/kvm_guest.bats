#!/usr/bin/env bats
# A hypervisor as the target. It takes a boot of its own, on an emulated CPU that can run KVM.

load ../lib/common

@test "time in a KVM guest is shown as such, by each timer source" {
	cd "$BATS_TEST_TMPDIR"
	clang-19 -O1 "$WORKLOADS/hypervisor.c" -o hypervisor
	# shellcheck disable=SC2016 # for the guest's shell
	"$SPGO_ROOT/tests/guest/run" --share . --cpu EPYC,+svm,+npt 6.1 sh -ec '
		modprobe -d "$GUEST_KERNEL" kvm_amd
		for source in ip lookahead; do
			"$SPGO_BPF" -o $source --source $source -F 200 --format counts -- ./hypervisor
		done'
	for source in ip lookahead; do
		jq -e '.elsewhere.kvm_guest > 0.5 * .samples and (.lost | add) < 0.1 * .samples' \
			$source/status.json || fail "$(<$source/status.json)"
	done
}
