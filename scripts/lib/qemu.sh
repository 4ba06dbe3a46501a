# shellcheck shell=bash
# QEMU, built from Debian's source package: a large program to profile. It takes minutes, and needs
# the `slow` packages.

# shellcheck source=scripts/lib/debian.sh
source "$(dirname "${BASH_SOURCE[0]}")/debian.sh"

# qemu_program TARGET: the emulator's name, for x86_64-linux-user or riscv64-softmmu for example.
qemu_program() {
	case $1 in
	*-softmmu) echo "qemu-system-${1%-softmmu}" ;;
	*) echo "qemu-${1%-linux-user}" ;;
	esac
}

# qemu_configure SOURCE TARGET [OPTION...]: prepares the current directory to build as little as it can.
qemu_configure() {
	# QEMU needs no C++, but would link with the machine's if that takes the flags.
	"$1/configure" --target-list="$2" --cxx=false --with-git-submodules=ignore --without-default-features \
		--disable-werror --disable-debug-info --disable-install-blobs "${@:3}"
}

# qemu_compile TARGET COMPILER [FLAG...]: builds in the current directory, without caching.
qemu_compile() {
	local package
	package=$(debian_source qemu) &&
		qemu_configure "$package" "$1" --cc="$2" --extra-cflags="${*:3}" &&
		ninja -j "$(nproc)" "$(qemu_program "$1")"
}

# qemu_build TARGET COMPILER [FLAG...]: prints the path of a cached emulator. The cache does not
# notice when a file that a flag names changes, so use qemu_compile to apply a profile.
qemu_build() {
	local entry
	entry=$(cached "qemu-$(printf '%s\n' "$@" | cache_key)" qemu_compile "$@") &&
		echo "$entry/$(qemu_program "$1")"
}

# qemu_build_clang [TARGET]: prints the path of QEMU as clang builds it for profiling. The default
# target runs this machine's own programs.
# shellcheck disable=SC2120
qemu_build_clang() {
	qemu_build "${1:-x86_64-linux-user}" clang-19 -O2 -g -fdebug-info-for-profiling
}
