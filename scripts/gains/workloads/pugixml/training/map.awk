# Selects points and roads from a map, which is nearly all attributes.
BEGIN {
	print "<?query count(/map/node[@lat > 50.5 and @lon < 8.3])?>"
	print "<?query count(//way[tag[@k = 'road' and @v != 'path']]/nd)?><map>"
	for (i = 0; i < 1200; i++) {
		printf "<node id='%d' lat='50.%d' lon='8.%d' user='%s'/>\n", i, below(99999), below(99999), word()
		if (below(5)) continue
		print "<way>"
		for (points = 2 + below(8); points > 0; points--) printf " <nd ref='%d'/>\n", below(900)
		printf " <tag k='road' v='%s'/></way>\n", pick("path street lane")
	}
	print "</map>"
}
