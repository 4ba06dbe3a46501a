# Seeded randomness for the generators of inputs, since rand() differs between awks and runs.

function below(limit) {
	random_state = (random_state ? random_state : 1) * 48271 % 2147483647
	return random_state % limit
}

# Returns one of the choices, which spaces separate.
function pick(choices,    list, count) {
	count = split(choices, list, " ")
	return list[1 + below(count)]
}

function word(    text, syllables) {
	for (syllables = 1 + below(4); syllables > 0; syllables--) {
		text = text substr("bcdfghklmnprstvw", 1 + below(16), 1)
		text = text substr("aeiou", 1 + below(5), 1)
	}
	return text
}

function words(count,    text) {
	for (text = word(); count > 1; count--)
		text = text " " word()
	return text
}
