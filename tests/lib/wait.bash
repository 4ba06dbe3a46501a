# shellcheck shell=bash

# wait_until COMMAND...: retries until it succeeds. The limit only keeps a broken test from hanging.
wait_until() {
	local deadline=$((SECONDS + 120))
	until "$@"; do
		if ((SECONDS > deadline)); then
			echo "gave up waiting until: $*" >&2
			return 1
		fi
		sleep 0.1
	done
}
