#include "counts/wire.h"

#include <string.h>

#include "counts/validate.h"

#define MAX_NUMBER_BYTES 10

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
