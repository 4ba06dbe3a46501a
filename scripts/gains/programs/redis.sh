# shellcheck shell=bash disable=SC2034 # the harness reads the variables
# Redis's server. A job is a client's requests, sent singly or in pipelines of 16.

# shellcheck source=scripts/gains/programs/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

LANGUAGE=c
PACKAGES=(libjemalloc-dev)
TITLE="Redis 7.0"
TIMER=ask_in_turns

# The jobs use neither of these libraries, so all builds share them.
prepare_redis_sources() {
	local package
	package=$(debian_source redis) && cp -r "$package"/{src,deps} . && (cd src && sh mkreleasehdr.sh) &&
		make -C deps hiredis lua
}

compile() {
	local tree sources
	tree=$(cached redis-sources prepare_redis_sources) || return
	mapfile -t sources < <(sed -n 's/^REDIS_SERVER_OBJ=//p' "$tree/src/Makefile" | tr ' ' '\n' |
		sed "s|\(.*\)\.o|$tree/src/\1.c|")
	compile_natively "$@" -std=c11 -w -DREDIS_STATIC= -DUSE_JEMALLOC \
		'-DHDR_MALLOC_INCLUDE="hdr_redis_malloc.h"' \
		-I"$tree"/deps/{hiredis,lua/src,hdr_histogram} -- "${sources[@]}" "$tree/deps/hdr_histogram/hdr_histogram.c" &&
		printf '%s\n' "$tree"/deps/{hiredis/libhiredis,lua/src/liblua}.a -ljemalloc -lm -pthread >>link.args
}

jobs_in() {
	case $1 in
	training | timing) printf '%s\n' single pipelined ;;
	single | pipelined) echo "$1" ;;
	esac
}

describe_job() {
	local mix=timing requests
	[[ $1 != training ]] || mix=training
	requests=$(generated_input "$WORKLOADS/$mix.awk") || return
	case $2 in
	single) arguments=("$requests" 1 1) ;;
	pipelined) arguments=("$requests" 6 16) ;;
	esac
}
