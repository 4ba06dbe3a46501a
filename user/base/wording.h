/* Numbers as a report words them. Each result lives until the end of the caller's expression. */
#pragma once

#include <stdint.h>

struct words {
	char text[32];
};

/* 0.0312 as "3.1%". What is neither nothing nor all never looks like it. */
struct words words_for_share(double share);

/* 1234567 as "1,234,567". */
struct words words_for_count(double count);

/* 1234567 as "1.23M". */
struct words words_for_magnitude(double count);

/* 5400 as "90 min". */
struct words words_for_seconds(double seconds);
