# shellcheck shell=bash
# For judging the results of lookahead_scenarios, on either architecture.

# arrivals PROGRAM FUNCTION [FROM]: how many counted branches lead to the start of the function.
arrivals() {
	local address
	address=$(nm "$PROGRAMS/$1" | sed -n "s/^0*\([0-9a-f]*\) [tT] $2\$/\1/p")
	"$TEST_TOOLS/dump_counts" --vaddr out | awk -v to="$address" -v from="${3-}" '
		$1 == "edge" && $3 "" == to && (from == "" || $2 == from) { sum += $5 + $6 }
		END { print sum + 0 }'
}

# The program calls often() and seldom() in the ratio of 17 to 3. The bounds allow for chance.
calls_have_their_known_odds() {
	local often seldom
	often=$(arrivals biased often) seldom=$(arrivals biased seldom)
	echo "often $often, seldom $seldom"
	((seldom > 0 && often > 3 * seldom && often < 11 * seldom))
}

# The limits are 1,000,000 instructions and 512 bytes.
leaves_a_margin() {
	local instructions bytes
	read -r instructions _ bytes _ <log
	((instructions > 0 && instructions <= 250000 && bytes > 0 && bytes <= 480))
}

time_was_always_sane() {
	local sane absurd
	sane=$(arrivals clocks time_is_sane) absurd=$(arrivals clocks time_is_absurd)
	echo "sane $sane, absurd $absurd"
	((sane > 0 && absurd == 0))
}
