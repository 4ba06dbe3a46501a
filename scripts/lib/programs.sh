# shellcheck shell=bash
# The real programs on which look-ahead is measured, each with a job that is the same every time.

# shellcheck disable=SC2034 # for the callers
PROGRAMS=(lua sqlite c++ gzip xz awk qemu)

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

# program_describe NAME: sets `job` to a command of about a second, and `binary` to its hottest file.
program_describe() {
	case $1 in
	lua) job=(/usr/bin/lua5.4 "$WORKLOADS/mix.lua" 100) ;;
	sqlite) job=(/usr/bin/sqlite3 :memory: "$(sed '1d; s/400000/50000/' "$WORKLOADS/words.sql")") ;;
	c++) job=("$(cached "words-$(cache_key <"$WORKLOADS/words.cc")" build_words)/words" 100) ;;
	gzip) job=(/usr/bin/gzip -9 --stdout "$(cached text-and-code make_sample_file)/sample") ;;
	xz) job=(/usr/bin/xz --stdout "$(cached text-and-code make_sample_file)/sample") ;;
	awk) job=(/usr/bin/mawk -v rounds=50 -f "$WORKLOADS/words.awk") ;;
	qemu) job=(/usr/bin/qemu-x86_64 /usr/bin/lua5.4 "$WORKLOADS/mix.lua" 20) ;;
	*) echo "there is no program '$1'; choose from: ${PROGRAMS[*]}" >&2 && return 1 ;;
	esac
	case $1 in
	sqlite) binary=$(library_of "${job[0]}" libsqlite3) ;;
	xz) binary=$(library_of "${job[0]}" liblzma) ;;
	*) binary=$(realpath "${job[0]}") ;;
	esac
}

# Prints "ADDRESS COUNT" for each instruction of $binary that $job runs. The line after "calls=" has
# the cost of the whole call. Callgrind counts each round of a `rep` instruction.
count_exactly() {
	valgrind --quiet --tool=callgrind --dump-instr=yes --dump-line=no --compress-pos=no \
		--compress-strings=no --skip-plt=no --callgrind-out-file=callgrind.out "${job[@]}" >/dev/null &&
		awk -v wanted="ob=$binary" '
			/^ob=/ { inside = $0 == wanted }
			/^calls=/ { getline; next }
			inside && /^0x/ { count[$1] += $2 }
			END { for (address in count) printf "%s %.0f\n", address, count[address] }' \
			callgrind.out >exact && rm callgrind.out
}

# Prints the path of the exact counts of $job.
program_exact_counts() {
	local entry
	entry=$(cached "exact-$(trace_inputs "$binary" "${job[@]}" | cache_key)" count_exactly) &&
		echo "$entry/exact"
}
