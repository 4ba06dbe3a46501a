# Reads `objdump -d --no-show-raw-insn`, and prints seeded random edges for make_counts. They reach
# far more code than a run would.
#
# -v seed=N  -v percent=P: the share of symbols that get counts
# -v faulty=1: a few are runs that no CPU could have made

function pick(limit) {
	state = state * 48271 % 2147483647
	return state % limit
}

function run_end(first,    last) {
	for (last = first; last < total && !(is_branch[last] && (!is_conditional[last] || pick(2))); )
		last++
	return address[last]
}

function edge(from, to,    odds, next_branch, count) {
	odds = pick(20)
	if (odds == 0 && from != "none")
		next_branch = "none"
	else if (odds == 1 && to + 40 <= total)
		next_branch = address[to + pick(40)]
	else
		next_branch = run_end(to)
	if (!faulty && (odds == 1 || section["@" next_branch] != section["@" address[to]]))
		next_branch = "none"
	count = 1 + pick(pick(4) ? 50 : 5000)
	if (from != "none" || next_branch != "none")
		print from, address[to], next_branch, count
}

BEGIN { state = seed }

/file format.*aarch64/ { is_a64 = 1 }
/^Disassembly of section/ { sections++ }

/^[0-9a-f]+ <.*>:$/ {
	is_chosen = pick(100) < percent
	starts_symbol[total + 1] = 1
}

/^ *[0-9a-f]+:\t/ && $2 != ".word" {
	address[++total] = substr($1, 1, length($1) - 1)
	position["@" address[total]] = total
	chosen[total] = is_chosen
	section["@" address[total]] = sections
	is_branch[total] = $0 ~ /\t((notrack|bnd|repz|addr32) )?(j|call|ret)/
	is_conditional[total] = $2 ~ /^j/ && $2 !~ /^jmp/
	target[total] = $3
	if (is_a64) {
		is_conditional[total] = $2 ~ /^(b\.|[ct]bn?z)/
		is_branch[total] = is_conditional[total] || $2 ~ /^(bl?|(bl?r|ret)(a[ab]z?)?)$/
		target[total] = $2 ~ /^cb/ ? $4 : $2 ~ /^tb/ ? $5 : $3
	}
}

END {
	for (i = 1; i < total; i++) {
		if (!chosen[i])
			continue
		if (starts_symbol[i] && pick(2))
			edge("outside", i)
		if (!is_branch[i] || !pick(3))
			continue
		if (("@" target[i]) in position)
			edge(address[i], position["@" target[i]])
		else if (pick(2))
			edge(address[i], 1 + pick(total))
		else
			print address[i], "outside", "none", 1 + pick(50)
		if (!is_conditional[i] && pick(2))
			edge(pick(2) ? "outside" : "none", i + 1)
	}
}
