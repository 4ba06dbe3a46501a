# Meeting notes: nested lists, numbered steps and tasks.
BEGIN {
	for (i = 0; i < 410; i++) {
		printf "%s\n---\n\n", words(3)
		depth = 0
		marker = pick("- * 1.")
		for (items = 3 + below(14); items > 0; items--) {
			box = below(4) ? "" : below(2) ? "[x] " : "[ ] "
			print substr("            ", 1, 4 * depth) marker " " box words(2 + below(7))
			depth = below(depth < 3 ? depth + 2 : 4)
			if (!below(9)) print ""
		}
		print ""
	}
}
