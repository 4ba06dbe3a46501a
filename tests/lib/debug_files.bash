# shellcheck shell=bash
# For the tests of separate debug info: `load ../lib/debug_files`.

# split_off ELF DEBUG-FILE: moves the debug info and symbols out, and leaves no debuglink.
split_off() {
	mkdir -p "$(dirname "$2")" && objcopy --only-keep-debug "$1" "$2" && strip "$1"
}

# by_build_id ELF: the path of its debug file below a debug directory.
by_build_id() {
	build_id "$1" | sed -E 's|^(..)(.*)|.build-id/\1/\2.debug|'
}

# share_with_dwz ELF SUPPLEMENT LINK [DWZ-OPTION...]: moves to the supplement all that the program
# has in common with a copy of itself. The program then looks for it at LINK.
share_with_dwz() {
	cp "$1" "$1.twin" && mkdir -p "$(dirname "$2")" &&
		dwz "${@:4}" --multifile "$2" --multifile-name "$3" "$1" "$1.twin" && rm "$1.twin"
}
