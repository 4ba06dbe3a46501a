# Reads lines of NAME FILE LINE, and then a profile in LLVM's text. Each line of the profile becomes
# an item, which has an owner (a function), an offset, a count, and the item of its inlined call.
FNR == 1 { input++ }
input == 1 { file_of[$1] = $2; declared[$1] = $3 }
input == 2 {
	depth = match($0, /[^ ]/) - 1
	split(depth ? $2 : $1, parts, ":")
	if (!depth) {
		function_at[0] = parts[1]
		next
	}
	items++
	owner[items] = function_at[depth - 1]
	offset[items] = int($1)
	call[items] = depth > 1 ? item_at[depth - 1] : 0
	item_at[depth] = items
	function_at[depth] = parts[1]
	count[items] = $2 ~ /:/ || offset[items] >= 32768 ? 0 : $2
	total += count[items]
}
