# After profile.awk, edits one source file and prints its path. Writes edited.c, moves (for
# truth.awk) and renaming (flags for the compiler) into `directory`.
function draw_item(wanted, i, left) {
	do {
		left = rand() * total
		for (i = 1; i < items && (left -= count[i]) > 0; i++)
			;
	} while (wanted ? file_of[owner[i]] != wanted : file_of[owner[i]] !~ /\.c$/)
	return i
}

function starts_statement(line) {
	return text[line - 1] ~ /[;{}] *(\/\*.*\*\/)?$/ && text[line] ~ /^  +[^ ]/ && text[line] !~ /else|\\$/
}

function is_simple(line) {
	return starts_statement(line) && text[line] ~ /; *(\/\*.*\*\/)?$/ && text[line] !~ /[{}]|return|break/ && !(line in taken)
}

function change(item, line, kind, other, indent, tries) {
	line = declared[owner[item]] + offset[item] - int(rand() * 6)
	kind = int(rand() * 5)
	while (tries++ < 30 && !(kind < 2 ? starts_statement(line) : is_simple(line)))
		line++
	indent = substr(text[line], 1, match(text[line], /[^ ]/) - 1)
	if (kind == 4) {
		print "-D" owner[item] "=" owner[item] "_renamed" >(directory "/renaming")
		print "renamed", owner[item] >moves
	} else if (tries > 30) {
		return
	} else if (kind < 2) {
		inserted[line] = indent (kind ? "if (never_set) __builtin_abort();" : "/* A comment. */")
	} else {
		taken[line]
		for (other = line + 2; kind == 3 && other < line + 8; other++) {
			if (starts_statement(other) && !(other in arriving)) {
				arriving[other] = line
				break
			}
		}
	}
}

function emit(line) {
	print text[line] >edited
	print "line", line, ++written >moves
}

END {
	srand(seed)
	edited = directory "/edited.c"
	moves = directory "/moves"
	path = file_of[owner[draw_item("")]]
	while ((getline text[lines + 1] <path) > 0)
		lines++
	print "file", path >moves
	printf "" >(directory "/renaming")
	for (changes = 1 + int(rand() * 4); changes--;)
		change(draw_item(path))
	print "static volatile int never_set;" >edited
	for (written = line = 1; line <= lines; line++) {
		if (line in inserted) {
			print inserted[line] >edited
			written++
		}
		if (line in arriving)
			emit(arriving[line])
		if (!(line in taken))
			emit(line)
	}
	print path
}
