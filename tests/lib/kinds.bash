# shellcheck shell=bash
# Which kinds of function get their counts: `load ../lib/kinds`, after profiles.

# gcc_hit_odds DUMP...: for each call of hit(N), prints N and the percentage on the edge to its block.
gcc_hit_odds() {
	awk '
		/^;; Function/ { delete odds; delete calls }
		/^  <bb / { block = $2 + 0; is_profiled = /\[count: [1-9]/ }
		/^    goto <bb / { odds[$3 + 0] = substr($4, 2) + 0 }
		/^  hit \([0-9]+\)/ && is_profiled { calls[block] = substr($2, 2) + 0 }
		/^}/ { for (block in calls) printf "%d %.0f\n", calls[block], odds[block] }' "$@"
}

# clang_hit_odds IR-FILE: likewise.
clang_hit_odds() {
	awk '
		NR == FNR { if (/branch_weights/) weights[$1] = ($(NF - 2) + 0) " " ($NF + 0); next }
		/^define/ { delete odds; delete calls }
		/^[0-9]+:/ { block = $1 + 0 }
		/^  br i1/ && match($0, /!prof ![0-9]+/) {
			split(weights[substr($0, RSTART + 6, RLENGTH - 6)], sides)
			odds[substr($5, 2) + 0] = 100 * sides[1] / (sides[1] + sides[2])
			odds[substr($7, 2) + 0] = 100 * sides[2] / (sides[1] + sides[2])
		}
		match($0, /@hit\(i32 noundef [0-9]+/) { calls[block] = substr($0, RSTART + 17) + 0 }
		/^}/ { for (block in calls) printf "%d %.0f\n", calls[block], odds[block] }' "$1" "$1"
}

# record_kinds CC CXX [FLAG...]: builds `kinds`, and stores its counts in `out`.
record_kinds() {
	"$1" -O2 -fopenmp "${@:3}" -c "$WORKLOADS/kinds.c" -o c.o
	"$2" -O2 -fopenmp "${@:3}" -std=c++20 -c "$WORKLOADS/kinds.cc" -o cxx.o
	"$2" c.o cxx.o -o kinds
	# Many bursts, since the seams between the stacks of one fall on the same branches in each round.
	"$TEST_TOOLS/trace_branches" --output trace --stacks 2000 --burst 40 -- "$PWD/kinds"
	edges_of_trace trace kinds | multiply_edges 100 | store_counts kinds out
}

# kinds_without_odds <ODDS: names the kinds whose branch the compiler does not take 4 times in 5.
kinds_without_odds() {
	awk '
		FILENAME == "-" { if ($2 >= 70 && $2 <= 88) is_right[$1] = 1; next }
		match($0, /[(<][0-9]+[)>].*; \/\/ /) && !is_right[substr($0, RSTART + 1) + 0] { print $NF }
	' - "$WORKLOADS"/kinds.{c,cc} | xargs
}

# gcc_loses GCC G++: records the kinds, and writes those whose odds a second build lacks to `lost`.
gcc_loses() {
	# Else GCC copies the line after each branch, and a line gets only its largest count.
	local flags=(-g -freorder-blocks-algorithm=simple -fno-shrink-wrap)
	record_kinds "$1" "$2" "${flags[@]}"
	"$SPGO_BPF" export out -o kinds.afdo
	flags+=(-O2 -fopenmp -fprofile-partial-training -fauto-profile=kinds.afdo -c)
	"$1" "${flags[@]}" -fdump-tree-optimized=c.dump "$WORKLOADS/kinds.c"
	"$2" "${flags[@]}" -fdump-tree-optimized=cxx.dump -std=c++20 "$WORKLOADS/kinds.cc"
	gcc_hit_odds c.dump cxx.dump | kinds_without_odds >lost
}

# assert_told_of PROFILE CAUSE LOW HIGH: doctor gives that cause a percentage in this range, rounded up.
assert_told_of() {
	local percent
	percent=$("$SPGO_BPF" doctor --json kinds --profile "$1" | jq -r --arg cause "$2" '
		.findings[] | select(.check == "profile-reach").message | select(contains($cause))
		| capture("^(?<percent>[0-9.]+)").percent | tonumber | ceil')
	assert_between "$percent" "$3" "$4"
}

# record_namesakes ONE-IN CC [FLAG...]: builds `app`, with a static step() in one.c and in two.c.
# They call hit(1) 4 times in 5 and hit(2) 1 time in 5. The second gets one call in ONE-IN.
record_namesakes() {
	local file number=0
	for file in one:'!=' two:'=='; do
		number=$((number + 1))
		cat >"${file%:*}.c" <<-END
			extern volatile unsigned sink, turn;
			void hit(int);
			static __attribute__((noinline)) void step(void)
			{
				if (turn % 5 ${file#*:} 0)
					hit($number);
				sink = 0;
			}
			void run_${file%:*}(void) { step(); }
		END
	done
	cat >main.c <<-END
		volatile unsigned sink, turn;
		void run_one(void), run_two(void);
		__attribute__((noinline)) void hit(int kind) { sink = kind; }
		int main(void)
		{
			for (;; turn++)
				(turn % $1 ? run_one : run_two)();
		}
	END
	"${@:2}" -O2 one.c two.c main.c -o app
	traced_edges app | store_counts app out
}
