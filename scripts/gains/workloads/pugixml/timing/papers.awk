# Looks up a bibliography by author, year and title.
BEGIN {
	print "<?query count(/papers/*[year >= 2000 and count(author) > 1])?>"
	print "<?query count(//article[author = 'ba' or contains(translate(title, 'K', 'k'), 'ko')])?><papers>"
	for (i = 0; i < 550; i++) {
		kind = pick("article article book thesis")
		printf "<%s key=\"%s/%d\">\n", kind, word(), i
		for (authors = 1 + below(4); authors > 0; authors--) printf "<author>%s</author>\n", words(1 + below(2))
		printf "<title>%s &#233;</title><year>%d</year></%s>\n", words(6), 1970 + below(50), kind
	}
	print "</papers>"
}
