# shellcheck shell=bash
# The real servers that the benchmarks load. They listen on loopback only.

# await WHAT COMMAND...: ends the shell if COMMAND has not succeeded after two minutes.
await() {
	local deadline=$((SECONDS + 120))
	until "${@:2}"; do
		((SECONDS < deadline)) || { echo "$0: gave up waiting for $1" >&2 && exit 2; }
		sleep 0.05
	done
}

is_listening() {
	grep -qE "^ *[0-9]+: [0-9A-F]+:$(printf %04X "$1") [0-9A-F:]+ 0A " /proc/net/tcp
}

# Below the ports that the kernel hands out.
free_port() {
	local port
	while port=$((20000 + SRANDOM % 10000)) && is_listening $port; do :; done
	echo $port
}

# write_nginx_site DIRECTORY PORT
write_nginx_site() {
	mkdir "$1" && head --bytes 1024 /dev/zero >"$1/index.html" && cat >"$1/nginx.conf" <<-EOF
		daemon off; user root; pid pid;
		events {}
		http {
			access_log off; keepalive_requests 1000000000;
			client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .;
			uwsgi_temp_path .; scgi_temp_path .;
			server { listen 127.0.0.1:$2 reuseport; root .; }
		}
	EOF
}

# server_describe NAME PORT: sets `server` to its command, whose files go in the current directory.
# shellcheck disable=SC2034 # for the callers
server_describe() {
	case $1 in
	redis) server=(/usr/bin/redis-server --bind 127.0.0.1 --port "$2" --save '' --loglevel warning) ;;
	nginx)
		server=(/usr/sbin/nginx -p "$PWD/site$2" -c nginx.conf -e stderr)
		write_nginx_site "site$2" "$2"
		;;
	memcached)
		# It is soon full, and stays so. Its background threads would work by the clock, not by the load.
		server=(/usr/bin/memcached --listen=127.0.0.1 --port="$2" --user=root --memory-limit=4
			'--extended=no_lru_maintainer,no_lru_crawler')
		;;
	esac
}
