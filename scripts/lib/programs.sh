# shellcheck shell=bash
# The real programs on which look-ahead is measured, each with a job that is the same every time.

# shellcheck source=scripts/lib/servers.sh
source "$(dirname "${BASH_SOURCE[0]}")/servers.sh"

BATCH_PROGRAMS=(lua sqlite c++ gzip xz awk qemu)
PROGRAMS=("${BATCH_PROGRAMS[@]}" clang redis redis-pipelined redis-mixed redis-mixed-pipelined nginx)
# Nothing may be tuned on this one, so that it shows what to expect of a server that we never saw.
HELD_OUT_PROGRAM=memcached

build_words() {
	g++ -O2 -g "$WORKLOADS/words.cc" -o words
}

# Text and machine code, 1 MB of each.
make_sample_file() {
	cat /usr/include/linux/*.h | head --bytes 1M >sample
	head --bytes 1M "$(g++ -print-prog-name=cc1plus)" >>sample
}

library_of() {
	realpath "$(ldd "$1" | awk -v name="$2" 'index($1, name) == 1 { print $3 }')"
}

# describe_redis_job TESTS REQUESTS PIPELINE: each test that adds an item has one that takes it away.
describe_redis_job() {
	server_name=redis binary=/usr/bin/redis-server
	job=(redis-benchmark -h 127.0.0.1 -p PORT -c 1 -q -t "$1" -n "$2" -P "$3")
}

# program_describe NAME: sets `job` to a command of about a second, and `binary` to the hottest file.
# If that is a server's, it sets `server_name` too, and the job is a client of the port PORT.
program_describe() {
	local mix=set,get,incr,lpush,rpop,sadd,spop,hset,zadd,zpopmin,mset

	server_name='' binary=''
	case $1 in
	lua) job=(/usr/bin/lua5.4 "$WORKLOADS/mix.lua" 100) ;;
	sqlite) job=(/usr/bin/sqlite3 :memory: "$(sed '1d; s/400000/50000/' "$WORKLOADS/words.sql")") ;;
	c++) job=("$(cached "words-$(cache_key <"$WORKLOADS/words.cc")" build_words)/words" 100) ;;
	gzip) job=(/usr/bin/gzip -9 --stdout "$(cached text-and-code make_sample_file)/sample") ;;
	xz) job=(/usr/bin/xz --stdout "$(cached text-and-code make_sample_file)/sample") ;;
	awk) job=(/usr/bin/mawk -v rounds=50 -f "$WORKLOADS/words.awk") ;;
	qemu) job=(/usr/bin/qemu-x86_64 /usr/bin/lua5.4 "$WORKLOADS/mix.lua" 20) ;;
	clang) job=(/usr/bin/clang++-19 -O2 -c -o /dev/null "$WORKLOADS/shapes.cc") ;;
	redis) describe_redis_job get 30000 1 ;;
	redis-pipelined) describe_redis_job get 160000 16 ;;
	redis-mixed) describe_redis_job $mix 3000 1 ;;
	redis-mixed-pipelined) describe_redis_job $mix 16000 16 ;;
	nginx)
		server_name=nginx binary=/usr/sbin/nginx
		job=(wrk --threads 1 --connections 1 --duration 3 http://127.0.0.1:PORT/index.html)
		;;
	memcached)
		server_name=memcached binary=/usr/bin/memcached
		job=(memcaslap --servers=127.0.0.1:PORT --threads=1 --concurrency=1 --execute_number=50000)
		;;
	*) echo "there is no program '$1'; choose from: ${PROGRAMS[*]} $HELD_OUT_PROGRAM" >&2 && return 1 ;;
	esac
	case $1 in
	sqlite) binary=$(library_of "${job[0]}" libsqlite3) ;;
	xz) binary=$(library_of "${job[0]}" liblzma) ;;
	clang) binary=$(library_of "${job[0]}" libLLVM) ;;
	*) binary=$(realpath "${binary:-${job[0]}}") ;;
	esac
}

# Prints a hash of the described program and its job.
program_key() {
	trace_inputs "$binary" "${job[@]}" | cache_key
}

# program_start_server [WRAPPER...]: starts the server as the one process `server_pid`, points `job`
# at it, and warms it up. Call it in a subshell, with which the server ends.
program_start_server() {
	local port server
	port=$(free_port)
	server_describe "$server_name" "$port" || return
	[[ $server_name != nginx ]] || server+=(-g 'master_process off;')
	"$@" "${server[@]}" >server.log &
	server_pid=$!
	trap 'kill "$server_pid" && wait "$server_pid" || true' EXIT
	job=(timeout 300 "${job[@]/PORT/$port}")
	await "$server_name" is_listening "$port"
	[[ $server_name != redis ]] || redis-cli -h 127.0.0.1 -p "$port" set key:__rand_int__ value >/dev/null
	"${job[@]}" >/dev/null
}

CALLGRIND=(valgrind --quiet --tool=callgrind --dump-instr=yes --dump-line=no --compress-pos=no
	--compress-strings=no --skip-plt=no --callgrind-out-file=callgrind.out)

# A server's start, warm-up and end are left out, as they are from its recordings.
run_under_callgrind() (
	[[ $server_name ]] || exec "${CALLGRIND[@]}" "${job[@]}" >/dev/null
	# Memcached insists on setting this as its hard limit, which valgrind allows only if it is the soft one.
	ulimit -Sn 1024
	program_start_server "${CALLGRIND[@]}" && vgdb --pid="$server_pid" zero && "${job[@]}" >/dev/null &&
		vgdb --pid="$server_pid" dump && mv callgrind.out.1 job.out
)

# Prints "ADDRESS COUNT CALLS" for each instruction of $binary that the job runs: how often it ran,
# and how often it was called. The line after "calls=" has the cost of the whole call. Callgrind counts
# each round of a `rep` instruction.
count_exactly() {
	run_under_callgrind && { [[ -e job.out ]] || mv callgrind.out job.out; } &&
		awk -v wanted="$binary" '
			/^ob=/ { callee_inside = inside = substr($0, 4) == wanted }
			/^cob=/ { callee_inside = substr($0, 5) == wanted }
			/^calls=/ {
				if (callee_inside) calls[$2] += substr($1, 7)
				callee_inside = inside; getline; next
			}
			inside && /^0x/ { count[$1] += $2 }
			END { for (at in count) if (count[at]) printf "%s %.0f %.0f\n", at, count[at], calls[at] }' \
			job.out >exact && rm -f job.out callgrind.out && [[ -s exact ]]
}

# Prints the path of the described program's exact counts.
program_exact_counts() {
	local entry
	entry=$(cached "callgrind-$(program_key)" count_exactly) && echo "$entry/exact"
}

# program_record SPGO-BPF SECONDS RECORD-OPTION...: repeats the job, and records it into ./out. A server
# gets a fixed rate: its client's ticks would count against a budget, and most of its own are the kernel's.
program_record() (
	local target=()
	if [[ $server_name ]]; then
		program_start_server || exit
		target=(--pid "$server_pid" --frequency 4000)
	fi
	"$1" --quiet -o out --format counts "${target[@]}" "${@:3}" -- \
		bash -c "while ((SECONDS < $2)); do \"\$@\" || exit; done" - "${job[@]}" >/dev/null
)
