# shellcheck shell=bash
# For the tests of a recorder with --listen: `load ../lib/monitoring`, after recording.

# fetch PATH [CURL-OPTION...]
fetch() {
	curl --silent --show-error --noproxy '*' --max-time 120 "${@:2}" "http://$(status .listen)$1"
}

# metric_holds NAME COMPARISON: for any of its series.
metric_holds() {
	fetch /metrics | awk "/^$1[ {]/ && \$NF $2 { found = 1 } END { exit !found }"
}
