# After profile.awk, reads an edit's moves. Prints the percentage of counts that keep their place.
input == 3 && $1 == "file" { edited = $2 }
input == 3 && $1 == "renamed" { renamed[$2] }
input == 3 && $1 == "line" { moved[$2] = $3 }

function stays(item, name, start) {
	name = owner[item]
	start = declared[name]
	if (name in renamed)
		return 0
	return file_of[name] != edited || offset[item] >= 32768 || moved[start + offset[item]] - moved[start] == offset[item]
}

END {
	for (i = 1; i <= items; i++) {
		fits[i] = stays(i) && (!call[i] || fits[call[i]])
		kept += fits[i] * count[i]
	}
	printf "%.2f\n", 100 * kept / total
}
