# A cookbook: tables of ingredients, numbered steps and quoted tips.
BEGIN {
	for (i = 0; i < 250; i++) {
		printf "# %s {#recipe-%d}\n\n*%s*\n\nAmount | Ingredient\n--:|---\n", words(3), i, words(8)
		for (rows = 3 + below(6); rows > 0; rows--)
			printf "%d %s | %s\n", 1 + below(500), pick("g ml tsp"), words(2)
		print ""
		for (step = 1; step < 3 + below(8); step++)
			printf "%d. %s %d&deg;C,\n   %s.\n", step, words(5), below(220), words(4)
		printf "\n> **Tip:** %s\n\n", words(10)
	}
}
