# Reads `llvm-objdump -d --no-show-raw-insn --no-print-imm-hex -M no-aliases` of A64 code, and prints what
# list_code should, without the slot. It goes by the mnemonics alone.

function set(names, table, value,    list, i) {
	for (i = split(names, list); i; i--)
		table[list[i]] = value
}

BEGIN {
	set("b", kinds, "jump")
	set("bl blr blraa blrab blraaz blrabz", kinds, "call")
	set("br braa brab braaz brabz", kinds, "indirect")
	set("ret retaa retab retaasppc retabsppc retaasppcr retabsppcr eret eretaa eretab drps", kinds, "return")
	set("brk hlt udf", kinds, "trap")
	set("eq z", relations, "==")
	set("ne nz", relations, "!=")
	set("lo lt mi", relations, "<")
	set("hs ge pl", relations, ">=")
	set("hi gt", relations, ">")
	set("ls le", relations, "<=")
}

/^ *[0-9a-f]+:[ \t]/ && $2 != "<unknown>" && $2 !~ /^\./ {
	sub(/[ \t]*(\/\/.*|<.*>)$/, "")
	gsub(/[,#]/, "")
	address = substr($1, 1, length($1) - 1)
	name = $2
	is_scalar = $3 ~ /^[wxhsd]([0-9]|zr|sp)|^sp$/ && $4 !~ /^[vzp][0-9]/
	kind = name in kinds ? kinds[name] : name == "nop" || (name == "hint" && $3 == 0) ? "padding" : "plain"
	target = test = comparison = selects = "-"

	if (name ~ /^bc?\./ || name ~ /^[ct]bn?z$/ || name ~ /^cb[bh]?(eq|ne|lo|lt|hs|ge|hi|gt)$/) {
		test = name
		sub(/^(bc?\.|[ct]b)/, "", test)
		test = length(test) == 3 ? substr(test, 2) : test
		kind = test ~ /al|nv/ ? "jump" : "conditional"
		if (name !~ /\./)
			comparison = name ~ /z$/ ? 0 : $4 ~ /^[0-9]/ ? $4 : "register"
		if (name ~ /^tb/ && $4 % 32 == 31)
			test = test == "z" ? "ge" : "lt"
	}
	if (kind == "conditional" || kind == "jump" || name == "bl")
		target = substr($NF, 3)
	# A branch to the next instruction has no displacement.
	if (target != "-" && length(target) < 8 && ("0x" target) + 0 == ("0x" address) + 4)
		target = "-"

	if (is_scalar && name ~ /^(ands|bics)$/)
		comparison = 0
	if (is_scalar && name ~ /^(adds|subs)$/)
		comparison = $5 !~ /^[0-9]/ ? "register" : $3 !~ /zr/ ? 0 : (name == "adds" ? -$5 : $5) * ($7 ? 4096 : 1) + 0
	if (name ~ /^fc?cmpe?$/ || name ~ /^ccm[pn]$/)
		comparison = name ~ /^f/ || $4 !~ /^[0-9]/ ? "register" : (name == "ccmn" ? -$4 : $4) + 0
	if (is_scalar && name ~ /^(ccm[pn]|fccmpe?|f?csel|csin[cv]|csneg|(adc|sbc)s?|f(min|max)(nm)?)$/)
		selects = "selects"
	print address, kind, target, test in relations ? relations[test] : "-", comparison, selects
}
