# shellcheck shell=bash
# Builds tests/workloads/toy_kernel.c in the current directory.

# toy_compile COMPILER-FLAG...
toy_compile() {
	"${TOY_CC:-clang-19}" -O2 -g -mcmodel=kernel -fno-pic -fno-asynchronous-unwind-tables "$@" \
		-c "$SPGO_ROOT/tests/workloads/toy_kernel.c" -o toy.o
}

# toy_kernel OUTPUT [COMPILER-FLAG...]: as on AArch64, _stext lies at no page boundary, after _text.
toy_kernel() {
	toy_compile -fdebug-info-for-profiling -mllvm -enable-fs-discriminator "${@:2}"
	cat >toy.ld <<-'EOF'
		SECTIONS {
			. = 0xffffffff81000000;
			.text : { _text = .; . += 0x190; _stext = .; *(.text*) }
			.init.data : {
				__start_mcount_loc = .; *(__mcount_loc) __stop_mcount_loc = .;
				__start_static_call_sites = .; *(.static_call_sites) __stop_static_call_sites = .;
				__start___jump_table = .; *(__jump_table) __stop___jump_table = .;
			}
			.notes : { *(.note.gnu.build-id) }
		}
	EOF
	ld --nmagic --build-id --script toy.ld --entry plain -z noexecstack --no-warn-rwx-segments toy.o -o "$1"
}

# toy_module OUTPUT VERMAGIC [COMPILER-FLAG...]
toy_module() {
	toy_compile "-DMODULE=\"$2\"" "${@:3}"
	ld --relocatable --build-id toy.o -o "$1"
}
