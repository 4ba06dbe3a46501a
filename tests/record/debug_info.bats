#!/usr/bin/env bats
# The recorder finds separate debug files, and keeps them for `export`.
# shellcheck disable=SC2154 # `run` sets stderr

load ../lib/common
load ../lib/recording
load ../lib/debug_files

setup_file() {
	gcc -O2 -g "$WORKLOADS/biased.c" -o "$BATS_FILE_TMPDIR/app"
}

setup() {
	unset DEBUGINFOD_URLS
	prepare_to_record
	cp "$BATS_FILE_TMPDIR/app" .
}

teardown() {
	stop_started
}

has_samples() {
	status_holds '.binaries[0].samples > 20'
}

@test "--debug-dir and --debug-file serve the recorder, with relative paths" {
	split_off app "debug/$(by_build_id app)"
	for option in --debug-dir=debug "--debug-file=debug/$(by_build_id app)"; do
		rm -rf out
		run -0 "$SPGO_BPF" -o out "$option" -- ./app 30000000
		assert_contains "${lines[-4]}" "GCC before 16 gains little"
		assert_contains "${lines[-2]}" "-fauto-profile=$PWD/out/app.afdo"
	done
	rm -r debug
	assert_counted decide
}

@test "debug files inside a container are read, through its own links, and outlive it" {
	share_with_dwz app inside/.dwz/common /usr/lib/debug/.dwz/common
	split_off app inside/app.debug
	mkdir -p "inside/$(dirname "$(by_build_id app)")"
	ln -s /usr/lib/debug/app.debug "inside/$(by_build_id app)"
	start unshare --mount sh -c 'mount --bind inside /usr/lib/debug && exec ./app 1000000000000'
	target=$last
	wait_until grep -qx app "/proc/$target/comm"
	start_recorder --pid "$target" --interval 0.2 -F 1000
	wait_until has_samples
	kill "$target"
	wait "$recorder"
	[[ -s out/app.afdo ]]
	rm -r inside app
	assert_counted decide
}

@test "the last line is the program's, though the C library has a profile too" {
	cat >calls.c <<-END
		#include <stdlib.h>
		int main(void)
		{
			for (long i = 0; i < 3000000; i++) {
				for (volatile int k = 0; k < 100; k++)
					;
				void *volatile block = malloc(100);
				free(block);
			}
		}
	END
	gcc -O2 -g calls.c -o calls
	run -0 "$SPGO_BPF" -o out -F 2000 -- ./calls
	assert_contains "${lines[-2]}" "out/calls.afdo"
	[[ $output != *libc* ]]
	[[ -s out/libc.so.6.afdo ]]
}
