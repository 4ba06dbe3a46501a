#include "counts/wire.h"

#include <string.h>

#include "counts/validate.h"

#define MAX_NUMBER_BYTES 10

void reader_fail(struct reader *reader, const char *flaw)
{
	if (!reader->flaw)
		reader->flaw = flaw;
	reader->left = 0;
}

void reader_finish(struct reader *reader)
{
	if (reader->left)
		reader_fail(reader, "a section is longer than its contents");
}

/* The only place that advances. NULL if there are too few bytes. */
static const uint8_t *take(struct reader *reader, uint64_t size)
{
	const uint8_t *bytes = reader->next;

	if (reader->flaw || size > reader->left) {
		reader_fail(reader, "a section ends early");
		return NULL;
	}
	reader->next += size;
	reader->left -= size;
	return bytes;
}

void read_bytes(struct reader *reader, void *bytes, size_t size)
{
	const uint8_t *taken = take(reader, size);

	if (taken)
		memcpy(bytes, taken, size);
	else
		memset(bytes, 0, size);
}

uint64_t read_long_number(struct reader *reader)
{
	uint64_t number = 0;

	for (unsigned int shift = 0;; shift += 7) {
		const uint8_t *byte = take(reader, 1);

		if (!byte)
			return 0;
		if (shift == 63 && *byte > 1) {
			reader_fail(reader, "a number has more than 64 bits");
			return 0;
		}
		number |= (uint64_t)(*byte & ~MORE_BYTES) << shift;
		if (!(*byte & MORE_BYTES))
			return number;
	}
}

struct reader read_nested(struct reader *reader)
{
	uint64_t size = read_number(reader);
	const uint8_t *bytes = take(reader, size);

	return (struct reader){ bytes, bytes ? size : 0, reader->flaw };
}

char *read_string(struct reader *reader)
{
	struct reader text = read_nested(reader);

	if (text.left > MAX_STRING_BYTES)
		reader_fail(reader, "a string is longer than the limit");
	else if (text.left && memchr(text.next, 0, text.left))
		reader_fail(reader, "a string holds a zero byte");
	return reader->flaw ? g_strdup("") : g_strndup((const char *)text.next, text.left);
}

void write_number(GByteArray *out, uint64_t number)
{
	uint8_t bytes[MAX_NUMBER_BYTES];
	unsigned int size = 0;

	for (; number >= MORE_BYTES; number >>= 7)
		bytes[size++] = (uint8_t)(number | MORE_BYTES);
	bytes[size++] = (uint8_t)number;
	g_byte_array_append(out, bytes, size);
}

void write_signed(GByteArray *out, uint64_t twos_complement)
{
	write_number(out, (twos_complement << 1) ^ -(twos_complement >> 63));
}

void write_nested(GByteArray *out, const void *bytes, size_t size)
{
	write_number(out, size);
	g_byte_array_append(out, bytes, size);
}

void write_string(GByteArray *out, const char *text)
{
	write_nested(out, text, strlen(text));
}
