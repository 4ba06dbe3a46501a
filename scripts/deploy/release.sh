# shellcheck shell=bash
# What the scripts that make archives, packages and images share.

# shellcheck source=scripts/lib/sysroot.sh
source "$(dirname "${BASH_SOURCE[0]}")/../lib/sysroot.sh"

# The release of Debian whose libraries the archives and the images bundle.
readonly BUNDLED_RELEASE=trixie
# shellcheck disable=SC2034 # for the scripts
readonly LICENCES=share/doc/spgo-bpf/licences

umask 022
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

fail() {
	echo "$1" >&2
	exit 1
}

# need COMMAND PACKAGE
need() {
	command -v "$1" >/dev/null || fail "this takes $1. On Debian, run as root: apt-get install $2"
}

# release_time: in seconds. It is the time of every file, so that the same source gives the same bytes.
release_time() {
	echo "${SOURCE_DATE_EPOCH:-$(git -C "$SPGO_ROOT" log -1 --format=%ct 2>/dev/null || date +%s)}"
}

# architecture_of x86_64|aarch64: prints the name that Debian and container images give a machine.
architecture_of() {
	case $1 in
	x86_64) echo amd64 ;;
	aarch64) echo arm64 ;;
	*) fail "there is no archive for '$1'. Set MACHINES to x86_64, aarch64 or both." ;;
	esac
}

# pack DIRECTORY NAME: prints a tar file of what is below DIRECTORY/NAME. It lists no directories, since unpacking
# into /usr/local would otherwise change their modes there, and replace those that are links.
pack() {
	(cd "$1" && find "$2" ! -type d -print0 | LC_ALL=C sort -z |
		tar --create --null --files-from - --mtime "@$(release_time)" --owner 0 --group 0 --numeric-owner \
			--mode a+rX,go-w)
}

# package_of SYSROOT SUFFIX: prints the package that has a file whose path ends so.
package_of() {
	local list
	list=$(awk -v end="$2" 'substr($0, length($0) - length(end) + 1) == end { print FILENAME; exit }' \
		"$1"/packages/*.list)
	[[ $list ]] || fail "$2 is from no package, so its licence is not known"
	basename "$list" .list
}

# credit SYSROOT DIRECTORY PACKAGE...: writes their licences there, with the texts that those refer to. The file
# `packages` gets their versions, in the format of dpkg's status.
credit() {
	local package text
	mkdir -p "$2/texts"
	for package in "${@:3}"; do
		cp "$1/usr/share/doc/$package/copyright" "$2/$package"
		grep -E '^(Package|Source|Version|Architecture):' "$1/packages/$package.control"
		printf 'Status: install ok installed\n\n'
	done >>"$2/packages"
	# Version 3 of the LGPL is a set of additions to the GPL.
	for text in GPL-3 LGPL-3 $(grep -rhoP 'common-licenses/\K[\w.-]*\w' "$2" | sort -u); do
		[[ ! -e $1/usr/share/common-licenses/$text ]] || cp "$1/usr/share/common-licenses/$text" "$2/texts"
	done
}

# source_of <CONTROL: prints NAME=VERSION for the source of each binary package.
source_of() {
	awk -v RS= '{
		name = version = ""
		for (i = 1; i < NF; i++) {
			if ($i == "Package:" || $i == "Source:") name = $(i + 1)
			if ($i == "Source:" && $(i + 2) ~ /^\(/) version = substr($(i + 2), 2, length($(i + 2)) - 2)
			if ($i == "Version:" && version == "") version = $(i + 1)
		}
		print name "=" version
	}'
}

fetch_source() {
	debian_select "$BUNDLED_RELEASE" "$2" && debian_update &&
		debian_apt apt-get source --only-source --download-only "$1"
}

# source_package NAME=VERSION ARCHITECTURE: prints a directory with the files of that source package.
source_package() {
	cached "source-package-${1//[=:~]/-}" fetch_source "$@"
}
