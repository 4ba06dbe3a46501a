# shellcheck shell=bash
# Builds the `autofdo` guest kernel with clang, and builds it again with a profile. For kernel.sh.
# The objects stay in the cache, so a build that was interrupted goes on where it stopped.

readonly AUTOFDO_KERNEL_CONFIG=$SPGO_ROOT/tests/guest/autofdo.config

# autofdo_kernel_make BUILD-DIRECTORY ARGUMENT...
autofdo_kernel_make() {
	kbuild_make "$1" LLVM=-19 LOCALVERSION=-autofdo "${@:2}"
}

# autofdo_kernel_compile BUILD-DIRECTORY ARGUMENT...
# Leaves what kernel_image promises in the current directory, with vmlinux and the module.
autofdo_kernel_compile() {
	autofdo_kernel_make "$1" --jobs "${KERNEL_JOBS:-$(nproc)}" "${@:2}" bzImage modules &&
		cp "$1"/{.config,vmlinux,fs/9p/9p.ko} . && cp "$1/arch/x86/boot/bzImage" vmlinuz &&
		cp "$1/include/config/kernel.release" release && echo "$PWD/9p.ko" >boot-modules
}

# autofdo_kernel_build KEY
autofdo_kernel_build() {
	local objects=$SPGO_TEST_CACHE/linux-autofdo-objects

	if ! grep -qsx "$1" "$objects/configured"; then
		kbuild_configure "$AUTOFDO_KERNEL_CONFIG" autofdo_kernel_make "$objects" || return
		echo "$1" >"$objects/configured"
	fi
	autofdo_kernel_compile "$objects"
}

autofdo_kernel_image() {
	local key

	key=$(kbuild_options "$AUTOFDO_KERNEL_CONFIG" | cache_key)
	if [[ ! -e $SPGO_TEST_CACHE/linux-autofdo-$key.done ]]; then
		packages_install_named "${KBUILD_PACKAGES[@]}" clang-19 lld-19 llvm-19 || return
		echo "Building the autofdo kernel, once; its log is $SPGO_TEST_CACHE/linux-autofdo-$key.log" >&2
	fi
	cached "linux-autofdo-$key" autofdo_kernel_build "$key"
}

# autofdo_kernel_rebuild PROFILE: into the current directory, which is then a KERNEL by its path.
# It is not recorded again, so it does without the types of its debug info, and is built sooner.
autofdo_kernel_rebuild() {
	local objects=$SPGO_TEST_CACHE/linux-autofdo-rebuilt image copy

	# Kbuild notices a new path, but not new contents.
	image=$(autofdo_kernel_image) && copy=$objects/$(cache_key <"$1").prof && mkdir -p "$objects" &&
		cp "$1" "$copy" && cp "$image/.config" "$objects" &&
		printf '%s\n' '# CONFIG_DEBUG_INFO_DWARF5 is not set' CONFIG_DEBUG_INFO_NONE=y >>"$objects/.config" &&
		autofdo_kernel_make "$objects" olddefconfig &&
		autofdo_kernel_compile "$objects" CLANG_AUTOFDO_PROFILE="$copy"
}
