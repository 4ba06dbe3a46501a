/* The numbers, strings and sections that a .spgo file is made of, and its one checked reader. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define MORE_BYTES 0x80

/*
 * The first failure sticks. From then on every read gives zeros or "" and consumes nothing, so a
 * caller may check once, at the end.
 */
struct reader {
	const uint8_t *next;
	size_t left;
	const char *flaw; /* a clause that says what is wrong; NULL while all is well */
};

void reader_fail(struct reader *reader, const char *flaw);

/* Fails if bytes are left. */
void reader_finish(struct reader *reader);

void read_bytes(struct reader *reader, void *bytes, size_t size);

/* For read_number(). */
uint64_t read_long_number(struct reader *reader);

/* Most of a merge's time goes here, and most numbers have one or two bytes. */
static inline uint64_t read_number(struct reader *reader)
{
	const uint8_t *bytes = reader->next;

	if (reader->left < 2 || (bytes[0] & bytes[1] & MORE_BYTES))
		return read_long_number(reader);

	uint64_t has_two = bytes[0] / MORE_BYTES;

	reader->next += 1 + has_two;
	reader->left -= 1 + has_two;
	return (bytes[0] & ~MORE_BYTES) | ((uint64_t)bytes[1] << 7 & -has_two);
}

static inline uint64_t read_number_up_to(struct reader *reader, uint64_t limit, const char *flaw)
{
	uint64_t number = read_number(reader);

	if (number <= limit)
		return number;
	reader_fail(reader, flaw);
	return 0;
}

/* A signed number, in two's complement. */
static inline uint64_t read_signed(struct reader *reader)
{
	uint64_t zigzag = read_number(reader);

	return (zigzag >> 1) ^ -(zigzag & 1);
}

/* The caller frees it. */
char *read_string(struct reader *reader);

/* Consumes a length and that many bytes, which the result reads. */
struct reader read_nested(struct reader *reader);

void write_number(GByteArray *out, uint64_t number);
void write_signed(GByteArray *out, uint64_t twos_complement);
void write_string(GByteArray *out, const char *text);
void write_nested(GByteArray *out, const void *bytes, size_t size);
