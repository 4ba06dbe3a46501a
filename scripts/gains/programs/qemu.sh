# shellcheck shell=bash disable=SC2034 # the harness reads the variables
# qemu-system-riscv64. A job is a build in its guest.

# shellcheck source=scripts/lib/qemu.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../lib/qemu.sh"
# shellcheck source=scripts/gains/guest/guest.sh
source "$SPGO_ROOT/scripts/gains/guest/guest.sh"

LANGUAGE=c
PACKAGES=(libfdt-dev libpixman-1-dev e2fsprogs xz-utils)
TITLE="QEMU 7.2"

compile() {
	local native
	native=$(conda_native_flags "$1")
	qemu_compile riscv64-softmmu "$1${native:+ $native}" "${@:2}" &&
		rm qemu-system-riscv64 && write_link_arguments
}

write_link_arguments() {
	ninja -t commands qemu-system-riscv64 | tail -n 1 | sed 's/ -o qemu-system-riscv64 / /' |
		xargs printf '%s\n' >link.args
}

jobs_in() {
	case $1 in
	training) echo "$GUEST_TRAINING_JOB" ;;
	trained) echo "$GUEST_TRAINED_JOB" ;;
	tuning) echo "$GUEST_TUNING_JOB" ;;
	timing) printf '%s\n' "${GUEST_TIMING_JOBS[@]}" ;;
	esac
}

# shellcheck disable=SC2154 # set by guest_describe, and by the harness
describe_job() {
	guest_describe "$PLAIN_PROGRAM" "$2" && arguments=("${guest_command[@]:1}")
}

# record_training BINARY OPTION...: attaches to a running QEMU, as one would in production, while
# its guest builds the package over and over.
record_training() {
	local status=0
	describe_job training "$GUEST_TRAINING_JOB-again" || return
	"$1" "${arguments[@]}" </dev/null &
	sleep 5
	[[ $* == *--frequency* ]] || set -- "$@" --frequency "$FREQUENCY"
	"$SPGO_BPF" --pid $! --output out --duration "$TRAINING_SECONDS" "${@:2}" || status=1
	kill $! && return "$status"
}
