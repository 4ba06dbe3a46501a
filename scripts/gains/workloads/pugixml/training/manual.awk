# Navigates a manual's nested sections of mixed content.
function section(depth,    parts) {
	printf "<section><title>%s</title>\n", words(3)
	for (parts = 2 + below(4); parts > 0; parts--) {
		if (depth < 4 && !below(3)) section(depth + 1)
		else printf "<para>%s <em>%s</em> %s.</para>\n", words(6), word(), words(1 + below(9))
	}
	print "</section>"
}
BEGIN {
	print "<?query count(//em[count(ancestor::section) > 2])?>"
	print "<?query count(//title/following-sibling::para[1] | //section[not(section)])?><book>"
	for (i = 0; i < 60; i++) section(0)
	print "</book>"
}
