#!/usr/bin/env bats
# Which profile stands behind a link, and what it holds.
# shellcheck disable=SC2016 # quoted on purpose

load ../lib/common
load ../lib/recording

setup() { prepare_to_record; }
teardown() { stop_started; }

compile() {
	clang-19 -w -O2 -g -fdebug-info-for-profiling -include "$WORKLOADS/work.h" -include stdlib.h -x c - "$@"
}

# build OUTPUT FUNCTION [FLAG...]: a program that spends the milliseconds of its argument there.
build() {
	compile -o "$1" "${@:3}" <<-END
		__attribute__((noinline)) void $2(long ms) { work(ms); }
		int main(int argc, char **argv) { $2(atol(argv[1])); }
	END
}

functions() {
	llvm-profdata-19 show --sample --all-functions "$1" | awk -F ': ' '/^Function/ { print $2 }' | sort | xargs
}

@test "a thin build leaves the link with a well-sampled one, until it has caught up" {
	build app serve
	"$SPGO_BPF" -q -F 2000 -o out -- ./app 500
	first=$(readlink out/app.prof)
	build app serve -Wl,--build-id=0x0123456789abcdef
	run -0 "$SPGO_BPF" -F 2000 -o out -- ./app 20
	assert_contains "$output" 'app.prof stays with build'
	assert_equal "$(readlink out/app.prof)" "$first"
	"$SPGO_BPF" -q -F 2000 -o out -- ./app 500
	assert_equal "$(readlink out/app.prof)" profiles/0123456789abcdef/app.prof
	assert_equal "$("$SPGO_BPF" diff out/app.prof app --json | jq '.match | .lines_percent - .unknown_percent > 99')" true
}

@test "two programs at one path in two containers each keep a link, across releases" {
	mkdir billing search app
	for id in 01 02; do
		build billing/server bill -Wl,--build-id=0x${id}aaaaaaaaaaaaaa
		build search/server seek -Wl,--build-id=0x${id}bbbbbbbbbbbbbb
		"$SPGO_BPF" -q -F 2000 -o out -- sh -c 'for name in billing search; do
			unshare --mount sh -c "mount --bind $name app && exec app/server 300"; done'
		assert_equal "$(readlink out/server*.prof | cut -d / -f 2 | sort | xargs)" "${id}aaaaaaaaaaaaaa ${id}bbbbbbbbbbbbbb"
		functions out/server.prof | grep -oE 'bill|seek' >>holders
	done
	assert_equal "$(sort -u holders | wc -l)" 1
}

@test "the link's profile holds the program's own library, and not the C library" {
	compile -shared -fPIC -o libown.so <<<'void in_library(void) { work(300); }'
	compile -o app -x none -L . -lown -Wl,-rpath,"$PWD" <<<'void in_library(void); int main(void) { work(50); in_library(); }'
	"$SPGO_BPF" -q -F 2000 -o out -- ./app
	assert_equal "$(functions out/app.prof)" 'in_library main'
	assert_equal "$(jq -r '[.inputs.builds[].name] | sort | join(" ")' "$(realpath out/app.prof).manifest.json")" 'app libown.so'

	compile -shared -fPIC -o libown.so <<<'void in_library(void) { work(10); }'
	"$SPGO_BPF" -q -F 2000 -o out -- ./app
	assert_equal "$(jq -r '[.inputs.builds[].name] | sort | join(" ")' "$(realpath out/app.prof).manifest.json")" 'app libown.so libown.so'
}

@test "a profile stays when a .dwo file goes missing" {
	gcc -O2 -g -gsplit-dwarf -include "$WORKLOADS/work.h" -x c - -c -o serve.o <<<'void serve(void) { work(200); }'
	gcc -O2 -g -gsplit-dwarf -include "$WORKLOADS/work.h" -x c - -c -o main.o <<<'void serve(void); int main(void) { work(100); serve(); }'
	gcc serve.o main.o -o app
	"$SPGO_BPF" -q -F 2000 --format llvm -o out -- ./app
	cp out/app.prof good
	rm serve.dwo
	run "$SPGO_BPF" -F 2000 --format llvm -o out -- ./app
	assert_contains "$output" '.dwo files are missing'
	cmp out/app.prof good
}
