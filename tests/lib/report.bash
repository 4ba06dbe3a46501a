# shellcheck shell=bash
# For the tests of reports: `load ../lib/report`, after common and profiles.

# In the current directory: src/biased.c, its build `biased`, the file `edges`, and counts in `out`.
trace_biased() {
	mkdir src && cp "$WORKLOADS/biased.c" src
	# shellcheck disable=SC2086 # a list of flags
	clang-19 -O2 $CLANG_PROFILING src/biased.c -o biased
	traced_edges biased >edges
	multiply_edges 100 <edges | store_counts biased out
}

# line_of TEXT: its line in biased.c.
line_of() {
	grep --fixed-strings --line-number --max-count 1 "$1" "$WORKLOADS/biased.c" | cut -d : -f 1
}

# entries_of ELF: prints an instruction pointer, for make_counts, at the start of each function.
entries_of() {
	nm "$1" | awk '$2 ~ /^[tTW]$/ && $3 != "data_start" { print $1, 100 }'
}

HOSTILE='</script><img src=x onerror=alert(1)><!--@DATA@'

# Counts in `hostile-out`, with markup and terminal controls in a path, a name and the source.
store_hostile() {
	local file=$'<b>\e[31m\xff.c' program=$'<i>\e]0;title\a\xe2\x80\xae'
	printf '%s\n' 'volatile int sink;' "void work(int n) __asm__(\"$HOSTILE\");" \
		'__attribute__((noinline)) void work(int n) {' \
		"	while (n--) sink++; /* $HOSTILE "$'\e[2J \xc2\x9b \xe2\x80\xae \xfe */' '}' \
		'int main(void) { for (;;) work(sink % 8 + 9); }' >"$file"
	clang-19 -w -O1 -g "$file" -o "$program"
	entries_of "$program" | store_counts "$program" hostile-out --source ip
}

# report_holds FILTER ARGUMENT...: of the JSON report. In FILTER, named(N) is the function N.
report_holds() {
	"$SPGO_BPF" report --json "${@:2}" >report.json
	jq --exit-status '. as $report | def near($to; $by): (. - $to | fabs) <= $by;
		def name: $report.functions[.function].name;
		def named($name): $report.functions[] | select(.name == $name);
		[('"$1"')] | length > 0 and all' report.json >/dev/null ||
		fail "does not hold: $1"$'\n'"$(jq --compact-output . report.json | cut --bytes -6000)"
}

# After trace_biased. Counts in `uneven`, from SOURCE (lookahead), in which `decide` has 20 times its due.
store_uneven() {
	local first size from to next count
	read -r first size < <(nm --print-size biased | awk '$4 == "decide" { print $1, $2 }')
	while read -r from to next count; do
		if [[ $to != outside ]] && ((0x$to >= 0x$first && 0x$to < 0x$first + 0x$size)); then
			count=$((20 * count))
		fi
		echo "$from $to $next $((100 * count))"
	done <edges | store_counts biased uneven --source "${1-lookahead}"
}

# link_profile ELF DIRECTORY [LINK]: exports the build's profile, and links it as a recorder would.
link_profile() {
	local profile
	profile=profiles/$(build_id "$1")/${1##*/}.prof
	mkdir -p "$2/${profile%/*}"
	"$SPGO_BPF" export "$2" --binary "$1" -o "$2/$profile" 2>/dev/null
	ln -sfn "$profile" "$2/${3-${1##*/}.prof}"
}

# store_release DIRECTORY NUMBER SAMPLES: builds ./app anew, and counts it in hour NUMBER.
store_release() {
	local id
	# shellcheck disable=SC2086 # a list of flags
	clang-19 -O2 $CLANG_PROFILING "$WORKLOADS/biased.c" -Wl,--build-id=0x"$(printf "$2%.0s" {1..40})" -o app
	id=$(build_id app)
	echo "$(address_of app decide) $3" | store_counts app "$1" --source ip --run-id "$2" \
		--start-ns $(($2 * 3600))000000000 --end-ns $(($2 * 3600 + 60))000000000
	mkdir -p "$1/binaries/$id" "$1/status" && cp app "$1/binaries/$id"
	jq --null-input --arg run "$(printf %032d "$2")" --arg build_id "$id" --arg path "$(realpath app)" \
		--argjson samples "$3" '{ $run, $samples, elapsed_seconds: 60, target_cpu_seconds: 50,
		binaries: [{ $build_id, $path, $samples }] }' | tee "$1/status.json" >"$1/status/$2.json"
}
