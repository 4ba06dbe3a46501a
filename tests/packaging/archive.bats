#!/usr/bin/env bats
# The archive for x86-64, and the image that is made of it. To save time its program is not optimized.
# tests/slow/dist.bats has `make dist` as users run it.

load ../lib/common
load ../lib/profiles
load ../lib/debug_files
load ../lib/recording
load ../lib/packages
load ../lib/containers

readonly SIDECAR=$DEPLOY/kubernetes/sidecar.yaml

setup_file() {
	! is_sanitized || return 0
	local quickly=(MACHINES=x86_64 DIST_BUILD="$BUILD/dist" DIST_CFLAGS='-O0 -U_FORTIFY_SOURCE')
	if ((EUID == 0)); then
		make_packages "${quickly[@]}" image
		unpack_image spgo-bpf
		make_app_image "$WORKLOADS/biased.c"
	else
		make_packages "${quickly[@]}" archives
	fi
	export UNPACKED=$BATS_FILE_TMPDIR/unpacked
	unpack_archive x86_64 "$UNPACKED"
}

setup() {
	enter_test_directory
	require_plain_build
	unset DEBUGINFOD_URLS
	SPGO_BPF=$UNPACKED/bin/spgo-bpf
}

teardown() {
	[[ ! -d runc ]] || delete_containers
	stop_started
}

# shows_samples COUNT: asks the sidecar to save, and tells whether /app has as many.
shows_samples() {
	[[ -e out/status.json ]] && runc kill "$(container_id spgo-bpf)" USR1 &&
		status_holds ".binaries[] | select(.path == \"/app\") | .samples >= $1"
}

# exports_as_before [OPTION...]: and says nothing.
exports_as_before() {
	"$SPGO_BPF" export out --threads 2 "$@" 2>&1 | cmp - expected
}

# build_with_counts COMPILER [FLAG...]: `app`, its counts in `out`, and their profile in `expected`.
build_with_counts() {
	rm -rf out app*
	build_shapes app "$@"
	random_edges app 100 | store_counts app out
	"$SPGO_BPF" export out >expected
	[[ -s expected ]]
}

pack_split_units() {
	llvm-dwp-19 -e app -o app.dwp && rm ./*.dwo
}

@test "it holds the manual, the completions and the unit, and leaves the directories of /usr/local as they are" {
	install -d -m 2775 local/{bin,man,share} && ln -s ../man local/share/man
	unpack_archive x86_64 local
	assert_equal "$(stat -c %a local/bin) $(readlink local/share/man)" '2775 ../man'
	cd local
	ls man/man1/spgo-bpf.1 share/{bash-completion/completions/spgo-bpf,zsh/site-functions/_spgo-bpf} \
		share/doc/spgo-bpf/{README.md,docs/installing.md,examples/demo.c}
	grep '^ExecStart=/usr/local/bin/spgo-bpf ' lib/systemd/system/spgo-bpf@.service
}

@test "it has the terms of each library that it bundles, and the texts that they refer to" {
	cd "$UNPACKED/share/doc/spgo-bpf/licences"
	for package in libc6-dev libgio-2.0-dev libdw-dev libiberty-dev libmicrohttpd-dev libsystemd-dev libzydis-dev libbpf-dev; do
		grep -x "Package: $package" packages
	done
	sed -n 's/^Package: //p' packages | xargs -n 1 grep -qi copyright
	grep 'GNU LESSER GENERAL PUBLIC LICENSE' texts/LGPL-{2.1,3}
	ls spgo-bpf texts/{GPL-2,GPL-3,LGPL-2}
	grep "spgo-bpf-$("$SPGO_BPF" --version | cut -d ' ' -f 2)-sources.tar" NOTICE
}

@test "in a root with nothing else, one command makes a profile of a program that uses musl" {
	require_bpf
	musl=$(cached musl unpack_musl)
	mkdir -p root/lib && cp "$musl/lib/x86_64-linux-musl/libc.so" root/lib/ld-musl-x86_64.so.1
	"${PROFILED_CC[@]}" -nostdlibinc -isystem "$musl/usr/include/x86_64-linux-musl" -nostdlib \
		-Wl,--dynamic-linker=/lib/ld-musl-x86_64.so.1 "$musl"/usr/lib/x86_64-linux-musl/{Scrt1,crti,crtn}.o \
		"$WORKLOADS/biased.c" -L"$musl/lib/x86_64-linux-musl" -lc -o root/app
	unpack_archive x86_64 'root/any where'

	in_bare_root root '/any where/bin/spgo-bpf' -F 2000 -- /app 100000000
	clang_applies root/spgo-out/app.prof
	in_bare_root root '/any where/bin/spgo-bpf' export spgo-out -o exported.prof
	cmp root/exported.prof root/spgo-out/app.prof
	in_bare_root root '/any where/bin/spgo-bpf' report spgo-out --html report.html
	grep -q decide root/report.html
}

unpack_musl() {
	debian_update && debian_unpack musl musl-dev
}

@test "the libraries come from Debian's archive, even where a later version is installed" {
	printf '%s\n' 'Package: musl' 'Status: install ok installed' 'Architecture: amd64' 'Version: 99' >status
	echo "Dir::State::status \"$PWD/status\";" >apt.conf
	debian_update
	APT_CONFIG=$PWD/apt.conf debian_apt apt-get download --print-uris musl | grep ' musl_1'
}

@test "it knows UTF-16 text without the C library's modules" {
	echo '  10100 0x10030/0x10100/P/-/-/9' | iconv -t UTF-16 >branches.txt
	run -1 "$SPGO_BPF" export branches.txt --binary "$SPGO_BPF" -o profile
	assert_contains "$output" 'is UTF-16 text'
}

@test "it serves metrics, and tells a service manager that it is ready" {
	require_bpf
	start "$TEST_TOOLS/notify_listener" manager >notified
	wait_until test -S manager
	start "$APP_IMAGE/root/app" 1000000000000
	# shellcheck disable=SC2154 # set by start
	NOTIFY_SOCKET=$PWD/manager start_recorder --pid "$last" --source ip --listen localhost:0
	wait_until grep -q ^READY=1 notified
	curl --silent --fail --max-time 60 --noproxy '*' "http://$(status .listen)/metrics" | grep ^spgo_info
	stop_recorder
}

@test "it finds an account that only a module of the name service knows" {
	require_bpf
	PROCESSES=$APP_IMAGE/root/app enter_public_directory
	install -d -o 54321 out && mkdir accounts
	printf '%s: files extrausers\n' passwd group >nsswitch.conf
	echo 'far:x:54321:54322::/far/home:/bin/sh' >accounts/passwd
	printf '%s\n' own:x:54322:far team:x:54323:far >accounts/group
	for user in '--user far' ''; do
		# shellcheck disable=SC2016,SC2086 # for the inner shells; an option and its value
		run -0 --separate-stderr unshare --mount sh -ec 'mount --bind nsswitch.conf /etc/nsswitch.conf
			mount --bind accounts /var/lib/extrausers; exec "$@"' - env SUDO_UID=54321 SUDO_GID=54322 \
			./spgo-bpf -o out --source ip $user -- sh -c 'echo $HOME $(id -u) $(grep Groups /proc/self/status)'
		assert_equal "$output" '/far/home 54321 Groups: 54322 54323'
	done
}

@test "it asks debuginfod through debuginfod-find, and does without" {
	build_with_counts g++ -O2 -g
	split_off app "server/buildid/$(build_id app)/debuginfo"
	mkdir empty
	export DEBUGINFOD_CACHE_PATH=$PWD/cache
	DEBUGINFOD_URLS=file://$PWD/server exports_as_before

	DEBUGINFOD_CACHE_PATH=$PWD/other-cache DEBUGINFOD_URLS=file://$PWD/empty run -1 "$SPGO_BPF" export out -o profile
	[[ $output == *'has no debug info'* && $output != *'from debuginfod'* ]]
	DEBUGINFOD_CACHE_PATH=$PWD/app/cache DEBUGINFOD_URLS=file://$PWD/server run -1 "$SPGO_BPF" export out -o profile
	assert_contains "$output" 'from debuginfod: '
	DEBUGINFOD_URLS=file://$PWD/server run -1 env PATH="$PWD/empty" "$SPGO_BPF" export out -o profile
	assert_contains "$output" 'Install debuginfod-find'
}

@test "it reads sections that are compressed with zstd, also in a debug file" {
	build_with_counts g++ -O2 -g
	objcopy --compress-debug-sections=zstd app
	readelf --section-details app | grep ZSTD
	exports_as_before
	split_off app app.debug
	readelf --section-details app.debug | grep ZSTD
	exports_as_before --debug-file app.debug
}

@test "it reads a .dwp file of DWARF 4 and 5, from clang and from GCC" {
	for compiler in 'clang++-19 -fdebug-info-for-profiling -gdwarf-'{4,5} 'g++ -gdwarf-4'; do
		# shellcheck disable=SC2086 # with its flags
		build_with_counts $compiler -O2 -gsplit-dwarf
		pack_split_units
		exports_as_before
	done
}

@test "a .dwp file may lie beside the stripped program or its debug file, and one of another build is named" {
	build_with_counts clang++-19 -O1 -g -fdebug-info-for-profiling -gsplit-dwarf
	pack_split_units && mv app.dwp other.dwp
	build_with_counts clang++-19 -O2 -g -fdebug-info-for-profiling -gsplit-dwarf
	pack_split_units
	objcopy --compress-debug-sections=zstd app.dwp
	split_off app symbols/app.debug
	exports_as_before --debug-file symbols/app.debug
	mv app.dwp symbols/app.debug.dwp
	exports_as_before --debug-file symbols/app.debug
	mv other.dwp symbols/app.debug.dwp
	run -1 "$SPGO_BPF" export out --debug-file symbols/app.debug -o profile
	assert_contains "$output" 'symbols/app.debug.dwp lacks them'
}

@test "the recorder reads a .dwp file, and keeps it for when the program is gone" {
	require_bpf
	for layout in whole stripped; do
		mkdir bin
		"${PROFILED_CC[@]}" -gsplit-dwarf -c "$WORKLOADS/biased.c" && clang-19 biased.o -o app
		pack_split_units && mv app app.dwp bin
		[[ $layout == whole ]] || { split_off bin/app bin/app.debug && objcopy --add-gnu-debuglink bin/app.debug bin/app; }
		"$SPGO_BPF" -o $layout --source ip -F 2000 -- bin/app 100000000
		clang_applies $layout/app.prof
		rm -r bin
		"$SPGO_BPF" export $layout | cmp - $layout/app.prof
	done
}

@test "the image has the archive's program" {
	require_root
	cmp "$PACKAGES"/localhost/spgo-bpf:*/root/usr/bin/spgo-bpf "$SPGO_BPF"
}

@test "a sidecar profiles its neighbour, and counts nothing outside" {
	require_bpf
	(($(</proc/sys/kernel/perf_event_paranoid) <= 2)) || skip "this kernel also wants SYS_ADMIN"
	"${PROFILED_CC[@]}" "$WORKLOADS/demo.c" -o outsider
	start ./outsider 1000000000
	start_container "$SIDECAR" app
	start_container "$SIDECAR" spgo-bpf app
	ln -s volumes/spgo-bpf out
	wait_until shows_samples 50
	wait_until test -s out/app.prof
	runc exec "$(container_id spgo-bpf)" cat app.prof >fetched.prof
	clang_applies fetched.prof
	stop_container spgo-bpf
	status_holds '.state == "finished" and all(.binaries[]; .path | endswith("outsider") | not)'
	[[ ! -e out/counts/$(build_id outsider) ]]
}
