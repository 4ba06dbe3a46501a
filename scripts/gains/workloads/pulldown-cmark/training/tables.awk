# Comparison tables, with aligned columns and formatted cells.
BEGIN {
	for (i = 0; i < 150; i++) {
		columns = 2 + below(5)
		print words(9) ":\n"
		for (row = 0; row < 12; row++) {
			for (column = 0; column < columns; column++) {
				mark = below(5) ? "" : pick("` ** ~~")
				cell = below(2) ? words(1 + below(3)) : below(5000)
				printf "| %s ", (row == 1 ? pick("--- :-- --: :-:") : mark cell mark)
			}
			print "|"
		}
		print ""
	}
}
