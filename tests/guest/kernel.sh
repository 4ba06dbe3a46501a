# shellcheck shell=bash
# Debian's kernels, unpacked into the cache. KERNEL is 6.1 or 6.12.

# shellcheck source=scripts/lib/debian.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../scripts/lib/debian.sh"

# kernel_meta_package image|headers KERNEL
kernel_meta_package() {
	case $2 in
	6.1) echo "linux-$1-amd64" ;;
	6.12) echo "linux-$1-6.12-amd64" ;;
	*)
		echo "there is no guest kernel '$2'; choose 6.1 or 6.12" >&2
		return 1
		;;
	esac
}

# Lists the modules that mount the host's files, in an order in which they load.
kernel_boot_modules() {
	modprobe --dirname "$PWD" --set-version "$(<release)" --config /dev/null --show-depends \
		--all virtio_pci 9pnet_virtio 9p | awk '$1 == "insmod" && !seen[$2]++ { print $2 }'
}

kernel_unpack_image() {
	local package PATH=$PATH:/usr/sbin:/sbin

	debian_update && package=$(debian_dependencies "$1" '^linux-image-') &&
		debian_unpack "$package" || return
	echo "${package#linux-image-}" >release
	[[ -e lib ]] || ln -s usr/lib lib
	ln -s boot/vmlinuz-* vmlinuz && depmod --basedir . "$(<release)" &&
		kernel_boot_modules >boot-modules && [[ -s boot-modules ]]
}

# kernel_image KERNEL: prints a directory with vmlinuz, lib/modules, boot-modules and release.
kernel_image() {
	local meta_package
	meta_package=$(kernel_meta_package image "$1") &&
		cached "linux-image-$1" kernel_unpack_image "$meta_package"
}
