# shellcheck shell=bash
# Building guest kernels from Debian's newest source, for kernel.sh.

# shellcheck disable=SC2034 # for the files that build a kernel
readonly KBUILD_PACKAGES=(gcc make bc bison flex libelf-dev xz-utils)

# The machine's pahole is too old for this kernel's BTF. A newer one needs its own C library.
kbuild_unpack_pahole() {
	local libraries=$PWD/usr/lib/x86_64-linux-gnu packages

	debian_select "${KERNEL_NEWEST_SUITE%-backports}" amd64 && debian_update || return
	mapfile -t packages < <(debian_closure pahole | grep -E '^(pahole|lib|zlib)')
	debian_unpack "${packages[@]}" || return
	printf '#!/bin/bash\nexec %q --library-path %q %q "$@"\n' \
		"$libraries/ld-linux-x86-64.so.2" "$libraries" "$PWD/usr/bin/pahole" >pahole
	chmod +x pahole
}

kbuild_unpack_source() {
	local package

	debian_select "$KERNEL_NEWEST_SUITE" amd64 && debian_update &&
		package=$(debian_dependencies linux-source '^linux-source-') &&
		debian_unpack "$package" && tar --extract --strip-components 1 --file usr/src/*.tar.xz &&
		rm -r usr/src usr/share
}

# kbuild_make BUILD-DIRECTORY ARGUMENT...
kbuild_make() {
	local source pahole

	source=$(cached linux-source kbuild_unpack_source) &&
		pahole=$(cached pahole kbuild_unpack_pahole)/pahole || return
	MAKEFLAGS='' make -C "$source" O="$1" PAHOLE="$pahole" "${@:2}"
}

# kbuild_options CONFIG: without its comments.
kbuild_options() {
	grep -E '^(# )?CONFIG_' "$1"
}

# kbuild_configure CONFIG MAKE BUILD-DIRECTORY: MAKE is a function like kbuild_make.
# Kconfig silently drops an option that is misspelled, or whose dependencies are missing.
kbuild_configure() {
	"$2" "$3" tinyconfig && cat "$1" >>"$3/.config" && "$2" "$3" olddefconfig || return
	if kbuild_options "$1" | grep -vxFf "$3/.config"; then
		echo "these lines of $1 had no effect" >&2
		return 1
	fi
}
