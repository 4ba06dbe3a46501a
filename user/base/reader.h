/* The one way to take apart bytes that anyone may have written. */
#pragma once

#include <glib.h>
#include <stdint.h>
#include <string.h>

/* In each byte of a LEB128 number but its last. */
#define MORE_BYTES 0x80

/*
 * The first failure sticks. From then on every read gives zeros or NULL and consumes nothing, so a
 * caller may check once, at the end.
 */
struct reader {
	const uint8_t *next;
	size_t left;
	const char *flaw; /* a clause that says what is wrong; NULL while all is well */
};

static inline struct reader reader_of(GBytes *bytes)
{
	return (struct reader){ g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes) };
}

static inline void reader_fail(struct reader *reader, const char *flaw)
{
	reader->flaw = reader->flaw ?: flaw;
	reader->left = 0;
}

/* Steps over an array, and returns its start. */
static inline const uint8_t *read_array(struct reader *reader, uint64_t count, size_t item_size)
{
	const uint8_t *start = reader->next;
	size_t size;

	if (reader->flaw || __builtin_mul_overflow(count, item_size, &size) ||
	    size > reader->left) {
		reader_fail(reader, "a section ends early");
		return NULL;
	}
	reader->next += size;
	reader->left -= size;
	return start;
}

static inline void read_bytes(struct reader *reader, void *bytes, size_t size)
{
	const uint8_t *taken = read_array(reader, size, 1);

	if (taken)
		memcpy(bytes, taken, size);
	else
		memset(bytes, 0, size);
}

/* The next value of `type`, in this machine's byte order. It need not be aligned. */
#define read_as(reader, type)                                  \
	({                                                     \
		type value_read;                               \
		read_bytes(reader, &value_read, sizeof(type)); \
		value_read;                                    \
	})

/* A little-endian number of `size` bytes, of which the first 8 count. */
uint64_t read_fixed(struct reader *reader, size_t size);

/* For read_number(). */
uint64_t read_long_number(struct reader *reader);

/* In LEB128. Most of a merge's time goes here, and most numbers have one or two bytes. */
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

/* In signed LEB128. A negative number wraps. */
uint64_t read_signed_number(struct reader *reader);

/* Consumes `size` bytes, which the result reads. After a failure it points at "". */
struct reader read_slice(struct reader *reader, uint64_t size);

/* Likewise, after a number that gives the size. */
struct reader read_nested(struct reader *reader);
