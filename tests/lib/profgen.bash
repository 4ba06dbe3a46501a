# shellcheck shell=bash
# Comparing with llvm-profgen: `load ../lib/profgen`, after profiles.

# Turns each edge into a stack as `perf script` prints it, after the number of its repeats.
stacks_of_edges() {
	awk '
		function at(address) { return address ~ /^(outside|none)$/ ? "0x7fff00000000" : "0x" address }
		$1 == "none" { print "edges without a branch cannot be a stack" >"/dev/stderr"; exit 1 }
		{ print $4; print " 0", at($3) "/" at("outside") "/P/-/-/0 ", at($1) "/" at($2) "/P/-/-/0" }'
}

# profgen ELF OPTION...
profgen() {
	llvm-profgen-19 --binary "$@" 2>profgen.log || { cat profgen.log >&2 && return 1; }
}

# repeated_names ELF: the names that several of its functions have.
repeated_names() {
	nm "$1" | awk '$2 ~ /^[tTW]$/ { sub(/\.llvm\.[0-9]+$/, "", $3); if (++seen[$3] == 2) print $3 }'
}

# folded_names ELF: those of Rust's functions that share an address, since rustc merges equal ones.
folded_names() {
	nm "$1" | awk '$2 ~ /^[tTW]$/ && $3 ~ /^_R/ { sub(/\.llvm\.[0-9]+$/, "", $3); names[$1] = names[$1] $3 "\n"; count[$1]++ }
		END { for (address in names) if (count[address] > 1) printf "%s", names[address] }'
}

# assert_agreement ELF: of ours.txt and theirs.txt, except where llvm-profgen sums or drops functions.
assert_agreement() {
	local side
	{ repeated_names "$1" && folded_names "$1"; } >repeated
	for side in ours theirs; do
		awk -F : 'FILENAME == "repeated" { repeated[$0]; next } /^[^ ]/ { skip = $1 in repeated } !skip' \
			repeated $side.txt >$side.compared
	done
	diff -u theirs.compared ours.compared
}

# agrees_on_stored_counts ELF: llvm-profgen reads our `counts` format.
agrees_on_stored_counts() {
	"$SPGO_BPF" export out --format llvm-text -o ours.txt
	"$SPGO_BPF" export out --format counts -o ours.counts
	profgen "$1" --unsymbolized-profile ours.counts --use-offset=false --format text -o theirs.txt
	assert_agreement "$1"
	# The comparison covered lines that never ran, call targets and inlined code.
	grep -q ': 0$' ours.txt
	grep -qE '^ +[0-9.]+: [0-9]+ .*:[0-9]+$' ours.txt
	grep -q '^  [0-9]' ours.txt
}

# agrees ELF [PERCENT]: llvm-profgen also reads the stacks, and so judges which runs to drop.
agrees() {
	EDGES_FAULTY=1 random_edges "$@" | sed 's/^none/outside/' >edges
	store_counts "$1" out <edges
	agrees_on_stored_counts "$1"
	stacks_of_edges <edges >stacks
	profgen "$1" --perfscript stacks --format text -o theirs.txt
	assert_agreement "$1"
}
