# shellcheck shell=bash
# For the tests of the archives, the .deb and the images: `load ../lib/packages`, after common.

export DEPLOY=$SPGO_ROOT/scripts/deploy

# Not for setup_file, where this bats cannot skip.
require_plain_build() {
	! is_sanitized || skip "a sanitized build is not packaged"
}

# make_packages TARGET...: for setup_file. Writes to $PACKAGES. A .deb has the build under test, and is $DEB.
make_packages() {
	export PACKAGES=$BATS_FILE_TMPDIR/packages
	make --silent --directory "$SPGO_ROOT" PACKAGES="$PACKAGES" PACKAGE_BUILD="$BUILD" "$@"
	DEB=$(echo "$PACKAGES"/spgo-bpf_*.deb)
	export DEB
}

# unpack_archive MACHINE DIRECTORY
unpack_archive() {
	mkdir -p "$2" && tar --extract --file "$PACKAGES"/spgo-bpf-*-"$1".tar.gz --directory "$2" --strip-components 1
}

# in_bare_root ROOT COMMAND...: with the kernel's /proc and /sys, and no environment.
in_bare_root() {
	mkdir -p "$1"/{proc,sys}
	# shellcheck disable=SC2016 # for the inner shell
	unshare --mount sh -ec 'mount -t proc proc "$1/proc"; mount --rbind /sys "$1/sys"
		exec env -i "$(command -v chroot)" "$@"' - "$@"
}

# clang_applies PROFILE: to tests/workloads/biased.c.
clang_applies() {
	"${PROFILED_CC[@]}" -fprofile-sample-use="$1" -Rpass-analysis=sample-profile \
		-c "$WORKLOADS/biased.c" 2>remarks
	grep -qE 'Applied [1-9][0-9]* samples from profile' remarks
}

# readme_example APP.C: prints a script, for root and an installed spgo-bpf, that runs the README's example in a new
# directory. It fails unless that ends with a rebuilt program that works, and a report.
readme_example() {
	cat <<-END
		set -ex
		cd "\$(mktemp -d)"
		cp '$1' app.c
		sudo() { "\$@"; }
		spgo-bpf() { case \$1 in optimize | bench) set -- "\$@" --rounds 1 ;; esac; command spgo-bpf "\$@"; }
		$(grep -E '^(sudo )?spgo-bpf .*(app|spgo-out)' "$SPGO_ROOT/README.md")
		[ "\$(./app-pgo 3)" = "\$(./app 3)" ]
		grep parse_value report.html >/dev/null
		test -s spgo-out/app.prof
	END
}
