# shellcheck shell=bash
# The packages that the scripts need on Debian 12 and 13, and their installation.

# packages_in LIST
packages_in() {
	case $1 in
	libraries)
		echo libc6-dev libbpf-dev libcap-dev libdw-dev libelf-dev libglib2.0-dev libjansson-dev \
			libxxhash-dev libzstd-dev libzydis-dev libdebuginfod-dev zlib1g-dev libiberty-dev \
			libmicrohttpd-dev libsystemd-dev
		;;
	build) echo gcc make pkg-config clang-19 bpftool "$(packages_in libraries)" ;;
	quick) echo bats libcmocka-dev g++ lld-19 llvm-19 libclang-rt-19-dev jq man-db procps dpkg-dev ;;
	test)
		echo "$(packages_in quick)" linux-perf time libcap2-bin qemu-system-x86 busybox-static \
			g++-12 libnss-extrausers cpio kmod bolt-19 dwz mold debuginfod libc6-dbg autofdo git curl valgrind cmake meson \
			ninja-build debhelper lintian runc buildah bash-completion prometheus rclone chromium \
			chromium-driver yq zsh systemd ca-certificates redis-server ccache automake libtool \
			qemu-user gcc-aarch64-linux-gnu g++-aarch64-linux-gnu
		;;
	drivers) echo libfdt-dev libpixman-1-dev libcap-ng-dev libattr1-dev libjemalloc-dev ;;
	slow) echo "$(packages_in drivers)" qemu-system-arm mmdebstrap clang-14 clang-16 clang-22 llvm-22 openssl tcl ;;
	programs) echo lua5.4 sqlite3 gzip xz-utils mawk qemu-user ;;
	servers) echo redis-server nginx-light wrk memcached libmemcached-tools ;;
	lint) echo clang-format-19 clang-tidy-19 libcmocka-dev shellcheck eslint ;;
	*)
		echo "there is no package list '$1'; choose build, quick, test, drivers, slow, programs, servers or lint" >&2
		return 1
		;;
	esac
}

packages_missing() {
	local package
	for package; do
		dpkg-query --show --showformat '${db:Status-Status}\n' "$package" 2>/dev/null |
			grep -qx installed || echo "$package"
	done
}

# packages_install LIST...: installs whatever is missing from the lists, and says so.
packages_install() {
	local list names wanted=()

	for list; do
		names=$(packages_in "$list") || return
		read -ra names <<<"$names"
		wanted+=("${names[@]}")
	done
	packages_install_named "${wanted[@]}"
}

# packages_install_named PACKAGE...
packages_install_named() {
	local missing as_root=()

	mapfile -t missing < <(packages_missing "$@" | sort -u)
	((${#missing[@]})) || return 0

	if ! command -v apt-get >/dev/null; then
		echo "This installs what it needs with apt. Without apt, run make check, for the quick tests." >&2
		return 1
	fi
	echo "Installing missing Debian packages: ${missing[*]}" >&2
	((EUID == 0)) || as_root=(sudo)
	# One unreachable third-party source fails the update, but need not stop the installation.
	"${as_root[@]}" apt-get -qq update >&2 || true
	if ! "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
		apt-get -qq install --no-install-recommends "${missing[@]}" >&2; then
		echo "Could not install them. On Debian 12 or 13, run as root: apt-get install ${missing[*]}" >&2
		return 1
	fi
}
