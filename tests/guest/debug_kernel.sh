# shellcheck shell=bash
# Builds the `debug` guest kernel from Debian's source, for kernel.sh.

readonly DEBUG_KERNEL_CONFIG=$SPGO_ROOT/tests/guest/debug.config

# debug_kernel_make BUILD-DIRECTORY ARGUMENT...
debug_kernel_make() {
	kbuild_make "$1" CC=gcc LOCALVERSION=-debug "${@:2}"
}

# Leaves what kernel_image promises, and build/vmlinux to decode reports with.
debug_kernel_build() {
	kbuild_configure "$DEBUG_KERNEL_CONFIG" debug_kernel_make "$PWD/build" &&
		debug_kernel_make "$PWD/build" --jobs "$(nproc)" bzImage modules &&
		ln -s build/arch/x86/boot/bzImage vmlinuz &&
		cp build/include/config/kernel.release release && touch boot-modules
}

debug_kernel_image() {
	local key

	key=$(kbuild_options "$DEBUG_KERNEL_CONFIG" | cache_key)
	if [[ ! -e $SPGO_TEST_CACHE/linux-debug-$key.done ]]; then
		packages_install_named "${KBUILD_PACKAGES[@]}" || return
		echo "Building the debug kernel, once; its log is $SPGO_TEST_CACHE/linux-debug-$key.log" >&2
	fi
	cached "linux-debug-$key" debug_kernel_build
}
