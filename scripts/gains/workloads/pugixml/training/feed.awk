# Searches the text of a news feed, which has entities and CDATA.
BEGIN {
	print "<?query count(//item[contains(description, 'ba')])?>"
	print "<?query count(//title[starts-with(normalize-space(.), 'k')])?>"
	print "<?query substring-after(//item[50]/link, '=')?><rss><channel>"
	for (i = 0; i < 600; i++) {
		printf "<item><title> %s &amp; %s</title>\n", words(3), word()
		printf "<link>https://example.org/?id=%d</link>\n", i
		printf "<description><![CDATA[<p>%s</p>]]></description></item>\n", words(5 + below(30))
	}
	print "</channel></rss>"
}
