# shellcheck shell=bash
# The programs of an arm64 guest, which has them in place of the host's /usr.

# shellcheck source=scripts/lib/debian.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../scripts/lib/debian.sh"
# shellcheck source=scripts/lib/packages.sh
source "$SPGO_ROOT/scripts/lib/packages.sh"

readonly USERLAND_PROGRAMS='bash dash busybox-static coreutils diffutils findutils grep sed mawk util-linux procps kmod
	time jq bpftool make lua5.4'

# userland_unpack PACKAGE...: the release is the one that cross builds are linked against.
userland_unpack() {
	local closure packages

	debian_select trixie arm64 && debian_update && closure=$(debian_closure "$@") || return
	mapfile -t packages < <(grep -Ev -- '-dev(-|$)|python|perl' <<<"$closure")
	debian_unpack "${packages[@]}" && ln -s mawk usr/bin/awk
}

# userland_arm64: prints a directory with `usr`, which also has the libraries of spgo-bpf.
userland_arm64() {
	local packages

	read -ra packages <<<"${USERLAND_PROGRAMS//$'\n'/ } $(packages_in libraries) libcmocka0 libstdc++6"
	cached "userland-arm64-$(cache_key <<<"${packages[*]}")" userland_unpack "${packages[@]}"
}
