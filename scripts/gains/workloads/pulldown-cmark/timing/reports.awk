# Bug reports: a filled-in form with comments, steps, a folded log and a checklist.
BEGIN {
	for (i = 0; i < 450; i++) {
		printf "<!-- %s -->\n**What happened**\n%s `%s_%s` %s.\n\n", words(6), words(8), word(), word(), words(4)
		for (step = 1; step < 2 + below(6); step++)
			printf "%d) %s\n", step, words(2 + below(6))
		print "\n<details><summary>Log</summary>\n\n~~~"
		for (frames = below(8); frames > 0; frames--)
			printf "  at %s::<%s> (%s.rs:%d)\n", word(), word(), word(), below(900)
		printf "~~~\n\n</details>\n\n- [x] %s\n- [ ] ~~%s~~ #%d\n\n", words(5), words(3), below(9000)
	}
}
