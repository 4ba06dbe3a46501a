# shellcheck shell=bash
# Rounds of record and rebuild, judged by callgrind's exact counts: `load ../lib/rounds`.

# instructions_of COMMAND...
instructions_of() {
	valgrind --quiet --tool=callgrind --callgrind-out-file=callgrind.out "$@" >/dev/null &&
		awk '$1 == "summary:" { print $2 }' callgrind.out
}

# assert_gain_is_kept LEAST-GAIN-PERCENT KEPT-PERCENT USE-FLAG COMPILER [FLAG...]
#
# The caller defines `compile OUTPUT COMPILER [FLAG...]`, `record ELF DIRECTORY` and `measure ELF`.
# Each round records only the build before it. The first must save that share of the instructions,
# and the next two must keep that share of its saving.
assert_gain_is_kept() {
	local round counts=()
	compile ./build0 "${@:4}"
	counts[0]=$(measure ./build0)
	for round in 1 2 3; do
		record "./build$((round - 1))" "out$round"
		"$SPGO_BPF" export "out$round" --binary "build$((round - 1))" -o "profile$round"
		compile "./build$round" "${@:4}" "$3$PWD/profile$round"
		counts[round]=$(measure "./build$round")
	done
	echo "# instructions with $4, by round: ${counts[*]}" >&3
	((100 * (counts[0] - counts[1]) >= $1 * counts[0])) || fail "the first round gains too little"
	for round in 2 3; do
		((100 * (counts[0] - counts[round]) >= $2 * (counts[0] - counts[1]))) ||
			fail "round $round loses the gain"
	done
}
