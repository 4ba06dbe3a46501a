# Usage: awk -f random.awk -f insert_lines.awk SOURCE...
#
# Edits the files in place, as a week's work might: inserts 200 lines into their functions, of which every other one is
# a comment, and the rest are checks that never fail. They go before statements that follow other statements.

FNR == 1 { previous = "" }
{
	text[NR] = $0
	file[NR] = FILENAME
	places += is_place[NR] = /^[ \t]+(if|for|while|switch) \(/ && !/\\$/ && previous ~ /[;{]$/
	previous = $0
}
END {
	for (line = 1; line <= NR; line++) {
		if (is_place[line] && below(places--) < 200 - inserted)
			print (inserted++ % 2 ? "/* A remark. */" : "if (*(const volatile char *)\"\") __builtin_trap();") >file[line]
		print text[line] >file[line]
	}
	exit inserted != 200
}
