# shellcheck shell=bash
# For tests with Go: `load ../lib/go`, after common, conda and recording.
# shellcheck disable=SC2154 # recording.bash sets last and recorder

# For setup_file. Go stays off the network, and out of the home directory.
use_go() {
	require_command micromamba
	local prefix
	prefix=$(conda_prefix go go-nocgo) || return
	export PATH=$prefix/bin:$PATH GOCACHE=$SPGO_TEST_CACHE/go-build GOTOOLCHAIN=local GOPROXY=off
	export CGO_ENABLED=0 XDG_CONFIG_HOME=$BATS_FILE_TMPDIR/config PPROF_TMPDIR=$BATS_FILE_TMPDIR
	go telemetry off
}

# record_go ELF [OPTION...]: records a program without end into `out`, until it has 500 samples.
record_go() {
	start "$1"
	local target=$last
	wait_until test "/proc/$target/exe" -ef "$1"
	start_recorder -p "$target" -F 500 "${@:2}"
	wait_until has_go_samples "$(realpath "$1")"
	stop_recorder
	kill -KILL "$target"
}

has_go_samples() {
	kill -USR1 "$recorder"
	status_holds "any(.binaries[]; .path == \"$1\" and .samples >= 500)"
}

# go_decisions [FLAG...]: what the compiler says of calls.go. `go build -pgo` would rebuild the runtime.
go_decisions() {
	go tool compile -p main -m -o /dev/null "$@" "$WORKLOADS/calls.go"
}

# assert_inlined DECISIONS
assert_inlined() {
	assert_contains "$1" 'inlining call to mix' &&
		assert_contains "$1" 'inlining call to stir[go.shape.uint64]' &&
		{ [[ $1 != *'inlining call to cold'* ]] || fail "a cold call was inlined: $1"; }
}

# assert_devirtualized DECISIONS
assert_devirtualized() {
	grep -qE 'PGO devirtualizing interface call .* to square\.area' <<<"$1" || fail "$1" || return
	assert_contains "$1" 'PGO devirtualizing interface call round.area to (*circle).area' &&
		assert_contains "$1" 'PGO devirtualizing function call turn to rotate'
}

# go_edges PROFILE: lines of CALLER CALLEE LINE-OFFSET WEIGHT, as the compiler reads them.
go_edges() {
	go tool preprofile -i "$1" | tail -n +2 | paste -d ' ' - - -
}
