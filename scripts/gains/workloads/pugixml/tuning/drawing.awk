# Inspects the shapes and styles of a vector drawing.
BEGIN {
	print "<?query count(//rect[@width * @height > 2000] | //path[contains(@style, 'red')])?>"
	print "<?query count(//g[count(*) > 4]/@id)?><svg>"
	for (i = 0; i < 550; i++) {
		printf "<g id=\"layer%d\">\n", i
		for (shapes = 1 + below(7); shapes > 0; shapes--) {
			if (below(2)) printf "<rect width=\"%d\" height=\"%d\"/>\n", below(99), below(99)
			else printf "<path d=\"M 0,0 L %d,9 z\" style=\"fill:%s\"/>\n", below(999), pick("red blue none")
		}
		print "</g>"
	}
	print "</svg>"
}
