# Arrays, formatting and floating point: for `-v rounds=N`, or without end.
BEGIN {
	for (seed = 1; rounds == "" || rounds-- > 0; ) {
		split("", weights)
		for (i = 0; i < 20000; i++) {
			seed = seed * 48271 % 2147483647
			weights["w" seed % 4096] += int(seed / 3.7)
		}
		for (word in weights)
			if (weights[word] / 1e9 > 2.5)
				total += length(toupper(word)) * 0.1
		print total
	}
}
