# shellcheck shell=bash
# The debug info of a guest kernel of Debian's. Its package has 1 GB, and unpacks to 7 GB.

# shellcheck source=tests/guest/kernel.sh
source "$(dirname "${BASH_SOURCE[0]}")/kernel.sh"

# Both files lie early in the archive. tar stops after them, so its status is the one that counts.
kernel_unpack_debug_info() (
	local release=$1 root=./usr/lib/debug

	set +o pipefail
	debian_update && debian_apt apt-get download "linux-image-$release-dbg" || exit
	dpkg-deb --fsys-tarfile ./*.deb | tar --extract --occurrence "$root/boot/vmlinux-$release" \
		"$root/lib/modules/$release/kernel/drivers/block/loop.ko" && rm ./*.deb
)

# kernel_debug_info KERNEL: prints the root of its unpacked package, with vmlinux and loop.ko.
kernel_debug_info() {
	local image release

	image=$(kernel_image "$1") && release=$(<"$image/release") &&
		cached "linux-debug-info-$release" kernel_unpack_debug_info "$release"
}
