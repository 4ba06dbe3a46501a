# shellcheck shell=bash
# Downloads Debian's binary and source packages without root, and without changing the machine's
# own apt state.

# shellcheck source=scripts/lib/cache.sh
source "$(dirname "${BASH_SOURCE[0]}")/cache.sh"

# The tests take their kernels and sources from this release, whichever one the machine runs.
DEBIAN_USUAL_RELEASE=bookworm

debian_state=$SPGO_TEST_CACHE/apt debian_architecture=amd64 debian_release=''

# debian_select RELEASE ARCHITECTURE: points the functions below at another release than the
# usual one. It lasts for the rest of the shell, so call it in a subshell.
debian_select() {
	debian_state=$SPGO_TEST_CACHE/apt-$1-$2 debian_release=$1 debian_architecture=$2
}

# Prints "URI SUITE" for each of Debian's own archives among the machine's sources. apt does the
# parsing, so one-line and deb822 files both work.
debian_archives() {
	local codename companions='-updates|-security'
	codename=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
	[[ $debian_release != *-backports ]] || companions=''
	# shellcheck disable=SC2016 # these are apt's variables
	apt-get indextargets --no-release-info --format '$(REPO_URI) $(RELEASE)' \
		'Created-By: Packages' 'Component: main' |
		grep -E " $codename($companions)?\$" |
		sed "s/ $codename/ ${debian_release:-$DEBIAN_USUAL_RELEASE}/" | sort -u
}

# debian_configure DIRECTORY
debian_configure() {
	local state=$1 keyring=/usr/share/keyrings/debian-archive-keyring.gpg uri suite

	if ! grep -qx ID=debian /etc/os-release; then
		echo "this downloads Debian's packages, from the mirror that apt uses. Run it on Debian, as in a container" >&2
		return 1
	fi
	mkdir -p "$state"/{lists/partial,cache,sources.list.d} || return
	debian_archives | while read -r uri suite; do
		echo "deb [signed-by=$keyring arch=$debian_architecture target=Packages] $uri $suite main"
		echo "deb-src [signed-by=$keyring target=Sources] $uri $suite main"
	done >"$state/sources.list"
	if [[ ! -s $state/sources.list ]]; then
		echo "apt's sources name no Debian archive; add one under /etc/apt" >&2
		return 1
	fi
	cat >"$state/apt.conf" <<-END
		Dir::Etc::SourceList "$state/sources.list";
		Dir::Etc::SourceParts "$state/sources.list.d";
		Dir::State::Lists "$state/lists";
		Dir::Cache "$state/cache";
		Dir::Cache::pkgcache "pkgcache.bin";
		APT::Architecture "$debian_architecture";
		Acquire::Retries "3";
		APT::Sandbox::User "$(id -un)";
		#clear APT::Update::Post-Invoke;
		#clear APT::Update::Post-Invoke-Success;
	END
}

# Call before the functions below. Archives drop superseded packages, so the lists must be fresh.
debian_update() (
	local state=$debian_state
	mkdir -p "$state" && exec 8>"$state.lock" && flock 8 || exit
	[[ -n $(find "$state" -maxdepth 1 -name updated -mmin -60) ]] && exit
	debian_configure "$state" && debian_apt apt-get --error-on=any update && touch "$state/updated"
)

# debian_apt apt-get|apt-cache ARGUMENT...: as on an empty system. apt would prefer a later version that this machine
# has installed, and then find no place to download it from.
debian_apt() {
	"$1" -q -c "$debian_state/apt.conf" -o Dir::State::status=/dev/null "${@:2}"
}

# debian_dependencies PACKAGE REGEX: prints the direct dependencies whose names match.
debian_dependencies() {
	LC_ALL=C debian_apt apt-cache depends "$1" | sed -n 's/^ *Depends: //p' | grep -E "$2"
}

# debian_closure PACKAGE...: prints the packages and all that they need on an empty system.
debian_closure() (
	set -o pipefail
	LC_ALL=C debian_apt apt-get --simulate --no-install-recommends install "$@" | awk '$1 == "Inst" { print $2 }'
)

# debian_unpack PACKAGE...: unpacks binary packages into the current directory.
debian_unpack() {
	local archive
	debian_apt apt-get download "$@" || return
	for archive in ./*.deb; do
		dpkg-deb --extract "$archive" . && rm "$archive" || return
	done
}

# The newest version that the mirror has. It may list a security update without holding its source.
debian_unpack_source() {
	local version
	debian_update || return
	for version in $(debian_apt apt-cache showsrc --only-source "$1" | sed -n 's/^Version: //p' | sort -rV); do
		debian_apt apt-get source --only-source --download-only "$1=$version" && break
		rm -f ./*.dsc
	done
	dpkg-source --no-check --extract ./*.dsc source
}

# debian_source PACKAGE: prints the directory of a source package, with Debian's patches applied.
debian_source() {
	local entry
	entry=$(cached "source-$1${debian_release:+-$debian_release}" debian_unpack_source "$1") && echo "$entry/source"
}
