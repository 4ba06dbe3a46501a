#!/usr/bin/env bats
# A new user on Debian 13, which starts as little more than apt and git. The tests share that root, in order.

load ../lib/common
load ../lib/packages

bootstrap() {
	local sources
	debian_select trixie amd64
	mapfile -t sources < <(debian_archives | sed 's/.*/deb & main/')
	mmdebstrap --variant=minbase --include=git trixie root "${sources[@]}"
}

# new_root DIRECTORY: it reaches the mirror as this machine does.
new_root() {
	local entry
	entry=$(cached root-trixie bootstrap) && cp -a "$entry/root" "$1" && cp /etc/{hosts,resolv.conf} "$1/etc"
}

# inside ROOT SCRIPT
inside() {
	# shellcheck disable=SC2016 # for the inner shell
	unshare --mount --pid --fork --kill-child sh -ec 'mount --rbind "$1" "$1"
		mount -t proc proc "$1/proc"; mount --rbind /sys "$1/sys"; mount --rbind /dev "$1/dev"
		cd "$1"; mount --move . /; exec chroot . env -i HOME=/root PATH=/usr/local/bin:/usr/sbin:/usr/bin bash -ec "$2"' \
		- "$1" "$2" </dev/null 3>&-
}

setup_file() {
	export ROOT=$BATS_FILE_TMPDIR/root
	((EUID == 0)) || return 0
	new_root "$ROOT"
	# The tree as it is, with any changes that are not yet committed.
	git=(git --git-dir "$ROOT/srv/spgo-bpf.git")
	"${git[@]}" init --quiet --bare
	"${git[@]}" --work-tree "$SPGO_ROOT" add --all
	"${git[@]}" --work-tree "$SPGO_ROOT" -c user.name=test -c user.email=test@example.com commit --quiet --message tree
	inside "$ROOT" 'git clone --quiet file:///srv/spgo-bpf.git /clone'
}

setup() {
	require_bpf
}

@test "scripts/demo installs what it lacks, builds, and prints a gain" {
	run -1 inside "$ROOT" /clone/scripts/needs
	assert_contains "$output" 'apt-get install make gcc libc6-dev clang-19 bpftool'
	run -0 inside "$ROOT" 'WERROR=1 DEMO_ROUNDS=2 /clone/scripts/demo'
	assert_contains "$output" 'Installing missing Debian packages'
	assert_contains "$output" '95% interval'
}

@test "installed from the clone, it runs the README's example without the clone" {
	inside "$ROOT" "make -C /clone install && cp /clone/tests/workloads/demo.c /srv && mount -t tmpfs gone /clone
		$(readme_example /srv/demo.c)"
	inside "$ROOT" 'make -C /clone uninstall'
}

@test "the quick tests pass" {
	run -0 inside "$ROOT" 'WERROR=1 /clone/scripts/test --quick'
	[[ ${lines[-1]} =~ ^[1-9][0-9]+\ passed,\ 0\ failed ]]
}

@test "the packages of the other tests exist" {
	# shellcheck disable=SC2016 # for the inner shell
	inside "$ROOT" 'source /clone/scripts/lib/packages.sh; apt-get --simulate -qq install $(packages_in test)'
}

@test "make deb gives packages that install on a bare system, and run the README's example" {
	inside "$ROOT" 'apt-get -qq install --no-install-recommends debhelper; make -C /clone deb'
	bare=$BATS_TEST_TMPDIR/bare
	new_root "$bare"
	cp "$ROOT"/clone/build/packages/*.deb "$bare/srv"
	run -0 inside "$bare" 'apt-get -qq update; apt-get -qq install /srv/*.deb; spgo-bpf --version'
	[[ -e $bare/usr/lib/systemd/system/spgo-bpf@.service ]]

	inside "$ROOT" "apt-get -qq install /clone/build/packages/spgo-bpf_*.deb && mount -t tmpfs gone /clone
		$(readme_example /usr/share/doc/spgo-bpf/examples/demo.c)"
}

@test "make archives works there too" {
	inside "$ROOT" "make -C /clone archives MACHINES=x86_64 DIST_CFLAGS='-O0 -U_FORTIFY_SOURCE'"
	PACKAGES=$ROOT/clone/build/packages unpack_archive x86_64 "$BATS_TEST_TMPDIR"
	"$BATS_TEST_TMPDIR/bin/spgo-bpf" --version
}
