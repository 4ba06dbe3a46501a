# shellcheck shell=bash
# Debian's kernels, unpacked into the cache. KERNEL is 6.1, 6.12, newest, debug, autofdo, or a full
# version that $KERNEL_NEWEST_SUITE still has, such as 6.18.5. For AArch64 it is 6.1-arm64,
# 6.12-arm64, or 6.12-arm64-16k, which has pages of 16 KB. An absolute path names a kernel's directory.

# shellcheck source=scripts/lib/debian.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../scripts/lib/debian.sh"
# shellcheck source=scripts/lib/packages.sh
source "$SPGO_ROOT/scripts/lib/packages.sh"
# shellcheck source=tests/guest/kbuild.sh
source "$SPGO_ROOT/tests/guest/kbuild.sh"
# shellcheck source=tests/guest/debug_kernel.sh
source "$SPGO_ROOT/tests/guest/debug_kernel.sh"
# shellcheck source=tests/guest/autofdo_kernel.sh
source "$SPGO_ROOT/tests/guest/autofdo_kernel.sh"

# It keeps up with unstable, and Debian 12 has its key.
readonly KERNEL_NEWEST_SUITE=trixie-backports

# Lists the modules that mount the host's files, in an order in which they load.
kernel_boot_modules() {
	modprobe --dirname "$PWD" --set-version "$(<release)" --config /dev/null --show-depends \
		--all virtio_pci 9pnet_virtio 9p |
		awk 'sub(/^insmod /, "") && sub(/ *$/, "") && !seen[$0]++'
}

# kernel_unpack_package PACKAGE
kernel_unpack_package() {
	local package=$1 parts PATH=$PATH:/usr/sbin:/sbin

	# Newer images are split into several packages.
	mapfile -t parts < <(debian_dependencies "$package" '^linux-(base|binary|modules)-[0-9]')
	debian_unpack "$package" "${parts[@]}" || return
	echo "${package#linux-image-}" >release
	[[ -e lib ]] || ln -s usr/lib lib
	ln -s "$(find . -type f -name 'vmlinuz*' -print -quit)" vmlinuz && depmod --basedir . "$(<release)" &&
		kernel_boot_modules >boot-modules && [[ -s boot-modules ]]
}

# kernel_is_arm64 NAME: of a kernel, a release or a package.
kernel_is_arm64() {
	[[ $1 == *-arm64* ]]
}

# kernel_unpack_image META-PACKAGE [SUITE]
kernel_unpack_image() {
	local package

	[[ -z ${2-} ]] || debian_select "$2" amd64
	! kernel_is_arm64 "$1" || debian_select bookworm arm64
	debian_update && package=$(debian_dependencies "$1" '^linux-image-') &&
		kernel_unpack_package "$package"
}

# kernel_unpack_version VERSION
kernel_unpack_version() {
	local package

	debian_select "$KERNEL_NEWEST_SUITE" amd64 && debian_update || return
	if ! package=$(debian_apt apt-cache pkgnames "linux-image-$1+" | grep -E '\+deb[0-9]+-amd64$'); then
		echo "$KERNEL_NEWEST_SUITE has no Linux $1" >&2
		return 1
	fi
	kernel_unpack_package "$package"
}

# kernel_image KERNEL: prints a directory with vmlinuz, boot-modules, release and any lib/modules.
kernel_image() {
	case $1 in
	6.1) cached linux-image-6.1 kernel_unpack_image linux-image-amd64 ;;
	6.12) cached linux-image-6.12 kernel_unpack_image linux-image-6.12-amd64 ;;
	6.1-arm64) cached "linux-image-$1" kernel_unpack_image linux-image-arm64 ;;
	6.12-arm64 | 6.12-arm64-16k) cached "linux-image-$1" kernel_unpack_image "linux-image-$1" ;;
	newest) cached linux-image-newest kernel_unpack_image linux-image-amd64 "$KERNEL_NEWEST_SUITE" ;;
	debug) debug_kernel_image ;;
	autofdo) autofdo_kernel_image ;;
	/*) echo "$1" ;;
	[0-9]*.*.*[0-9]) cached "linux-image-$1" kernel_unpack_version "$1" ;;
	*)
		echo "there is no guest kernel '$1'; choose 6.1, 6.12, newest, debug or autofdo, or for AArch64" \
			"6.1-arm64, 6.12-arm64 or 6.12-arm64-16k" >&2
		return 1
		;;
	esac
}

# The headers are those of the cached image, which the meta package may have left behind since.
kernel_unpack_headers() {
	local package=linux-headers-$1 common tools

	! kernel_is_arm64 "$1" || debian_select bookworm arm64
	debian_update || return
	if ! common=$(debian_dependencies "$package" '^linux-headers-') ||
		! tools=$(debian_dependencies "$package" '^linux-kbuild-'); then
		echo "Debian no longer has $package; delete $SPGO_TEST_CACHE to get newer kernels" >&2
		return 1
	fi
	debian_unpack "$package" "$common" || return
	# Kbuild's tools run on this machine.
	! kernel_is_arm64 "$1" || debian_select bookworm amd64
	debian_update && debian_unpack "$tools" &&
		sed -i "s| /usr/src/| $PWD/usr/src/|" "usr/src/$package/Makefile"
}

# Kbuild cannot cope with spaces, which the cache's path may have, so it works in a temporary
# directory. The module gets no BTF, which would need pahole.
kernel_build_module() {
	local release=$1 sources=$2 entry=$PWD scratch status=0 cross=()

	! kernel_is_arm64 "$release" || cross=(ARCH=arm64 CROSS_COMPILE=aarch64-linux-gnu-)
	scratch=$(mktemp -d) && cd "$scratch" || return
	kernel_unpack_headers "$release" && mkdir module && cp "$sources"/{Kbuild,*.c} module &&
		MAKEFLAGS='' make -C "usr/src/linux-headers-$release" M="$scratch/module" \
			CONFIG_DEBUG_INFO_BTF_MODULES= KCFLAGS=-Werror "${cross[@]}" modules &&
		cp module/*.ko "$entry" || status=$?
	rm -rf "$scratch"
	return "$status"
}

# kernel_build_debug_module IMAGE SOURCES
kernel_build_debug_module() {
	cp "$2"/{Kbuild,*.c} . && debug_kernel_make "$1/build" M="$PWD" KCFLAGS=-Werror modules
}

# kernel_replay_pmu KERNEL: prints the path of the replay PMU's module.
kernel_replay_pmu() {
	local sources=$SPGO_ROOT/tests/guest/replay_pmu image release key entry

	image=$(kernel_image "$1") && release=$(<"$image/release") || return
	key=$(cat "$sources"/{Kbuild,*.c} | cache_key)
	case $1 in
	newest | *.*.*)
		echo "modules for the kernel '$1' need a newer compiler; choose 6.1, 6.12 or debug" >&2
		return 1
		;;
	debug) entry=$(cached "replay-pmu-${image##*/}-$key" kernel_build_debug_module "$image" "$sources") ;;
	*) entry=$(cached "replay-pmu-$release-$key" kernel_build_module "$release" "$sources") ;;
	esac && echo "$entry/replay_pmu.ko"
}
