# shellcheck shell=bash
# For the tests of the .deb and the images: `load ../lib/packages`, after common.

export DEPLOY=$SPGO_ROOT/scripts/deploy

# Not for setup_file, where this bats cannot skip.
require_plain_build() {
	! is_sanitized || skip "a sanitized build is not packaged"
}

# make_packages TARGET...: for setup_file. Packs the build under test into $PACKAGES, and sets $DEB.
make_packages() {
	export PACKAGES=$BATS_FILE_TMPDIR/packages
	make --silent --directory "$SPGO_ROOT" PACKAGES="$PACKAGES" PACKAGE_BUILD="$BUILD" "$@"
	DEB=$(echo "$PACKAGES"/spgo-bpf_*.deb)
	export DEB
}
