# Finds unfinished and overlong translations.
BEGIN {
	print "<?query count(//message[translation/@type = 'unfinished' or not(location)])?>"
	print "<?query count(//message[string-length(translation) > 2 * string-length(source)])?><ts>"
	for (i = 0; i < 700; i++) {
		print "<message>" (below(9) ? "<location file='" word() ".cpp'/>" : "")
		printf "  <source>&quot;%s&quot;</source>\n", words(1 + below(6))
		printf "  <translation type='%s'>%s</translation></message>\n", pick("done unfinished"), words(1 + below(8))
	}
	print "</ts>"
}
