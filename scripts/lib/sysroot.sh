# shellcheck shell=bash
# Cross-building. A sysroot is a directory with the headers and libraries of another system, here unpacked from
# Debian's packages. Making one takes apt, and no root. Building against one takes clang and lld.

# shellcheck source=scripts/lib/debian.sh
source "$(dirname "${BASH_SOURCE[0]}")/debian.sh"
# shellcheck source=scripts/lib/packages.sh
source "$(dirname "${BASH_SOURCE[0]}")/packages.sh"

# sysroot_machine amd64|arm64: prints the name that compilers and uname give one of Debian's architectures.
sysroot_machine() {
	case $1 in
	amd64) echo x86_64 ;;
	arm64) echo aarch64 ;;
	*) echo "spgo-bpf is built for amd64 and arm64, not for '$1'" >&2 && return 1 ;;
	esac
}

# Links such as libm.so -> /lib/libm.so.6 would lead to this machine's files.
sysroot_make_links_relative() {
	local link
	while read -r link; do
		ln -sfn "$(realpath -sm --relative-to "${link%/*}" ".$(readlink "$link")")" "$link" || return
	done < <(find . -type l -lname '/*')
}

# sysroot_packages RELEASE ARCHITECTURE PACKAGE...: sets `packages` to those, and the libraries that they need.
sysroot_packages() {
	local wanted=("${@:3}") gcc closure
	debian_select "$1" "$2" && debian_update && gcc=$(debian_dependencies gcc '^gcc-[0-9]+$') || return
	# clang takes its start-up files and its runtime from GCC.
	[[ " $* " != *' libc6-dev '* ]] || wanted+=("libstdc++-${gcc#gcc-}-dev")
	closure=$(debian_closure "${wanted[@]}") || return
	# Most of the rest is Python and other tools, which could not run here.
	mapfile -t packages < <(grep -E '^(z?lib|gcc-)|-dev$' <<<"$closure" | grep -Ev 'python|san[0-9]+$')
	packages+=("${@:3}")
}

# sysroot_unpack RELEASE ARCHITECTURE PACKAGE...: also keeps each package's control file and list of files.
sysroot_unpack() {
	local packages archive name directory
	sysroot_packages "$@" && debian_apt apt-get download "${packages[@]}" && mkdir packages || return
	for archive in *.deb; do
		name=packages/${archive%%_*}
		dpkg-deb --field "$archive" >"$name.control" && dpkg-deb --vextract "$archive" . >"$name.list" &&
			rm "$archive" || return
	done
	for directory in lib lib64; do
		[[ -e $directory ]] || ln -s "usr/$directory" . || return
	done
	sysroot_make_links_relative
}

# sysroot RELEASE ARCHITECTURE [PACKAGE...]: prints a cached sysroot, such as that of `trixie arm64`. It has the
# libraries of C, C++, spgo-bpf and its unit tests, and the further PACKAGEs with theirs. `qemu-aarch64 -L` runs
# programs from it.
sysroot() {
	local packages
	read -ra packages <<<"$(packages_in libraries) libcmocka-dev base-files ${*:3}"
	cached "sysroot-$1-$2-$(cache_key <<<"${packages[*]}")" sysroot_unpack "$1" "$2" "${packages[@]}"
}

# sysroot_newest RELEASE ARCHITECTURE PACKAGE...: prints a sysroot of only those, for what is shipped. It is made anew
# whenever Debian has updated one of its packages.
sysroot_newest() (
	local packages versions
	sysroot_packages "$@" >&2 && versions=$(debian_apt apt-get download --print-uris "${packages[@]}") || exit
	cached "sysroot-$1-$2-$(cut -d ' ' -f 2 <<<"$versions" | sort -u | cache_key)" sysroot_unpack "$@"
)

# sysroot_flags_for SYSROOT ARCHITECTURE: prints what makes clang compile and link for it.
sysroot_flags_for() {
	local machine
	machine=$(sysroot_machine "$2") || return
	echo "--target=$machine-linux-gnu --sysroot=$1 --start-no-unused-arguments -fuse-ld=lld --end-no-unused-arguments"
}

# sysroot_flags RELEASE ARCHITECTURE [PACKAGE...]: likewise.
sysroot_flags() {
	local root
	root=$(sysroot "$@") && sysroot_flags_for "$root" "$2"
}

# sysroot_make RELEASE ARCHITECTURE ARGUMENT...: runs make for that system. Give it a BUILD of its own.
sysroot_make() {
	local root flags
	root=$(sysroot "$1" "$2") && flags=$(sysroot_flags "$1" "$2") || return
	make --no-print-directory -C "$SPGO_ROOT" SYSROOT="$root" CC="\$(BPF_CLANG) $flags" "${@:3}"
}
