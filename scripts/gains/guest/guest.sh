# shellcheck shell=bash
# A riscv64 Linux guest that builds Debian's source packages, as a workload for qemu-system-riscv64.
# It boots once. Every run resumes from the state saved then, so that its time is the build's.

GUEST_SCRIPTS=$(realpath "$(dirname "${BASH_SOURCE[0]}")")
# shellcheck source=scripts/lib/debian.sh
source "$GUEST_SCRIPTS/../../lib/debian.sh"

# shellcheck disable=SC2034 # for the scripts that source this
{
	GUEST_TRAINING_JOB=zlib
	GUEST_TRAINED_JOB=zlib-part
	GUEST_TIMING_JOBS=(hostname bzip2 ed)
	GUEST_TUNING_JOB=figlet
}
GUEST_PACKAGES=(zlib hostname bzip2 ed figlet)

# guest_job_title JOB
guest_job_title() {
	case $1 in
	zlib) echo 'zlib: configure and make, -O2' ;;
	zlib-part) echo 'zlib: two objects, -O2' ;;
	hostname) echo 'hostname: make, -O2' ;;
	bzip2) echo 'bzip2: make bzip2recover, -O2' ;;
	ed) echo 'ed: configure and four objects, -O0' ;;
	figlet) echo 'FIGlet: chkfont and one object, -O2' ;;
	*)
		echo "the guest has no job named $1" >&2
		return 1
		;;
	esac
}

# Debian 13 is the first release for riscv64.
guest_select_release() {
	debian_select trixie riscv64 && debian_update
}

guest_unpack_tools() {
	local packages
	guest_select_release || return
	packages=$(debian_closure gcc make libc6-dev dash coreutils sed grep findutils diffutils) || return
	# shellcheck disable=SC2086 # one word for each package
	debian_unpack $packages && ln -s usr/bin usr/lib . && ln -s gcc usr/bin/cc &&
		rm -rf usr/share/{doc,info,locale,man}
}

guest_unpack_kernel() {
	guest_select_release &&
		debian_unpack opensbi busybox-static "$(debian_dependencies linux-image-riscv64 ^linux-image)"
}

# guest_source PACKAGE: zlib is Debian 13's, and the other sources are those of the machine's release.
guest_source() (
	[[ $1 != zlib ]] || debian_select trixie riscv64
	debian_source "$1"
)

# guest_make_disk TOOLS: writes `disk`, with the tools and the sources.
guest_make_disk() {
	local package tree
	cp -al "$1" root && mkdir -p root/{dev,tmp,sources} &&
		cp "$GUEST_SCRIPTS"/{build,restart_timer.c} root || return
	for package in "${GUEST_PACKAGES[@]}"; do
		tree=$(guest_source "$package") && cp -r "$tree" "root/sources/$package" || return
	done
	find root/sources -exec touch -h -d 2025-01-01 {} + &&
		PATH=$PATH:/usr/sbin mke2fs -q -t ext4 -b 4096 -O ^has_journal -d root disk 512M && rm -r root
}

# guest_make_boot_files KERNEL: writes `firmware`, `kernel` and `initramfs`.
guest_make_boot_files() {
	local module order=10
	cp "$1/usr/lib/riscv64-linux-gnu/opensbi/generic/fw_dynamic.bin" firmware &&
		cp "$1"/boot/vmlinux-* kernel && mkdir -p early/modules &&
		cp "$1/usr/bin/busybox" "$GUEST_SCRIPTS/init" early || return
	for module in virtio_mmio virtio_blk crc16 crc32c_generic mbcache jbd2 ext4; do
		order=$((order + 1))
		xz -dc "$(find "$1" -name "$module.ko.xz")" >"early/modules/$order-$module.ko" || return
	done
	(cd early && find . | cpio --quiet -o -H newc -R 0:0) >initramfs && rm -r early
}

# guest_machine QEMU DIRECTORY JOB: sets guest_command to what booting and resuming share. The job's
# name travels as the disk's serial number, so it has at most 20 characters.
guest_machine() {
	guest_command=("$1" -M virt -accel tcg -smp 1 -m 256M -seed 1 -nodefaults -display none -no-reboot
		-drive "if=none,id=root,format=raw,readonly=on,file=${2//,/,,}/disk"
		-device "virtio-blk-device,drive=root,serial=$3")
}

# Prints the monitor's commands once the guest is ready. The empty lines fail if QEMU has ended.
guest_save_when_ready() {
	local deadline=$((SECONDS + 1200))
	while ! grep -qs ^ready console && ((SECONDS < deadline)) && echo; do
		sleep 1
	done
	printf '%s\n' 'migrate_set_parameter max-bandwidth 10G' 'migrate "exec:cat >state"' quit
}

# guest_boot QEMU: writes the guest's files, and its `state` as it waits for a job.
guest_boot() {
	local tools kernel
	# A paused guest sees its clock jump, which must not look like a stall.
	local options=(console=ttyS0 quiet loglevel=1 panic=-1 nowatchdog rcupdate.rcu_cpu_stall_suppress=1
		sysctl.kernel.hung_task_timeout_secs=0 norandmaps randomize_kstack_offset=off)

	tools=$(cached guest-tools guest_unpack_tools) && kernel=$(cached guest-kernel guest_unpack_kernel) &&
		guest_make_disk "$tools" && guest_make_boot_files "$kernel" || return
	guest_machine "$1" "$PWD" none
	guest_save_when_ready | "${guest_command[@]}" -bios firmware -kernel kernel -initrd initramfs \
		-append "${options[*]}" -serial file:console -monitor stdio >monitor
	cat console
	grep -q ^ready console && [[ -s state ]] && rm firmware kernel initramfs
}

# guest_describe QEMU JOB
#
# Sets the array guest_command to a QEMU command that runs JOB. Give it /dev/null as standard input.
# JOB-again never ends. It prints a checksum of what the guest built, or exits with 1 after the end of the build's log.
guest_describe() {
	local qemu key entry
	guest_job_title "${2%-again}" >/dev/null && qemu=$(realpath -e "$(command -v "$1" || echo "$1")") || return
	key=$(cat "$GUEST_SCRIPTS"/{guest.sh,init,build,restart_timer.c} | cache_key)
	entry=$(cached "guest-$key" guest_boot "$qemu") || return
	guest_machine "$1" "$entry" "$2"
	guest_command+=(-bios none -serial stdio -incoming "exec:exec cat ${entry@Q}/state")
}
