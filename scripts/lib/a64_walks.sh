# shellcheck shell=bash
# Checking look-ahead's machine for A64 under qemu-aarch64.

# shellcheck source=scripts/lib/sysroot.sh
source "$(dirname "${BASH_SOURCE[0]}")/sysroot.sh"

# Armv8.2, as most Arm servers have it; and one with signed pointers, BTI and SVE of 256 bits.
# The emulator's own way to sign is much faster than the architecture's.
A64_OLDER_CPU=neoverse-n1
# shellcheck disable=SC2034 # for the callers
A64_NEWER_CPU=max,sve-max-vq=2,sme=off,pauth-impdef=on

# a64_check_walks LIBRARY SYSROOT CPU OPTIONS COMMAND...: runs COMMAND with a64_check_walks.so, whose
# OPTIONS are one word. The library prints to standard error.
a64_check_walks() {
	local traits='--zero-block-id 4'
	[[ $3 == "$A64_OLDER_CPU" ]] || traits='--zero-block-id 7 --signature-mask 0x7f000000000000 --scalable-bytes 32'
	env -i LD_PRELOAD="$1" CHECK_WALKS="$traits $4" \
		qemu-aarch64 -U LD_PRELOAD -L "$2" -cpu "$3" -singlestep -d cpu,nochain -D /dev/null "${@:5}"
}
