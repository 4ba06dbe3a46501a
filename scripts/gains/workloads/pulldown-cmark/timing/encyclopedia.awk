# Encyclopedia entries: text dense with links, names outside ASCII and citations.
BEGIN {
	for (i = 0; i < 200; i++) {
		printf "## %s\n\n***%s*** (%s%s, %d--%d)\n", words(2), words(2), word(), pick("é ø ł ü"), 1800 + i, 1870 + i
		for (sentences = 3 + below(10); sentences > 0; sentences--) {
			target = word()
			printf "%s [%s](/wiki/%s \"%s\") %s.", words(2 + below(7)), target, target, words(2), words(1 + below(6))
			print (below(4) ? "" : "[^" i "]") (below(5) ? "" : "\n")
		}
		printf "\n[^%d]: %s, _%s_, p.&nbsp;%d.\n\n", i, words(2), words(4), below(400)
	}
}
