# Apps, a cache in front and a monitor. A tab ends each line of a request.
BEGIN {
	for (request = 0; request < 20000; request++) {
		kind = below(100)
		if (kind < 60) path = "/assets/" below(52) "." pick("png png js") "?v=" below(1000)
		else if (kind < 75) path = "/docs/" below(50) ".html"
		else if (kind < 80) path = "/docs/"
		else if (kind < 84) path = "/manual/" below(50)
		else path = "/health?zone=" word() "&from=" word()
		printf "GET %s HTTP/1.1\tHost: cdn.example:8080\tUser-Agent: %s/%d\t", path, pick("curl app-Mobile probe"), below(9)
		printf "Connection: keep-alive\tX-Request-Id: %d\t", below(1000000000)
		if (!below(4)) printf "If-Modified-Since: Tue, 14 Nov 2023 22:13:20 GMT\t"
		else if (!below(10)) printf "Range: bytes=0-%d\t", below(40)
		print "Accept-Encoding: gzip, br\t"
	}
}
