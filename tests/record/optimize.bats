#!/usr/bin/env bats
# spgo-bpf optimize.
# shellcheck disable=SC2154,SC2016 # `run` sets stderr; many commands are for other shells

load ../lib/common
load ../lib/profiles
load ../lib/builds
load ../lib/recording

TRAIN='./app 20000000'

setup() {
	prepare_to_record
	enter_project
}

teardown() {
	stop_started
}

# optimize OPTION...: with short steps.
optimize() {
	"$SPGO_BPF" optimize --rounds 2 --max-training 1m "$@"
}

assert_no_litter() {
	assert_equal "$(find . "$TMPDIR" -name '.spgo-*' -o -name 'spgo-bpf-*' -o -name plain)" ""
}

@test "plain make is rebuilt without cleaning, each build gets its turns, and a second run works too" {
	run -0 --separate-stderr optimize --build make --train "$TRAIN" --json \
		--time 'objdump -d --disassemble=call_through app | grep -c usual_target >>seen; ./app 2000000'
	assert_optimized app "$stderr"
	[[ $stderr != *'rebuild with'* ]]
	jq -e '(.saved_percent | numbers) and .interval_percent > 0 and .enough and .units == 2 and
		.covered_percent > 99 and (.timed_on_training_load | not)' <<<"$output"
	assert_equal "$(grep -cx 0 seen)" "$(grep -cvx 0 seen)"
	[[ -s seen && -e spgo-out/app.afdo ]]
	assert_no_litter

	run -0 --separate-stderr optimize -q --build make --train "$TRAIN"
	assert_contains "$output" 'timed on the training load'
	assert_equal "$(expected_target app)" usual_target
	[[ $stderr != *step* ]]
}

@test "--lto goes to the optimized build alone" {
	run -0 optimize --lto --build make --train "$TRAIN" --time 'nm app | grep -c "T spare" >>seen; ./app 2000000'
	assert_optimized app "$output"
	assert_equal "$(sort -u seen | xargs)" '0 1'
	assert_contains "$output" 'spgo-bpf build --lto --profile spgo-out --'
	[[ $output != *'gains little'* ]]
}

@test "a tree that was built before and has one edit is built whole" {
	make && touch spare.c
	wait_until test spare.c -nt spare.o
	run -0 optimize --build make --train "$TRAIN"
	assert_optimized app "$output"
}

@test "a timed command that runs a copy, or builds, gives no figure" {
	run -1 optimize --build 'make && cp app copy' --train "$TRAIN" --time './copy 2000000'
	assert_contains "$output" 'the timed command runs nothing that was rebuilt'
	run -1 optimize --build make --train "$TRAIN" --time './app 1 && cp app new && mv new app'
	assert_contains "$output" 'the timed command has replaced or removed'
	assert_equal "$(expected_target app)" usual_target
	run -2 optimize --build make --train 'cargo run --release'
	assert_no_litter
}

@test "a training command that never ends is ended" {
	run -0 optimize --build make --train "$TRAIN; sleep 600 & echo \$! >sleeper; wait" --time "$TRAIN" --max-training 5s
	assert_optimized app "$output"
	run -1 kill -0 "$(<sleeper)"
}

@test "a shared library from libtool, which a failed rebuild puts back with its links" {
	require_command libtoolize
	write_libtool_package
	./configure --disable-static
	run -0 optimize --build make --train "$TRAIN" -o out
	assert_optimized .libs/libwork.so "$output"
	run -1 optimize --build '[ ! -e once ] && touch once && make || ! rm .libs/libwork.so*' --train "$TRAIN" -o out
	assert_contains "$output" 'step 3 of 4'
	./app 1
}

@test "Cargo, twice" {
	require_command cargo
	write_cargo_package
	for _ in 1 2; do
		run -0 optimize --build 'cargo build --release' --train 'target/release/app 20000000'
		assert_equal "$(expected_target target/release/app)" usual_target
	done
}

@test "under sudo, all files are the user's, and no command has privilege" {
	public=$(mktemp -d -p /tmp)
	cp ./* "$SPGO_BPF" "$public" && chown -R nobody: "$public" && cd "$public"
	local note='(id -u; grep CapEff /proc/self/status) | xargs >>who'
	TMPDIR=$public SUDO_UID=65534 SUDO_GID=65534 ./spgo-bpf optimize --rounds 2 --build "$note; make CC=clang-19" \
		--train "$note; $TRAIN" --time "$note; ./app 2000000"
	assert_equal "$(sort -u who)" '65534 CapEff: 0000000000000000'
	assert_equal "$(find . ! -user nobody)" ""
	assert_equal "$(expected_target app)" usual_target

	run -1 setpriv --reuid nobody --regid nogroup --clear-groups ./spgo-bpf optimize --build 'touch built' --train true
	assert_contains "$output" 'Run it with sudo'
	[[ ! -e built ]]
}

@test "a failure before the rebuild names its step" {
	run -1 optimize --build 'make CC=no-such-cc' --train "$TRAIN"
	assert_contains "$output" 'step 1 of 4, building, stopped: the build failed with exit status 2 before any compiler ran'
	run -1 optimize --build 'gcc app.c -o app' --train "$TRAIN"
	assert_contains "${lines[-1]}" 'nothing was compiled with optimization'
	run -1 optimize --build 'rm -r out; make' -o out --train "$TRAIN"
	assert_contains "${lines[-1]}" 'the build removes out, and would take the counts with it'
	make clean
	run -1 optimize --build make --train 'exit 5'
	assert_contains "$output" 'step 2 of 4, recording, stopped: the training command failed with exit status 5'
	run -1 optimize --build make --train true
	assert_contains "$output" 'step 2 of 4, recording, stopped: the training command '
	./app 1
	run -2 optimize --build make -j2 --train true
	run -2 optimize --build make
	assert_contains "$output" 'optimize needs --train'
}

@test "a training command that runs another program is refused" {
	gcc -O2 -g -DOTHER app.c -o ../other
	sleep 0.1
	run -1 optimize --build make --train '../other 20000000'
	assert_contains "$output" 'the training command ran nothing that the build made'
}

@test "a rebuild that fails or is interrupted puts the plain program back" {
	run -1 optimize --build 'make clean; [ ! -e plain-app ] && make && cp app plain-app' --train "$TRAIN"
	assert_contains "$output" 'step 3 of 4, rebuilding with the profile, stopped: the build failed'
	assert_contains "$output" 'The plain programs and libraries are in place, and the counts are in spgo-out.'
	cmp app plain-app
	./app 1

	rm plain-app
	start "$SPGO_BPF" optimize --train "$TRAIN" 2>log \
		--build 'make clean; [ -e plain-app ] && touch ready && exec sleep 100; make && cp app plain-app'
	wait_until test -e ready
	kill -TERM "$last"
	wait "$last" || status=$?
	assert_equal "$status" 143
	assert_contains "$(<log)" 'step 3 of 4, rebuilding with the profile, stopped: it was interrupted.'
	cmp app plain-app
	assert_no_litter
}

@test "timing: a slower result is called so, and a build that fails only when optimized is taken back" {
	local is_optimized='grep -q profile-use app'
	run -0 optimize --rounds 6 --build make --train "$TRAIN" --time "if $is_optimized; then ./app 30000000; else ./app 3000000; fi"
	assert_contains "$output" 'The profile has made the program slower.'
	run -1 optimize --build make --train "$TRAIN" --time "! $is_optimized"
	assert_contains "$output" 'step 4 of 4, timing, stopped: '
	assert_contains "$output" 'The plain programs and libraries are in place'
	assert_equal "$(expected_target app)" ""
	run -1 optimize --build make --train "$TRAIN" --time false
	assert_contains "$output" 'The optimized build is in place'
	assert_equal "$(expected_target app)" usual_target
	assert_no_litter
}
