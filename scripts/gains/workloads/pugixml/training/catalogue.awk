# Filters a shop's catalogue by attributes and prices.
BEGIN {
	print "<?query count(//product[@stock > 10 and price < 300])?>"
	print "<?query sum(/shop/product[@kind = 'tool']/price)?>"
	print "<?query //product[tag = 'sale'][last()]/name?><shop>"
	for (i = 0; i < 600; i++) {
		printf "<product id=\"p%d\" kind=\"%s\" stock=\"%d\">\n", i, pick("tool toy food"), below(40)
		printf "  <name>%s</name><price>%d</price>\n", words(3), below(900)
		for (tags = below(4); tags > 0; tags--) printf "  <tag>%s</tag>\n", pick("sale new rare")
		print "</product>"
	}
	print "</shop>"
}
