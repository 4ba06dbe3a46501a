# Projects' front pages: badges, features, commands and options.
BEGIN {
	for (i = 0; i < 220; i++) {
		name = word()
		printf "%s\n=====\n\n[![build](https://example.org/%s.svg)](https://example.org/%s)\n\n", name, name, name
		printf "**%s** %s,\n%s.\n\n## Features\n\n", name, words(9), words(7)
		for (features = 2 + below(5); features > 0; features--)
			print "* " words(3 + below(6))
		printf "\n## Install\n\n```sh\n$ make && ./%s --%s\n```\n\n| Option | Meaning |\n|---|---|\n", name, word()
		for (options = 1 + below(5); options > 0; options--)
			printf "| `--%s` | %s |\n", word(), words(2 + below(6))
		print "\nSee [the licence](LICENSE).\n"
	}
}
