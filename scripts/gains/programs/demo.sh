# shellcheck shell=bash disable=SC2034 # the harness reads the variables
# The example of the README, which builds in a second. It tries the harness, and proves no gain: its
# jobs differ only in length.

# shellcheck source=scripts/gains/programs/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

LANGUAGE=c
TITLE=demo

compile() {
	compile_sources "$@" -- "$SPGO_ROOT/tests/workloads/demo.c"
}

jobs_in() {
	if [[ $1 == training ]]; then echo 10; else echo 20 30; fi
}

describe_job() {
	arguments=("$2")
}
