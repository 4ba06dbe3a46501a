/* The numbers, strings and sections that a .spgo file is made of. */
#pragma once

#include <stdbool.h>

#include "base/reader.h"

/* A signed number, in two's complement. */
static inline uint64_t read_signed(struct reader *reader)
{
	uint64_t zigzag = read_number(reader);

	return (zigzag >> 1) ^ -(zigzag & 1);
}

/* The caller frees it. */
char *read_string(struct reader *reader);

void write_number(GByteArray *out, uint64_t number);
void write_signed(GByteArray *out, uint64_t twos_complement);
void write_string(GByteArray *out, const char *text);
void write_nested(GByteArray *out, const void *bytes, size_t size);
