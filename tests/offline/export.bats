#!/usr/bin/env bats
# The export command: its choices, its output and its refusals.
# bats file_tags=quick
# shellcheck disable=SC2086,SC2154 # CLANG_PROFILING is a list of flags; `run` sets stderr

load ../lib/common
load ../lib/profiles

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	clang-19 -O2 $CLANG_PROFILING "$WORKLOADS/biased.c" -o app
	gcc -O2 -g "$WORKLOADS/biased.c" -o gcc-app
	clang-19 -O2 $CLANG_PROFILING -shared -fPIC -Ddecide=library_decide "$WORKLOADS/biased.c" -o libapp.so
}

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	cp "$BATS_FILE_TMPDIR"/{app,gcc-app,libapp.so} .
	record app out
}

# record ELF DIRECTORY
record() {
	random_edges "$1" 100 | store_counts "$1" "$2"
}

# refuses STATUS PART ARGUMENT...: fails with one message, and leaves the earlier profile alone.
refuses() {
	echo earlier >earlier.prof
	run --separate-stderr "$SPGO_BPF" export -o earlier.prof "${@:3}"
	assert_equal "$status" "$1"
	assert_contains "$stderr" "$2"
	assert_equal "${#stderr_lines[@]}" 1
	assert_equal "$(cat earlier.prof)" earlier
}

# The version of a GCC profile on standard input.
afdo_version() {
	od -An -v -tx4 | awk 'NR == 1 && $1 == "67636461" { print $2 + 0 }'
}

@test "the format follows the compiler, and the message gives its flag" {
	run -0 "$SPGO_BPF" export out -o app.prof
	assert_equal "${#lines[@]}" 1
	assert_contains "$output" "clang $CLANG_TUNING -fprofile-sample-use=app.prof"
	llvm-profdata-19 show --sample app.prof | grep 'Function: decide:'

	record gcc-app gcc-out
	run -0 "$SPGO_BPF" export gcc-out -o app.afdo
	# The quick tests run with any GCC.
	case $(gcc -dumpversion | cut -d . -f 1) in
	11) flags=' -fno-tree-loop-if-convert' version=1 ;;
	12) flags=' -fno-tree-loop-if-convert' version=2 ;;
	13 | 14 | 15) flags='' version=2 ;;
	*) flags=' -fprofile-partial-training' version=3 ;;
	esac
	assert_contains "$output" "gcc$flags -fauto-profile=app.afdo"
	assert_equal "$(afdo_version <app.afdo)" $version
}

@test "an extension of another format gets a warning, unless the format was chosen" {
	for pair in 'afdo:--gcc-version N' 'pgo:--format pprof' 'preagg:--format bolt'; do
		run -0 "$SPGO_BPF" export out -o "app.${pair%:*}"
		assert_contains "$output" "warning: app.${pair%:*} has the format llvm"
		assert_contains "$output" "Add ${pair#*:} for that format, or end the name in .prof."
	done
	record gcc-app gcc-out
	run -0 "$SPGO_BPF" export gcc-out -o app.prof
	assert_contains "$output" "Add --format llvm for that format, or end the name in .afdo."

	for chosen in '--format llvm -o app.afdo' '--gcc-version 12 -o app.prof' '-o app.other'; do
		run -0 "$SPGO_BPF" export out $chosen
		[[ $output != *'stands for'* ]]
	done
}

@test "--gcc-version picks the file version, also as gcc prints it" {
	for pair in 11:1 12.2.0:2 15:2 16:3; do
		assert_equal "$("$SPGO_BPF" export out --gcc-version "${pair%:*}" | afdo_version)" "${pair#*:}"
	done
	run -0 "$SPGO_BPF" export out --gcc-version 17 -o app.afdo
	assert_contains "$output" "only GCC 11 to 16"
	refuses 1 "--gcc-version N" out --format gcc
}

@test "usage errors exit with 2" {
	refuses 2 "needs an INPUT"
	refuses 2 "llvm, llvm-text, gcc, bolt" out --format afdo
	refuses 2 "gcc -dumpversion" out --gcc-version 2
	refuses 2 "gcc -dumpversion" out --gcc-version 12.x
	refuses 2 "does not apply" out --gcc-version 12 --format llvm
	refuses 2 "--help" out --frobnicate
	refuses 2 "--binary" out --binary
	refuses 2 "only once" out --format counts --binary app --binary libapp.so
	refuses 2 "--output has no value" out -o ""
}

@test "--help has examples" {
	run -0 "$SPGO_BPF" export --help
	assert_contains "$output" "spgo-bpf export spgo-out -o app.prof"
}

@test "a binary profile goes to a pipe, but not to a terminal" {
	"$SPGO_BPF" export out -o app.prof
	"$SPGO_BPF" export out | cmp - app.prof
	run -2 script -qec "'$SPGO_BPF' export out" /dev/null
	assert_contains "$output" "Add -o FILE"
}

@test "-o takes -, /dev/stdout, a pipe and links" {
	"$SPGO_BPF" export out --format llvm-text >expected
	"$SPGO_BPF" export out --format llvm-text -o - | cmp - expected
	{ echo first && "$SPGO_BPF" export out --format llvm-text -o /dev/stdout; } >appended
	cmp appended <(echo first && cat expected)
	"$SPGO_BPF" export out --format llvm-text -o /dev/fd/5 5>&1 >/dev/null | cmp - expected

	mkdir links && ln -s ../target links/profile
	for _ in dangling existing; do
		"$SPGO_BPF" export out --format llvm-text -o links/profile
		[[ -L links/profile ]]
		cmp target expected
		printf 'stale:1:1\n 1: 1\n' >target
	done
}

@test "the output is replaced, not rewritten in place" {
	echo earlier >app.prof && ln app.prof reader
	"$SPGO_BPF" export out -o app.prof
	assert_equal "$(cat reader)" earlier
}

@test "write errors fail" {
	run -1 "$SPGO_BPF" export out -o /dev/full
	assert_contains "$output" "No space left"
	run -1 bash -c "'$SPGO_BPF' export out --format llvm-text >/dev/full"
	assert_contains "$output" "standard output"
	run -1 "$SPGO_BPF" export out -o missing/profile
	assert_contains "$output" "cannot write missing/profile: No such file"
	mkdir directory
	run -1 "$SPGO_BPF" export out -o directory
	assert_contains "$output" "Is a directory"
}

@test "-o does not overwrite the program" {
	run -1 "$SPGO_BPF" export out -o app
	cmp app "$BATS_FILE_TMPDIR/app"
}

@test "the same counts give the same bytes, from any input and in any locale" {
	for format in llvm llvm-text counts; do
		LC_ALL=C "$SPGO_BPF" export out --format $format -o "é $format"
		LC_ALL=C.UTF-8 "$SPGO_BPF" export out/ out/counts --format=$format | cmp - "é $format"
		"$SPGO_BPF" export - --format $format < <(cat out/counts/*/*.spgo) | cmp - "é $format"
	done
}

@test "--binary picks a program or a library, or several" {
	"$SPGO_BPF" export out --format llvm-text >alone
	record libapp.so out
	"$SPGO_BPF" export out --format llvm-text --binary app --binary ./app | cmp - alone
	"$SPGO_BPF" export out --format llvm-text --binary libapp.so >library
	"$SPGO_BPF" export out --format llvm-text --binary app --binary libapp.so >both
	assert_equal "$(grep -cE '^(library_)?decide:' both)" 2
	total() { awk -F : '/^(library_)?decide:/ { sum += $2 } END { print sum }' "$@"; }
	assert_between $((100 * $(total both) / $(total alone library))) 99 101
}

@test "several programs are listed and refused" {
	record gcc-app out
	run -1 "$SPGO_BPF" export out -o profile
	assert_contains "$output" "--binary"
	assert_contains "$output" "/app (build id $(build_id app)"
	assert_contains "$output" "/gcc-app (build id $(build_id gcc-app)"
	"$SPGO_BPF" export out --binary gcc-app -o profile
	"$SPGO_BPF" export "out/counts/$(build_id app)" -o profile
}

@test "another build is refused with both ids" {
	refuses 1 "$(build_id app)" out --binary gcc-app
	assert_contains "$stderr" "$(build_id gcc-app)"
	cp gcc-app app
	refuses 1 "$(build_id "$BATS_FILE_TMPDIR/app")" out
	assert_contains "$stderr" "$(build_id gcc-app)"
}

@test "the copy beside the counts outlives the program, and its stripping" {
	"$SPGO_BPF" export out -o expected
	install -D app "out/binaries/$(build_id app)/app"
	strip app
	"$SPGO_BPF" export out | cmp - expected
	rm app
	for input in out out/counts out/counts/* out/counts/*/*.spgo; do
		"$SPGO_BPF" export "$input" | cmp - expected
	done
	rm -r out/binaries
	refuses 1 "--binary ELF" out
}

@test "counts are at virtual addresses, or at file offsets without the binary" {
	gcc -O2 -no-pie "$WORKLOADS/biased.c" -o fixed
	entry=$(address_of fixed decide)
	echo "outside $entry $entry 7" | store_counts fixed fixed-out
	run -0 "$SPGO_BPF" export fixed-out --format counts
	assert_equal "${lines[*]}" "1 $entry-$entry:7 1 1->$entry:7"
	rm fixed
	offset=$(printf %x $((0x$entry - 0x400000)))
	run -0 --separate-stderr "$SPGO_BPF" export fixed-out --format counts
	assert_equal "${lines[*]}" "1 $offset-$offset:7 1 1->$offset:7"
	assert_contains "$stderr" "file offsets"
}

@test "inputs and binaries that are not what they should be" {
	refuses 1 nowhere nowhere
	refuses 1 "cannot open nowhere" out --binary nowhere
	refuses 1 "not a whole ELF" out --binary "$WORKLOADS/biased.c"
	objcopy --only-keep-debug app app.debug
	refuses 1 "only debug info" out --binary app.debug
	truncate -s -1 out/counts/*/*.spgo
	refuses 1 .spgo out
}

@test "a binary without debug info gets the flags to build with" {
	strip --strip-debug app
	refuses 1 "-g (GCC) or -gline-tables-only -fdebug-info-for-profiling (clang)" out
}

@test "debug info that cannot be used is named" {
	gcc -O2 -g -gsplit-dwarf "$WORKLOADS/biased.c" -o split
	record split split-out
	"$SPGO_BPF" export split-out | afdo_version | grep -x 2
	rm ./*.dwo
	refuses 1 ".dwo files are missing" split-out
}

@test "compressed debug info gives the same profile" {
	"$SPGO_BPF" export out -o expected
	for style in zlib zlib-gnu; do
		objcopy --compress-debug-sections=$style app compressed
		"$SPGO_BPF" export out --binary compressed | cmp - expected
	done
	objcopy --compress-debug-sections=zstd app compressed
	run "$SPGO_BPF" export out --binary compressed -o actual
	# Only newer releases of libdw read zstd.
	if ((status)); then assert_contains "$output" "--decompress-debug-sections"; else cmp actual expected; fi
}

@test "clang without -fdebug-info-for-profiling gets a warning" {
	for flag in -g -gline-tables-only; do
		clang-19 -O2 $flag "$WORKLOADS/biased.c" -o plain
		record plain "out$flag"
		run -0 "$SPGO_BPF" export "./out$flag" -o profile
		assert_contains "$output" "without -fdebug-info-for-profiling"
	done
}

@test "an empty profile is refused" {
	echo "outside $(address_of app _start) $(address_of app _start) 9" | store_counts app start
	refuses 1 "would be empty" start
	store_counts app nothing </dev/null
	refuses 1 "Record for longer" nothing
	refuses 1 "Record for longer" nothing --format counts
}

@test "every function with instruction pointers has a head, and no other is written" {
	objdump -d --no-show-raw-insn app | awk '
		/^[0-9a-f]+ </ { wanted = /<(main|decide)>/ }
		wanted && /\tcall/ { sub(/:/, "", $1); print $1, 1 }' | store_counts app ip --source ip
	run -0 "$SPGO_BPF" export ip --format llvm-text
	assert_equal "$(grep -E '^[a-z]' <<<"$output" | sed -E 's/:[0-9]+:[1-9][0-9]*$//' | sort | xargs)" \
		"decide main"
	record libapp.so ip
	run -0 "$SPGO_BPF" export ip --binary app --binary libapp.so -o both
	assert_contains "$output" "it has only ip samples"
	"$SPGO_BPF" export ip --binary libapp.so | cmp - both
}

@test "the largest counts are scaled, and the smallest survive" {
	hot=$(address_of app decide) cold=$(address_of app call_through)
	printf 'outside %s %s %s\n' "$hot" "$hot" $((1 << 61)) "$cold" "$cold" 1 | store_counts app wide
	run -0 "$SPGO_BPF" export wide --format llvm-text
	assert_between "$(sed -n 's/^decide:.*://p' <<<"$output")" $((1 << 29)) $((1 << 30))
	assert_contains "$output" "call_through:1:1"
}

@test "inlining past the depth limit is cut off, with a warning" {
	{
		echo 'volatile int sink; static inline void f0(void) { sink = 0; }'
		for i in {1..600}; do
			echo "static inline __attribute__((always_inline)) void f$i(void) { f$((i - 1))(); sink = $i; }"
		done
		echo 'int main(void) { f600(); }'
	} >deep.c
	clang-19 -O1 $CLANG_PROFILING deep.c -o deep
	entry=$(address_of deep main)
	echo "outside $entry $entry 3" | store_counts deep deep-out
	run -0 --separate-stderr "$SPGO_BPF" export deep-out --format llvm-text
	assert_contains "$stderr" "too deeply nested"
	assert_contains "$output" " f100:"
	[[ $output != *" f50:"* ]]
}

@test "no threads, and a symbol list for GCC, are refused" {
	refuses 2 "--threads" out --threads 0
	refuses 2 "symbol list" out --symbol-list --format gcc
}

@test "BOLT's format has mispredicts and both kinds of outside branch, and needs branches" {
	entry=$(address_of app decide)
	printf '%s\n' "outside $entry $entry 4 3 2" "outside $entry none 1" "$entry outside none 5" |
		store_counts app few
	run -0 "$SPGO_BPF" export few --format bolt
	assert_equal "$output" "B $entry X:0 5 0"$'\n'"B X:0 $entry 8 2"$'\n'"f $entry $entry 7"
	echo "$entry 9" | store_counts app ip --source ip
	refuses 1 "only ip samples" ip --format bolt
	strip app
	refuses 1 "unstripped" few --format bolt
}
