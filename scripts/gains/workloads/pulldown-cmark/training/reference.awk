# A library's reference: inline code, fenced examples and links by label.
BEGIN {
	for (i = 0; i < 780; i++) {
		printf "### `%s()`\n\n%s `%s` %s [item %d].\n\n", word(), words(5), word(), words(6), below(780)
		print "```" pick("rust c sh")
		for (lines = 1 + below(6); lines > 0; lines--)
			printf "let %s = %s(&%s) %s %d;\n", word(), word(), word(), pick("< + * >"), below(99)
		printf "```\n\n[item %d]: %s.html#%s\n\n", i, word(), word()
	}
}
