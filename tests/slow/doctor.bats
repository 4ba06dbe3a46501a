#!/usr/bin/env bats
# doctor with rustc, Go and real programs, and under kernels whose settings a test may change.
# shellcheck disable=SC2046 # lists of flags

load ../lib/common
load ../lib/profiles
load ../lib/conda
load ../lib/doctor
load ../lib/go
load ../guest/results

setup() {
	cd "$BATS_TEST_TMPDIR" || return
}

@test "rustc: debug info, optimization, and names that depend on -Cmetadata" {
	require_command rustc
	source=$WORKLOADS/biased.rs
	rustc -O "$source" -o app
	examine 1 app
	finds debug-info 'no debug info'
	rustc -O -Cdebuginfo=1 "$source" -o app
	examine 1 app
	finds profiling-info biased.rs
	RUSTC_BOOTSTRAP=1 rustc $(advice flags) "$source" -o app
	examine 0 app
	finds optimization 'not optimized'

	compile=$(step build)
	eval "$compile '$source' -o app"
	traced_edges app | store_counts app out
	"$SPGO_BPF" export out -o app.prof
	is_healthy app --profile app.prof
	eval "$(step rebuild) '$source' --emit llvm-ir -Ccodegen-units=1 -o app.ll"
	grep -q 'function_entry_count", i64 [1-9]' app.ll
	eval "$compile -Cmetadata=other '$source' -o app"
	examine 1 app --profile app.prof
	finds profile-names -Cmetadata
}

@test "Go: debug info, optimization, and a profile of its own making" {
	use_go
	cat >main.go <<-'EOF'
		package main

		import ("os"; "runtime/pprof"; "syscall")

		var sink int

		//go:noinline
		func work() { for i := 0; i < 1e7; i++ { sink += i } }

		func main() {
			pprof.StartCPUProfile(os.Stdout)
			for used := (syscall.Rusage{}); used.Utime.Sec < 1; syscall.Getrusage(0, &used) { work() }
			pprof.StopCPUProfile()
		}
	EOF
	go build -ldflags=-w -o app main.go
	examine 1 app
	finds debug-info -ldflags=-w
	go build -ldflags=-w $(advice flags) -gcflags='all=-N -l' -o app main.go
	examine 0 app
	finds optimization 'not optimized'
	go build -gcflags='all=-N -l' $(advice flags) -o app main.go
	is_healthy app

	./app >default.pgo
	is_healthy app --profile default.pgo
	eval "$(step rebuild) -o app main.go"
	assert_contains "$(go version -m app)" "-pgo=$PWD/default.pgo"
	go build -o other "$WORKLOADS/words.go"
	examine 1 other --profile default.pgo
	finds wrong-binary "outside Go's library"
	printf 'main:1:1\n 1: 1\n' >app.prof
	examine 1 app --profile app.prof
	finds profile-format 'not a readable pprof profile'
}

@test "Lua's profile fits the build that it optimized, but not after edits" {
	lua=$(lua_build_clang)
	edges_of_trace "$(trace_lua "$TEST_TOOLS/trace_branches")" "$lua" | store_counts "$lua" out
	"$SPGO_BPF" export out -o lua.prof
	is_healthy "$lua" --profile lua.prof
	eval "lua_compile optimized $(step rebuild)"
	is_healthy optimized --profile lua.prof
	"$SPGO_BPF" diff lua.prof optimized --min-match 97
	is_healthy "$(lua_build gcc -O2 -g)"

	# One more line at the top of each function of the table code, which holds half of the counts.
	cp -r "$(debian_source lua5.4)/src" . && rm src/luac.c
	sed -i '/^[a-zA-Z].*) {$/G' src/ltable.c
	eval "$(step build) -DLUA_USE_LINUX -I$(cached lua-include lua_write_multiarch_header) src/*.c -lm -o edited"
	"$SPGO_BPF" diff lua.prof edited --json | jq -e '.match | .functions_percent > 99 and .lines_percent < 70'
}

@test "in guests: the lbr source passes the self-test only with sound stacks; paranoia; lockdown" {
	export TRACE=$PWD/trace REPLAY_IN_LOOP=$PWD/in-loop.so
	"$TEST_TOOLS/trace_branches" --output "$TRACE" --stacks 1000 -- "$SPGO_BPF" internal-loop 900000000000
	awk '$1 == "stack" { for (i = 2; i <= 17; i++) { t = $i; $i = $(NF + 2 - i); $(NF + 2 - i) = t } } 1' \
		"$TRACE" >"$TRACE.reversed"
	head -n 100 "$TRACE" >"$TRACE.short"
	gcc -shared -fPIC -x c - -o "$REPLAY_IN_LOOP" <<-EOF
		#include <dlfcn.h>
		#include <string.h>
		__attribute__((constructor)) static void replay_in_loop(int argc, char **argv)
		{
			if (argc > 1 && !strcmp(argv[1], "internal-loop"))
				dlopen("$BUILD/tests/guest/replayer.so", RTLD_NOW);
		}
	EOF
	play_scenarios "$SPGO_ROOT/tests/guest/doctor_scenarios" --cpu EPYC-Milan

	judge sound exited_with 0
	judge sound log_has 'records its last 32 branches'
	judge sound log_has 'The source lbr counts correctly'
	judge reversed exited_with 1
	judge reversed log_has 'error    Iterations that run the unlikely block'
	judge silent exited_with 1
	judge silent log_has 'but a verdict takes 300'
	judge no-hardware exited_with 1
	judge no-hardware log_has 'lbr cannot work because'
	judge paranoid jq -e '.status == "error"' before.json
	judge paranoid jq -e '.status == "ok" and .source == "lookahead"' after.json
	judge lockdown log_has 'locked down for confidentiality'
}
