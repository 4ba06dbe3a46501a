# shellcheck shell=bash
# For the tests of builds: `load ../lib/builds`, after common and profiles. Their program is biased.c, in
# which a profile shows in the machine code: the compiler tests for the likeliest target of an indirect call.

# expected_target ELF: the first that the function tests for.
expected_target() {
	objdump -d --disassemble=call_through "$1" | { grep -oE '(usual|rare)_target' || true; } | sed -n 1p
}

# For setup_file. Makes gcc.out and clang.out in $PROFILES, and exports gcc.afdo and clang.prof.
make_biased_profiles() {
	export PROFILES=$BATS_FILE_TMPDIR
	mkdir "$PROFILES"/{gcc,clang} && cd "$PROFILES" || return
	gcc -O2 -g "$WORKLOADS/biased.c" -o gcc/app
	clang-19 -O2 -g -fdebug-info-for-profiling "$WORKLOADS/biased.c" -o clang/app
	traced_edges gcc/app | store_counts gcc/app gcc.out
	traced_edges clang/app | store_counts clang/app clang.out
	"$SPGO_BPF" export gcc.out -o gcc.afdo
	"$SPGO_BPF" export clang.out -o clang.prof
}

# For setup: enters a project with app.c and spare.c, and a Makefile that ignores CFLAGS.
enter_project() {
	mkdir "$BATS_TEST_TMPDIR"/{app,tmp} && cd "$BATS_TEST_TMPDIR/app" || return
	unset MAKEFLAGS MAKELEVEL MFLAGS CC CFLAGS CPPFLAGS LDFLAGS LDLIBS SUDO_UID SUDO_GID
	unset RUSTFLAGS CARGO_ENCODED_RUSTFLAGS CARGO_TARGET_DIR
	export TMPDIR=$BATS_TEST_TMPDIR/tmp XDG_CACHE_HOME=$BATS_TEST_TMPDIR/cache CARGO_NET_OFFLINE=true
	cp "$WORKLOADS/biased.c" app.c
	echo 'int spare(int x) { return 3 * x; }' >spare.c
	# shellcheck disable=SC2016 # for make
	printf '%s\n' 'app: app.o spare.o' $'\t$(CC) -Werror $^ -o $@' '%.o: %.c' $'\t$(CC) -O2 -Wall -Werror -c $<' \
		'clean:' $'\trm -f app *.o' >Makefile
}

write_cargo_package() {
	printf '%s\n' '[package]' 'name = "app"' 'version = "1.0.0"' 'edition = "2021"' >Cargo.toml
	install -D -m 644 "$WORKLOADS/targets.rs" src/main.rs
}

# Nearly all of the program is in a shared library.
write_libtool_package() {
	rm Makefile
	printf '%s\n' 'AC_INIT([app], [1])' 'AM_INIT_AUTOMAKE([foreign])' LT_INIT AC_PROG_CC \
		'AC_CONFIG_FILES([Makefile])' AC_OUTPUT >configure.ac
	printf '%s\n' 'lib_LTLIBRARIES = libwork.la' 'libwork_la_SOURCES = app.c' 'bin_PROGRAMS = app' \
		'app_SOURCES = main.c' 'app_LDADD = libwork.la' >Makefile.am
	sed -i 's/^int main(/int work(/' app.c
	echo 'int work(int, char **); int main(int argc, char **argv) { return work(argc, argv); }' >main.c
	autoreconf --install
}

# write_debian_package: all but debian/rules, for the program `app`.
write_debian_package() {
	local maintainer='spgo-bpf <spgo-bpf@example.org>'
	mkdir -p debian
	echo 'app usr/bin' >debian/install
	printf '%s\n' 'Source: app' "Maintainer: $maintainer" 'Build-Depends: debhelper-compat (= 13)' \
		'Rules-Requires-Root: no' '' 'Package: app' 'Architecture: any' 'Description: test' >debian/control
	printf '%s\n' 'app (1) unstable; urgency=low' '' '  * Test.' '' \
		" -- $maintainer  Sun, 01 Mar 2020 00:00:00 +0000" >debian/changelog
}

# assert_recordable ELF: it has the debug info for a profile, and no profile yet.
assert_recordable() {
	"$SPGO_BPF" doctor "$1" || return
	assert_equal "$(expected_target "$1")" ""
}

# assert_optimized ELF MESSAGES
assert_optimized() {
	assert_equal "$(expected_target "$1")" usual_target
	assert_contains "$2" 'with the profile, covering 100'
}
