# Blog articles: prose with emphasis, quotations, links and images.
BEGIN {
	for (i = 0; i < 390; i++) {
		printf "## %s\n\n", words(4)
		for (lines = 3 + below(12); lines > 0; lines--) {
			kind = below(8)
			if (kind == 0) printf "%s *%s* %s.\n", words(4), words(2), words(3)
			else if (kind == 1) printf "%s, \"%s\" -- %s's.\n", words(2), words(5), word()
			else if (kind == 2) printf "[%s](https://example.org/%s) %s\n", words(2), word(), words(5)
			else if (kind == 3) printf "**%s** %s.\n\n", word(), words(7)
			else print words(6 + below(8))
		}
		print (below(4) ? "" : "\n![" words(3) "](" word() ".png)\n")
	}
}
