# shellcheck shell=bash disable=SC2034 # the harness reads the variables
# nginx, as one process that serves small files and logs each request. A job is a client's requests on one connection.

# shellcheck source=scripts/gains/programs/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

LANGUAGE=c
PACKAGES=(libpcre2-dev)
TITLE="nginx 1.22"
TIMER=ask_in_turns

prepare_nginx_sources() {
	local package
	package=$(debian_source nginx) && cp -r "$package"/{auto,configure,src} . && ./configure --without-http_gzip_module
}

compile() {
	local tree sources
	tree=$(cached nginx-sources prepare_nginx_sources) || return
	mapfile -t sources < <(grep -oE '(src|objs)/[a-z0-9_/]+\.c' "$tree/objs/Makefile" | sort -u | sed "s|^|$tree/|")
	compile_natively "$@" -w \
		-I"$tree"/{objs,src/{core,event,event/modules,os/unix,http,http/modules}} -- "${sources[@]}" &&
		printf '%s\n' -lcrypt -lpcre2-8 >>link.args
}

# The files have one time, since their ETag comes from it.
write_site() {
	local number extension
	mkdir -p site/{assets,docs} || return
	for number in {0..49}; do
		for extension in css js png; do seq $((10 * number + 20)) >"site/assets/$number.$extension"; done
		seq $((5 * number + 50)) >"site/docs/$number.html"
	done
	cp site/docs/{0,index}.html && find site -exec touch -d @1700000000 {} + &&
		sed "s|SITE|$PWD/site|" "$WORKLOADS/nginx.conf" >nginx.conf
}

jobs_in() {
	[[ $1 == tuning ]] || echo site
}

describe_job() {
	local requests site
	requests=$(generated_input "$WORKLOADS/$1.awk") &&
		site=$(cached "nginx-site-$(cache_key <"$WORKLOADS/nginx.conf")" write_site) || return
	arguments=("$requests" 2 1 "$site/nginx.conf")
}
