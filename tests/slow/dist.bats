#!/usr/bin/env bats
# `make dist` and the images as they are released: optimized, and for both machines.
# shellcheck disable=SC2153 # make_packages sets PACKAGES

load ../lib/common
load ../lib/profiles
load ../lib/recording
load ../lib/packages

setup_file() {
	! is_sanitized || return 0
	make_packages DIST_BUILD="$BUILD/dist" dist image fleet-image
	export X86_64=$BATS_FILE_TMPDIR/x86_64 AARCH64=$BATS_FILE_TMPDIR/aarch64
	unpack_archive x86_64 "$X86_64"
	unpack_archive aarch64 "$AARCH64"
}

setup() {
	enter_test_directory
	require_plain_build
}

# blob IMAGE DIGEST
blob() {
	tar --extract --to-stdout --file "$PACKAGES/$1.tar" "blobs/${2/://}"
}

# extract_image IMAGE ARCHITECTURE DIRECTORY
extract_image() {
	local list manifest
	list=$(tar --extract --to-stdout --file "$PACKAGES/$1.tar" index.json | jq -r '.manifests[0].digest')
	manifest=$(blob "$1" "$list" | jq -er ".manifests[] | select(.platform.architecture == \"$2\").digest")
	mkdir "$3"
	blob "$1" "$(blob "$1" "$manifest" | jq -r '.layers[0].digest')" | tar --extract --gzip --directory "$3"
}

@test "each archive takes less than 5 MB, and its program needs no loader" {
	for archive in "$PACKAGES"/spgo-bpf-*-{x86_64,aarch64}.tar.gz; do
		assert_between "$(stat --format %s "$archive")" 1 5000000
	done
	readelf --program-headers --dynamic {"$X86_64","$AARCH64"}/bin/spgo-bpf >headers
	grep -q GNU_RELRO headers
	run -1 grep -E 'INTERP|NEEDED' headers
}

@test "made again, an archive has the same bytes" {
	make --silent --directory "$SPGO_ROOT" PACKAGES="$PWD" DIST_BUILD="$BUILD/dist" MACHINES=x86_64 archives
	cmp spgo-bpf-*-x86_64.tar.gz "$PACKAGES"/spgo-bpf-*-x86_64.tar.gz
}

@test "from the archive, it runs the README's example without the checkout" {
	require_bpf
	PATH=$X86_64/bin:$PATH unshare --mount bash -ec "mount -t tmpfs gone \"\$SPGO_ROOT\"
		$(readme_example "$X86_64/share/doc/spgo-bpf/examples/demo.c")" 3>&-
}

@test "the archive's program passes the cases of a .dwp file and of an AArch64 recording" {
	require_bpf
	require_shared cases/inputs
	for case in dwp-only aarch64-recording; do
		SPGO=$X86_64/bin/spgo-bpf "$SHARED/cases/inputs/$case"
	done
}

@test "both programs give the usual build's profile of Lua, also from a .dwp file" {
	lua_compile lua clang-19 -O2 -g -fdebug-info-for-profiling -gsplit-dwarf
	random_edges lua | store_counts lua out
	"$SPGO_BPF" export out >expected
	llvm-dwp-19 -e lua -o lua.dwp && rm ./*.dwo
	"$X86_64/bin/spgo-bpf" export out | cmp - expected
	qemu-aarch64 "$AARCH64/bin/spgo-bpf" export out | cmp - expected
}

@test "it reads what rustc's -Csplit-debuginfo=packed leaves" {
	require_command rustc
	rustc -O -Cdebuginfo=1 -Csplit-debuginfo=packed "$WORKLOADS/biased.rs" -o app
	random_edges app | store_counts app out
	"$X86_64/bin/spgo-bpf" export out --format llvm-text -o app.prof
	grep -E '^[^ ]*decide[^ ]*:[1-9]' app.prof
	rm app.dwp
	run "$X86_64/bin/spgo-bpf" export out --format llvm-text -o app.prof
	assert_contains "$output" '.dwo files'
}

@test "the archive for AArch64 records in an arm64 guest" {
	source "$SPGO_ROOT/scripts/lib/sysroot.sh"
	read -ra flags <<<"$(sysroot_flags trixie arm64)"
	"${PROFILED_CC[@]}" "${flags[@]}" "$WORKLOADS/biased.c" -o app
	cp "$AARCH64/bin/spgo-bpf" .
	"$SPGO_ROOT/tests/guest/run" --share . --timeout 1800 6.12-arm64-16k ./spgo-bpf -F 500 -o out -- ./app 30000000
	clang_applies out/app.prof
}

@test "each image has the archive's program for each machine, and tools that run" {
	for image in spgo-bpf spgo-fleet; do
		extract_image $image amd64 $image-x86_64
		extract_image $image arm64 $image-aarch64
		cmp $image-x86_64/usr/bin/spgo-bpf "$X86_64/bin/spgo-bpf"
		cmp $image-aarch64/usr/bin/spgo-bpf "$AARCH64/bin/spgo-bpf"
	done
	qemu-aarch64 -L spgo-bpf-aarch64 spgo-bpf-aarch64/usr/bin/cat --version
	for tool in bash jq rclone debuginfod-find tar; do
		qemu-aarch64 -L spgo-fleet-aarch64 spgo-fleet-aarch64/usr/bin/$tool --version
	done
}

@test "the sources have each bundled library, and link the program again with a changed one" {
	tar --extract --file "$PACKAGES"/spgo-bpf-*-sources.tar --strip-components 1
	for package in libc6-dev libgio-2.0-dev libdw-dev libmicrohttpd-dev libsystemd-dev libiberty-dev; do
		version=$(sed -n "/^Package: $package\$/,/^\$/s/^Version: \([^+]*\).*/\1/p" "$X86_64/share/doc/spgo-bpf/licences/packages")
		description=$(grep -lE "^ $package deb " libraries/*.dsc)
		grep -F "Version: $version" "$description"
		sed -n '/^Checksums-Sha256:/,/^[^ ]/p' "$description" | awk '/^ / { print $1, $3 }' | (cd libraries && sha256sum --check)
	done

	mkdir changed
	dpkg-source --no-check --extract libraries/libiberty_*.dsc libiberty
	sed -i 's/"(anonymous namespace)"/"(nameless  namespace)"/' libiberty/libiberty/cp-demangle.c
	(cd changed && clang-19 -w -fPIC -I../libiberty/include -DHAVE_{STDLIB_H,STRING_H,LIMITS_H,ALLOCA_H,UNISTD_H,DECL_BASENAME} \
		-include unistd.h -c ../libiberty/libiberty/{argv,cp-demangle,rust-demangle,safe-ctype,xexit,xmalloc,xstrdup}.c &&
		ar rcs libiberty.a ./*.o)
	env -u BUILD -u PACKAGES make --silent --directory spgo-bpf archives MACHINES=x86_64 RELINK="$PWD/changed" \
		DIST_CFLAGS='-O0 -U_FORTIFY_SOURCE'
	PACKAGES=spgo-bpf/build/packages unpack_archive x86_64 relinked
	grep -q 'nameless  namespace' relinked/bin/spgo-bpf
	relinked/bin/spgo-bpf --version
}
