# shellcheck shell=bash
# For the tests of `doctor`, which follow its advice: `load ../lib/doctor`, after profiles.

# The printed commands name the program without a path.
export PATH=$BUILD:$PATH

# examine STATUS ARGUMENT...: keeps the findings in doctor.json.
examine() {
	local status=0
	"$SPGO_BPF" doctor --json "${@:2}" >doctor.json || status=$?
	((status == $1)) || fail "exit status $status, not $1: $(<doctor.json)"
}

# finds CHECK WORDS: this is the only finding that is not ok.
finds() {
	assert_equal "$(jq -r '[.findings[] | select(.status != "ok").check] | join(" ")' doctor.json)" "$1"
	assert_contains "$(advice message)" "$2"
}

# advice KEY: of the first finding that is not ok.
advice() {
	jq -er "first(.findings[] | select(.status != \"ok\")).$1" doctor.json
}

# step NAME: one of the last lines.
step() {
	jq -er ".commands.$1" doctor.json
}

# is_healthy ARGUMENT...
is_healthy() {
	examine 0 "$@"
	[[ $(jq -r .status doctor.json) == ok ]] || fail "not healthy: $(<doctor.json)"
}

# record_as_advised COMMAND: doubles the work, which is its last argument, until there are samples.
record_as_advised() {
	local rounds=20000000
	rm -rf spgo-out
	until jq -e '.samples >= 100' spgo-out/status.json &>/dev/null; do
		eval "$1 $((rounds *= 2))" || return
	done
}
