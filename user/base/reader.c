#include "base/reader.h"

uint64_t read_fixed(struct reader *reader, size_t size)
{
	const uint8_t *bytes = read_array(reader, size, 1);
	uint64_t number = 0;

	while (bytes && size)
		number = number << 8 | bytes[--size];
	return number;
}

uint64_t read_long_number(struct reader *reader)
{
	uint64_t number = 0;

	for (unsigned int shift = 0;; shift += 7) {
		const uint8_t *byte = read_array(reader, 1, 1);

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

uint64_t read_signed_number(struct reader *reader)
{
	uint64_t value = 0;

	for (unsigned int shift = 0; shift < 64; shift += 7) {
		uint64_t byte = read_as(reader, uint8_t);

		value |= (byte & ~MORE_BYTES) << shift;
		if (!(byte & MORE_BYTES))
			return byte & 0x40 ? value | ~UINT64_C(0x7f) << shift : value;
	}
	reader_fail(reader, "a number has more than 64 bits");
	return 0;
}

struct reader read_slice(struct reader *reader, uint64_t size)
{
	const uint8_t *bytes = read_array(reader, size, 1);

	return bytes ? (struct reader){ bytes, size }
		     : (struct reader){ (const uint8_t *)"", 0, reader->flaw };
}

struct reader read_nested(struct reader *reader)
{
	return read_slice(reader, read_number(reader));
}
