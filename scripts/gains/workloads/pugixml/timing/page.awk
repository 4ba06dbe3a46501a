# Scrapes authors and links from a web page.
BEGIN {
	print "<?query count(//div[contains(concat(' ', @class, ' '), ' top ')]//a/@href)?>"
	print "<?query normalize-space((//span[@class = 'by']/parent::div)[last()])?><html><body>"
	for (i = 0; i < 500; i++) {
		printf "<div class=\"post %s\"><span class=\"by\">%s</span>\n", pick("top old new"), word()
		for (lines = 1 + below(3); lines > 0; lines--)
			printf "<p>%s <a href=\"/%s\">%s</a><br/></p>\n", words(2 + below(9)), word(), words(2)
		print "</div>"
	}
	print "</body></html>"
}
