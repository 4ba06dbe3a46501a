# A novel: long paragraphs and dialogue, with little markup.
BEGIN {
	for (i = 0; i < 1750; i++) {
		if (i % 60 == 0) printf "# Chapter %d\n\n", i / 60 + 1
		if (below(3)) {
			printf "\"%s,\" %s. \"%s---%s?\"\n\n", words(1 + below(9)), words(2), words(4), word()
			continue
		}
		for (sentences = 2 + below(8); sentences > 0; sentences--)
			printf "%s%s %s. ", words(3 + below(9)), pick(", ; 's , n't"), words(2 + below(6))
		print (below(20) ? "\n" : "\n\n* * *\n")
	}
}
