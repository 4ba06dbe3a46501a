# A forum's thread: quoted replies, pasted output, HTML, entities, escapes and footnotes.
BEGIN {
	for (i = 0; i < 2500; i++) {
		kind = below(8)
		if (kind == 0) printf "> > %s\n>\n> %s?\n\n", words(8), words(6)
		else if (kind == 1) printf "    %s: %s\n    %s\n\n", word(), words(5), words(4)
		else if (kind == 2) printf "<div class=\"%s\">\n%s\n</div>\n\n", word(), words(7)
		else if (kind == 3) printf "%s &%s; \\*%s <b>%s</b>\n\n", words(5), pick("amp copy #233"), word(), word()
		else if (kind == 4) printf "%s[^%d] <https://example.org/%s>\n\n[^%d]: %s\n\n", words(6), i, word(), i, words(5)
		else printf "%s... _%s_ %s!\n\n", words(1 + below(9)), word(), words(1 + below(9))
	}
}
