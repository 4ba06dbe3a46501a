# shellcheck shell=bash
# For tests of perf.data. Listings are sorted lines of "PATH FROM TO COUNT", at file offsets.

make_perf_data() {
	"$TEST_TOOLS/make_perf_data" "$@"
}

# Prints "PATH FROM TO NEXT COUNT MISPREDICTS" for each edge of the inputs.
our_edges() {
	"$TEST_TOOLS/dump_counts" "$@" | awk '
		/^(program|library) / { path = $2 }
		/^edge / { print path, $2, $3, $4, $5 + $6, $7 }' | LC_ALL=C sort
}

sum_lines() {
	awk '{ sum[$1 " " $2 " " $3] += $4 } END { for (key in sum) print key, sum[key] }' |
		LC_ALL=C sort
}

our_branches() {
	our_edges "$@" | awk '$2 != "none" { print $1, $2, $3, $5 }' | sum_lines
}

# perf_branches FILE [FIRST-ENTRY]: entering or leaving the kernel is no branch of a program.
perf_branches() {
	perf script --force -i "$1" -F brstackoff,dso 2>/dev/null | awk -v first="${2:-1}" '{
		for (i = first; i <= NF; i++) {
			if (split($i, f, /[()]/) < 5 || $i ~ /kernel.kallsyms|\.ko\)|0xffff............\(/)
				continue
			sub(/^0x/, "", f[1]); sub(/^\/0x/, "", f[3])
			if (f[2] == f[4] && f[2] ~ /^\/[^\/]/ && f[2] !~ /^\/tmp\/perf-/)
				print f[2], f[1], f[3], 1
			else if (f[1] != "0" && f[3] != "0") {
				if (f[2] ~ /^\/[^\/]/ && f[2] !~ /^\/tmp\/perf-/) print f[2], f[1], "outside", 1
				if (f[4] ~ /^\/[^\/]/ && f[4] !~ /^\/tmp\/perf-/) print f[4], "outside", f[3], 1
			}
		}
	}' | sum_lines
}

assert_branches_as_perf() {
	perf_branches "$1" >"$BATS_TEST_TMPDIR/expected"
	[[ -s $BATS_TEST_TMPDIR/expected ]]
	our_branches "$1" | diff "$BATS_TEST_TMPDIR/expected" -
}

# A script with a PIE in two processes, a fork, an exec, a reused address and records out of order.
tangled_script() {
	cat <<-EOF
		exec 10 a
		map 11 a 10000 2000 1000 1 /gone/app
		exec 10 b
		map 11 b 50000 2000 1000 1 /gone/app
		sample 20 a 10030/10100/M 10010/10020/P
		sample 21 b 50030/50100/P 50010/50020/P
		sample 45 a 70010/70020/P
		sample 65 c 10010/10020/P
		round
		map 30 a 70000 1000 0 2 /gone/libone.so
		map 40 a 70000 1000 0 3 /gone/libtwo.so
		sample 35 a 70040/10200/P 10110/70030/P
		fork 50 c a
		sample 55 c 10010/10020/P
		exec 60 c
		map 61 c 10000 1000 0 4 /gone/other
		round
		build-id 1111111111111111111111111111111111111111 /gone/app
		build-id 2222222222222222 /gone/libone.so
	EOF
}

# The text of perf script, with each form of mapping and of entry.
tangled_text() {
	cat <<-EOF
		PERF_RECORD_MMAP2 7/7: [0x10000(0x2000) @ 0x1000 08:01 1 0]: r-xp /gone/my app
		PERF_RECORD_MMAP2 7/7: [0x20000(0x1000) @ 0 <2222222222222222>]: r-xp /gone/libone.so
		PERF_RECORD_MMAP2 7/7: [0x10000(0x1000) @ 0 08:01 9 0]: rw-p /gone/data
		PERF_RECORD_MMAP 7/7: [0x30000(0x1000) @ 0]: x /gone/libtwo.so
		PERF_RECORD_COMM exec: app:7/7
		           10100 0x10030/0x10100/M/-/-/9  0x10010/0x10020/P/-/-/1/COND
		           10100
		           30010 0x20040/0x30010/P/-/-/0  0x10500/0x10600/P/-/-/0/COND/SPEC_WRONG_PATH  0x10110/0x20030/P/-/-/0
		           10090 0x10090/0x10010/P/-/-/0  0x10085/0x10088/PN/-/-/0  0x10070/0x10080/P/-/A/0
	EOF
}

# The same from perf's raw addresses and its own list of mappings. An old perf says that the kernel
# is mapped from address 0, and perf script then takes user branches of kernel samples for its own.
perf_branches_by_address() {
	perf script --force -i "$1" -F pid,brstack --show-mmap-events --show-task-events 2>/dev/null | awk '
		function number(hex, i, value) {
			sub(/^0x/, "", hex)
			for (i = 1; i <= length(hex); i++)
				value = value * 16 + index("0123456789abcdef", substr(hex, i, 1)) - 1
			return value
		}
		function locate(pid, hex, i, m, address) {
			address = number(hex)
			for (i = count[pid]; i > 0; i--) {
				m = mapping[pid, i]
				if (address < start[m] || address >= end[m]) continue
				offset = sprintf("%x", address - bias[m])
				return path[m] ~ /^\/[^\/]/ ? path[m] : ""
			}
		}
		/PERF_RECORD_MMAP/ {
			split($0, f, /[][()@]/)
			split(f[5], words, " ")
			start[NR] = number(f[2]); end[NR] = start[NR] + number(f[3])
			bias[NR] = start[NR] - number(words[1]); path[NR] = $NF
			mapping[$3 + 0, ++count[$3 + 0]] = NR
		}
		/PERF_RECORD_FORK/ && split($0, f, /[():]+/) && f[2] != f[4] {
			for (i = count[f[2]] = count[f[4]]; i > 0; i--) mapping[f[2], i] = mapping[f[4], i]
		}
		!/PERF_RECORD/ {
			for (i = 2; i <= NF; i++) {
				split($i, f, "/")
				if ($i ~ /0xffff............\/|0x0\//) continue
				from = locate($1, f[1]); from_offset = offset
				to = locate($1, f[2])
				if (from != "") print from, from_offset, from == to ? offset : "outside", 1
				if (to != "" && from != to) print to, "outside", offset, 1
			}
		}' | sum_lines
}

# jump_script ELF PATH TIME [EXTRA-BYTES]: ELF is mapped as PATH, and takes the first jump in its
# main, which is left in $jump.
jump_script() {
	local offset vaddr size from to
	read -r offset vaddr size < <(readelf -lW "$1" | awk '/LOAD.* R E/ { print $2, $3, $5 }')
	read -r from to < <(objdump --disassemble=main --no-show-raw-insn "$1" |
		awk '$2 ~ /^j/ { print substr($1, 1, length($1) - 1), $3; exit }')
	# shellcheck disable=SC2034 # for the caller
	jump="$from->$to"
	printf 'map 1 a %x %x %x 1 %s\nsample %x a %x/%x/P\n' $((0x50000 + (vaddr & ~0xfff))) \
		$((((offset & 0xfff) + size + 0xfff & ~0xfff) + ${4:-0})) $((offset & ~0xfff)) "$2" "$3" \
		$((0x50000 + 0x$from)) $((0x50000 + 0x$to))
}

# Builds ./loops at fixed addresses. Sets $steady and $erratic to the entries of its two loops, $leave
# to a return from the second function to the first, and $text to a line that maps its code.
# shellcheck disable=SC2034 # for the caller
build_loops() {
	local address name
	local -A at

	clang-19 -O2 -gline-tables-only -fdebug-info-for-profiling -no-pie -x c - -o loops <<-'EOF'
		#define SPIN(n) asm volatile(#n "_top: dec %0\n" #n "_end: jnz " #n "_top" : "+r"(k))
		void steady(long k) { SPIN(steady); }
		void erratic(long k) { SPIN(erratic); }
		int main(void) { return 0; }
	EOF
	while read -r address _ name; do
		at[$name]=$((0x$address))
	done < <(nm --defined-only loops)
	printf -v steady '%#x/%#x/P' "${at[steady_end]}" "${at[steady_top]}"
	printf -v erratic '%#x/%#x/P' "${at[erratic_end]}" "${at[erratic_top]}"
	printf -v leave '%#x/%#x/P' $((at[erratic_end] + 2)) "${at[steady]}"
	text="map 1 a 401000 1000 1000 $(printf %x "$(stat -c %i loops)") $PWD/loops"
}
