# A shop: cached pages, counters, carts, a queue of orders and a list of best sellers.
BEGIN {
	for (request = 0; request < 64000; request++) {
		kind = below(100)
		if (kind < 40) print "GET page:" below(5000)
		else if (kind < 55) print "SET page:" below(5000), word() word(), "EX 3600"
		else if (kind < 63) print "INCR views:" below(2000)
		else if (kind < 70) print "HSET cart:" below(1000), "item" below(8), 1 + below(5)
		else if (kind < 77) print "HGET cart:" below(1000), "item" below(8)
		else if (kind < 82) print "LPUSH orders", word()
		else if (kind < 87) print "RPOP orders"
		else if (kind < 91) print "ZINCRBY sellers 1 item" below(500)
		else if (kind < 93) print "ZREVRANGE sellers 0 4"
		else if (kind < 96) print "SADD tags:" below(200), "tag" below(30)
		else if (kind < 98) print "MGET page:" below(5000), "page:" below(5000), "views:" below(2000)
		else print "DEL cart:" below(1000)
	}
}
