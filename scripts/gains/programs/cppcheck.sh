# shellcheck shell=bash disable=SC2034 # the harness reads the variables
# Cppcheck, a static analyser in 100,000 lines of C++. A job is a source file of another package. It has no tuning
# jobs: no choice of ours may depend on it.

# shellcheck source=scripts/gains/programs/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

LANGUAGE=c++
TITLE="Cppcheck 2.10"

compile() {
	local package
	package=$(debian_source cppcheck) &&
		compile_sources "$@" -std=c++11 -w -DNDEBUG -DFILESDIR="\"$package\"" \
			-I"$package"/{lib,externals/{picojson,simplecpp,tinyxml2}} -- \
			"$package"/{lib,cli,externals/{simplecpp,tinyxml2}}/*.cpp
}

jobs_in() {
	case $1 in
	training) printf '%s\n' lua5.4:src:{lparser,lstrlib}.c cppcheck:lib:mathlib.cpp nginx:src:core:ngx_string.c ;;
	timing) printf '%s\n' redis:src:ziplist.c cppcheck:externals:tinyxml2:tinyxml2.cpp ;;
	esac
}

describe_job() {
	local package file=${2#*:}
	package=$(debian_source "${2%%:*}") || return
	arguments=(--max-configs=1 --enable=style --output-file=/dev/stdout "$package/${file//://}")
}
