# Browsers on a site of documents. A tab ends each line of a request.
BEGIN {
	for (request = 0; request < 20000; request++) {
		kind = below(100)
		if (kind < 45) path = "/docs/" below(55)
		else if (kind < 85) path = "/assets/" below(50) "." pick("css js png")
		else if (kind < 90) path = "/old/" below(50)
		else if (kind < 96) path = "/manual/" below(50) ".html"
		else path = "/health?from=" word()
		printf "GET %s HTTP/1.1\tHost: docs.example\tUser-Agent: Mozilla/5.0 (%s) %s\t", path, pick("X11 Windows Mobile"), word()
		printf "Accept: text/html,*/*;q=0.8\tAccept-Language: en\tReferer: http://docs.example/%s\t", word()
		if (!below(8)) printf "If-Modified-Since: Tue, 14 Nov 2023 22:13:20 GMT\t"
		print "Cookie: theme=dark; session=" word() "\t"
	}
}
