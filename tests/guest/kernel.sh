# shellcheck shell=bash
# Debian's kernels, unpacked into the cache. KERNEL is 6.1 or 6.12.

# shellcheck source=scripts/lib/debian.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../scripts/lib/debian.sh"

# kernel_meta_package KERNEL
kernel_meta_package() {
	case $1 in
	6.1) echo linux-image-amd64 ;;
	6.12) echo linux-image-6.12-amd64 ;;
	*)
		echo "there is no guest kernel '$1'; choose 6.1 or 6.12" >&2
		return 1
		;;
	esac
}

# Lists the modules that mount the host's files, in an order in which they load.
kernel_boot_modules() {
	modprobe --dirname "$PWD" --set-version "$(<release)" --config /dev/null --show-depends \
		--all virtio_pci 9pnet_virtio 9p |
		awk 'sub(/^insmod /, "") && sub(/ *$/, "") && !seen[$0]++'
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
	meta_package=$(kernel_meta_package "$1") &&
		cached "linux-image-$1" kernel_unpack_image "$meta_package"
}

# The headers are those of the cached image, which the meta package may have left behind since.
kernel_unpack_headers() {
	local package=linux-headers-$1 dependencies

	debian_update || return
	mapfile -t dependencies < <(debian_dependencies "$package" '^linux-(headers|kbuild)-')
	if ((${#dependencies[@]} == 0)); then
		echo "Debian no longer has $package; delete $SPGO_TEST_CACHE to get newer kernels" >&2
		return 1
	fi
	debian_unpack "$package" "${dependencies[@]}" &&
		sed -i "s| /usr/src/| $PWD/usr/src/|" "usr/src/$package/Makefile"
}

# Kbuild cannot cope with spaces, which the cache's path may have, so it works in a temporary
# directory. The module gets no BTF, which would need pahole.
kernel_build_module() {
	local release=$1 sources=$2 entry=$PWD scratch status=0

	scratch=$(mktemp -d) && cd "$scratch" || return
	kernel_unpack_headers "$release" && mkdir module && cp "$sources"/{Kbuild,*.c} module &&
		MAKEFLAGS='' make -C "usr/src/linux-headers-$release" M="$scratch/module" \
			CONFIG_DEBUG_INFO_BTF_MODULES= KCFLAGS=-Werror modules &&
		cp module/*.ko "$entry" || status=$?
	rm -rf "$scratch"
	return "$status"
}

# kernel_replay_pmu KERNEL: prints the path of the replay PMU's module.
kernel_replay_pmu() {
	local sources=$SPGO_ROOT/tests/guest/replay_pmu image release key entry

	image=$(kernel_image "$1") && release=$(<"$image/release") || return
	key=$(cat "$sources"/{Kbuild,*.c} | cache_key)
	entry=$(cached "replay-pmu-$release-$key" kernel_build_module "$release" "$sources") &&
		echo "$entry/replay_pmu.ko"
}
