# A game: sessions, rate limits, players' records, inboxes and a ranking.
BEGIN {
	for (request = 0; request < 64000; request++) {
		kind = below(100)
		if (kind < 30) print "GET session:" below(8000)
		else if (kind < 42) print "SET session:" below(8000), word() "-" below(100000)
		else if (kind < 54) print "INCR limit:" below(3000)
		else if (kind < 58) print "EXPIRE limit:" below(3000), 3600
		else if (kind < 66) print "HSET player:" below(2000), pick("name level guild map"), word()
		else if (kind < 76) print "HGET player:" below(2000), pick("name level guild map")
		else if (kind < 81) print "RPUSH inbox:" below(300), word()
		else if (kind < 87) print "LPOP inbox:" below(300)
		else if (kind < 92) print "ZADD ranking", below(100000), "player" below(2000)
		else if (kind < 95) print "ZSCORE ranking player" below(2000)
		else if (kind < 98) print "EXISTS session:" below(8000)
		else print "DEL session:" below(8000)
	}
}
