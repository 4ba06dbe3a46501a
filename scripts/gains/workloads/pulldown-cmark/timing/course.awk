# A course: lessons whose steps hold paragraphs, code, warnings and further lists.
BEGIN {
	for (i = 0; i < 280; i++) {
		printf "## Lesson %d: %s\n\n%s\n%s:\n\n", i, words(3), words(11), words(5)
		for (step = 1; step < 3 + below(6); step++) {
			printf "%d. %s <kbd>%s</kbd> %s  \n   %s.\n\n", step, words(4), word(), words(2), words(7)
			kind = below(4)
			if (kind == 0) printf "   ```python\n   print(\"%s\")\n   %s += 1\n   ```\n\n", words(3), word()
			else if (kind == 1) printf "   > __Note__ %s\n   > %s.\n\n", words(7), words(5)
			else if (kind == 2) printf "   + `%s`: %s\n   + `%s`: %s\n\n", word(), words(4), word(), words(5)
		}
	}
}
