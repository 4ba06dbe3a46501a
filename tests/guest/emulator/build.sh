# shellcheck shell=bash
# Builds Debian's QEMU with the emulated PMU. The first build takes minutes, and needs the `drivers`
# packages. Its tree stays in the cache, so that a change to the PMU then takes seconds.

# shellcheck source=scripts/lib/qemu.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../../scripts/lib/qemu.sh"

readonly EMULATOR_SOURCES=$SPGO_ROOT/tests/guest/emulator

emulator_patched_files() {
	sed -n 's|^+++ b/||p' "$EMULATOR_SOURCES/hooks.patch"
}

# Only a PC with the devices that tests/guest/run uses. Its firmware is that of Debian's own QEMU.
emulator_configure() {
	local package
	package=$(debian_source qemu) && cp -a --link "$package" source && mkdir build && cd build || return
	printf 'CONFIG_%s=y\n' I440FX HPET VIRTIO_PCI VIRTIO_9P >../source/configs/devices/x86_64-softmmu/guest.mak
	qemu_configure ../source x86_64-softmmu --without-default-devices --with-devices-x86_64=guest \
		--enable-virtfs --enable-attr --enable-cap-ng --disable-qom-cast-debug \
		--firmwarepath=/usr/share/qemu:/usr/share/seabios
}

# emulator_update_sources TREE: replaces only the files that differ, so that ninja rebuilds no others.
emulator_update_sources() (
	local package
	package=$(debian_source qemu) && mkdir -p staged/target/i386/pmu && cd staged || exit
	emulator_patched_files | tar --create --directory "$package" --files-from - | tar --extract &&
		patch --strip 1 --fuzz 0 --no-backup-if-mismatch <"$EMULATOR_SOURCES/hooks.patch" &&
		cp "$EMULATOR_SOURCES"/*.[ch] target/i386/pmu &&
		find . -type f -print0 | xargs -0 -I {} install --compare -D --mode 644 {} "$1/source/{}"
)

emulator_compile() {
	local tree
	tree=$(cached "emulator-tree-$({ emulator_patched_files && declare -f emulator_configure; } | cache_key)" \
		emulator_configure) || return
	exec 7>"$tree/lock" && flock 7 && emulator_update_sources "$tree" &&
		ninja -C "$tree/build" -k 0 -j "$(nproc)" qemu-system-x86_64 && cp "$tree/build/qemu-system-x86_64" .
}

# Prints the path of the emulator.
emulator_build() {
	local entry
	entry=$(cached "emulator-$(cat "$EMULATOR_SOURCES"/{*.[ch],hooks.patch,build.sh} | cache_key)" \
		emulator_compile) && echo "$entry/qemu-system-x86_64"
}
