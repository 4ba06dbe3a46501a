#!/usr/bin/env bats
# The .deb, and the examples of deployments. tests/slow/systemd.bats runs the unit.

load ../lib/common
load ../lib/recording
load ../lib/packages
load ../lib/containers

readonly SIDECAR=$DEPLOY/kubernetes/sidecar.yaml

setup_file() {
	! is_sanitized || return 0
	make_packages deb
	export INSTALLED=$BATS_FILE_TMPDIR/installed
	for package in "$PACKAGES"/*.deb; do
		dpkg-deb --extract "$package" "$INSTALLED"
	done
}

setup() {
	enter_test_directory
	require_plain_build
}

teardown() {
	stop_started
}

# records_without_the_checkout PROGRAM
records_without_the_checkout() {
	rm -rf out
	"${PROFILED_CC[@]}" "$WORKLOADS/biased.c" -o app
	# shellcheck disable=SC2016 # for the inner shell
	start unshare --mount sh -ec 'mount -t tmpfs gone "$SPGO_ROOT"
		[ ! -e "$BUILD" ] || mount -t tmpfs gone "$BUILD"
		exec "$1" -o out --interval 1 -- ./app 1000000000000' - "$1"
	wait_until test -s out/app.prof
	# shellcheck disable=SC2154 # set by start
	kill "$last"
	wait "$last" || true
	clang_applies out/app.prof
}

@test "lintian finds nothing in the packages" {
	run -0 --separate-stderr lintian --pedantic --fail-on error,warning,pedantic "$PACKAGES"/*.deb
	assert_equal "$output" ''
}

@test "the packages hold all that make install places" {
	make --silent --directory "$SPGO_ROOT" DESTDIR="$PWD/made" prefix=/usr install
	for name in spgo-bpf spgo-bpf@.service _spgo-bpf libspgo.so.0 spgo.h spgo.pc; do
		[[ $(find made -name $name) ]]
	done
	find made ! -type d -printf '%f\n' | while read -r name; do
		[[ $(find "$INSTALLED" -name "$name" -o -name "$name.gz") ]] || fail "it lacks $name"
	done
}

@test "installed from the .deb or by make install, it needs no checkout" {
	require_bpf
	records_without_the_checkout "$INSTALLED/usr/bin/spgo-bpf"
	make --silent --directory "$SPGO_ROOT" prefix="$PWD/local" install
	records_without_the_checkout "$PWD/local/bin/spgo-bpf"
}

@test "systemd accepts the template, and rates its exposure as low" {
	make --silent --directory "$SPGO_ROOT" prefix="$PWD/local" install
	unit=$PWD/local/lib/systemd/system/spgo-bpf@nginx.service
	run -0 systemd-analyze verify --man=no --recursive-errors=no "$unit"
	assert_equal "$output" ''
	systemd-analyze security --offline=yes --threshold=30 "$unit"
}

@test "the examples name this version's images, and ask for the same capabilities" {
	version=$(dpkg-deb --field "$DEB" Version)
	assert_equal "$(grep -rhoE 'image: localhost/spgo-.*' "$DEPLOY" | cut -d : -f 3 | sort -u)" "$version"
	assert_equal "$(yq -c '.services["spgo-bpf"] | [.command, .cap_add]' "$DEPLOY/compose.yaml")" \
		"$(container_of "$SIDECAR" spgo-bpf | jq -c '[.args, .securityContext.capabilities.add]')"
}
