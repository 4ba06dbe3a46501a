#!/usr/bin/env bats
# The line that a terminal gets during long work. An input that comes slowly makes the work long.

load ../lib/common
load ../lib/perf_data

ERASE=$'\r\e[K'

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	tangled_script | make_perf_data >tangled.data
	mkfifo slow.data
}

# on_terminal COMMAND: what it shows goes to the file `screen`.
on_terminal() {
	rm -f screen
	script --quiet --return --flush --command "$1" /dev/null </dev/null >screen
}

# feed COMMAND...: gives slow.data its end only once that has returned.
feed() {
	{
		cat tangled.data
		"$@"
	} >slow.data 3>&- &
}

is_shown() {
	grep -aqsF "$ERASE$1" screen
}

# Each line of progress must be followed by an erasure, and by no other output.
assert_progress_was_erased() {
	local shown
	shown=$(<screen)
	shown=$(tr -d '\r' <<<"${shown//"$ERASE"/@}")
	run -1 grep -aE '@(converting|finding|adding up|weighing|reading debug)[^@]*$' <<<"$shown"
}

# diff is not among them, since it takes in the whole of a pipe before it converts any.
@test "commands show the bytes that they have converted, and erase them before their output" {
	for command in 'merge slow.data -o out' 'report slow.data' 'export slow.data --format counts' \
		"create_llvm_prof --profile slow.data --binary $SPGO_BPF --out p"; do
		rm -f screen
		feed wait_until is_shown 'converting slow.data: '
		on_terminal "$SPGO_BPF $command" || true # the binaries are made up, which some of them refuse
		wait $!
		grep -aqE 'converting slow.data: [0-9.]+.*(bytes|kB)' screen
		assert_progress_was_erased
	done
}

@test "files are counted as they are found" {
	"$SPGO_BPF" merge -q tangled.data -o first
	mkfifo late.spgo
	files=(first/counts/*/*.spgo)
	{
		wait_until is_shown "finding counts: ${#files[@]} files"
		cat "${files[0]}"
	} >late.spgo 3>&- &
	on_terminal "$SPGO_BPF merge first late.spgo -o out"
	wait $!
	assert_progress_was_erased
}

@test "-q and a pipe get none" {
	feed sleep 1.5
	on_terminal "$SPGO_BPF merge -q slow.data -o out"
	run -1 grep -av '^spgo-bpf: warning: ' screen
	feed sleep 1.5
	on_terminal "$SPGO_BPF merge slow.data -o out 2>&1 | cat"
	assert_contains "$(<screen)" "out holds"
	run -1 grep -aF "$ERASE" screen
}

@test "the converters take -q" {
	for converter in create_gcov create_llvm_prof llvm-profgen; do
		run -0 "$SPGO_BPF" "$converter" -q --help
		assert_contains "$output" --quiet
	done
}
