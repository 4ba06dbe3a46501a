# shellcheck shell=bash
# Runs the commands of the README and the guides: `load ../lib/pages`, after common and profiles.
#
# They run as written, but for what the functions of page_stand_ins replace.

# page_commands PAGE: its `sh` blocks, in order.
page_commands() {
	awk '/^```/ { inside = $0 == "```sh"; next } inside' "$SPGO_ROOT/$1"
}

# judge PATTERN COMMAND...: runs a compiler, and notes whether what it printed or dumped shows that
# it applied a profile.
judge() {
	local said=$BATS_TEST_TMPDIR/said verdict=plain status=0
	: >"$said.dump"
	command "${@:2}" >"$said" 2>&1 || status=$?
	cat "$said"
	[[ ! "${*:2} ${RUSTFLAGS-}" =~ -(fauto-profile|[fZ]profile-sample-use|pgo)=|--reorder-blocks ]] ||
		verdict=ignored
	! grep -qE "$1" "$said" "$said.dump" || verdict=applied
	echo "$verdict" >>"$BATS_TEST_TMPDIR/builds"
	return "$status"
}

# shellcheck disable=SC2317 # the pages call these
page_stand_ins() {
	# Only a test that is root gets here.
	sudo() {
		[[ $1 != PATH=* ]] || shift
		"$@"
	}

	# Timing is kept short. The wrapper starts the real clang, and not the function below.
	spgo-bpf() {
		case $1 in
		optimize | bench) command spgo-bpf "$@" --rounds 1 ;;
		build) CCC_OVERRIDE_OPTIONS='#+-Rpass-analysis=sample-profile' judge 'Applied [1-9]' spgo-bpf "$@" ;;
		*) command spgo-bpf "$@" ;;
		esac
	}

	# The real one would run this test again.
	scripts/test() { "$SPGO_ROOT/scripts/test" --help; }

	# `perf record -b` needs branch hardware. This writes single-stepped stacks in perf's format.
	perf() {
		[[ $* == 'record -b -o perf.data -- ./app' ]] || fail "no stand-in for: perf $*"
		"$TEST_TOOLS/trace_branches" --output app.trace --stacks 100 --burst 100 -- \
			"$(realpath app)" forever >/dev/null
		printf '%s\n' 'trace app.trace 200000' "build-id $(build_id app) $(realpath app)" |
			"$TEST_TOOLS/make_perf_data" >perf.data
	}

	# The real compilers, each asked to say what it did.
	clang-19() { judge 'Applied [1-9]' clang-19 "$@" -Rpass-analysis=sample-profile; }
	gcc() { judge '\[count: [1-9]' gcc "$@" -fdump-tree-nrv="$BATS_TEST_TMPDIR/said.dump"; }
	cargo() {
		RUSTFLAGS="$RUSTFLAGS -Cremark=sample-profile" judge 'most popular destination' cargo "$@"
	}
	llvm-bolt-19() { judge 'modified layout of [1-9]' llvm-bolt-19 "$@"; }
	go() {
		[[ $1 == build ]] || { command go "$@" && return; }
		judge 'PGO devirtualizing' go build -gcflags=-m "${@:2}"
	}
}

# follow_page PAGE: in the current directory, with the output in $BATS_TEST_TMPDIR/output. Each
# command must succeed, each build that names a profile must apply it, and the last must be one.
follow_page() {
	local builds script=$BATS_TEST_TMPDIR/page.sh
	{
		declare -f fail build_id judge page_stand_ins
		# shellcheck disable=SC2016 # for the other shell
		echo 'page_stand_ins; trap '\''echo "failed: $BASH_COMMAND"'\'' ERR'
		page_commands "$1"
	} >"$script"
	bash -eE -o pipefail "$script" &>"$BATS_TEST_TMPDIR/output" 3>&- ||
		fail "$(grep -vE 'remark:|^ +([0-9]+ )?\|' "$BATS_TEST_TMPDIR/output" | tail -n 40)"
	builds=$(xargs <"$BATS_TEST_TMPDIR/builds")
	[[ $builds =~ ^plain(\ plain|\ applied)*\ applied$ ]] || fail "the builds of $1 were: $builds"
}

# page_has_doctors_flags PAGE ELF: each flag of the rebuild that `doctor` prints is on the page.
page_has_doctors_flags() {
	local flag flags
	flags=$("$SPGO_BPF" doctor --json "$2" | jq -r .commands.rebuild | grep -oE ' -[^ /]+')
	for flag in $flags; do
		grep -qF -- "$flag" "$SPGO_ROOT/$1" || fail "$1 lacks $flag"
	done
}
