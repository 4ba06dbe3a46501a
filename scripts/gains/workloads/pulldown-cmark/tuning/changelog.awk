# A changelog: releases with lists of changes that link to their commits.
BEGIN {
	for (i = 0; i < 220; i++) {
		printf "## [1.%d.0] - 2020-01-%02d\n\n### %s\n\n", i, 1 + below(28), pick("Added Fixed Changed")
		for (changes = 1 + below(9); changes > 0; changes--) {
			commit = sprintf("%07x", below(268435456))
			printf "- **%s:** %s ([`%s`](https://example.org/commit/%s))\n", word(), words(3 + below(8)), commit, commit
		}
		printf "\n[1.%d.0]: https://example.org/tags/1.%d.0\n\n", i, i
	}
}
