#define ZLIB_CONST
#include "format/pprof_reader.h"

#include <string.h>
#include <zlib.h>

#include "format/pprof_layout.h"
#include "format/readers.h"

#define START_BYTES 4096
#define FIELDS_TO_KNOW_PPROF 4

struct field {
	uint64_t id;
	enum wire_type type;
	uint64_t number;
	struct reader nested;
};

static struct field read_field(struct reader *reader)
{
	uint64_t key = read_number(reader);
	struct field field = { key >> WIRE_TYPE_BITS, key % (1 << WIRE_TYPE_BITS) };

	if (field.type == WIRE_NUMBER)
		field.number = read_number(reader);
	else if (field.type == WIRE_NESTED)
		field.nested = read_nested(reader);
	else if (field.type == WIRE_64_BITS || field.type == WIRE_32_BITS)
		read_slice(reader, field.type == WIRE_64_BITS ? 8 : 4);
	else
		reader_fail(reader, "a field has an unknown type");
	return field;
}

/* Stops at damage, or once it has `limit` bytes or a little more. */
static GBytes *expand(GBytes *bytes, size_t limit, bool *is_whole)
{
	z_stream stream = { .next_in = g_bytes_get_data(bytes, NULL),
			    .avail_in = g_bytes_get_size(bytes) };
	uint8_t chunk[START_BYTES];

	*is_whole = true;
	if (stream.avail_in < 2 || memcmp(stream.next_in, "\x1f\x8b", 2) != 0)
		return g_bytes_ref(bytes);

	GByteArray *plain = g_byte_array_new();
	int status = inflateInit2(&stream, GZIP_WINDOW_BITS);

	while (status == Z_OK && plain->len < limit) {
		stream.next_out = chunk;
		stream.avail_out = sizeof(chunk);
		status = inflate(&stream, Z_NO_FLUSH);
		g_byte_array_append(plain, chunk, sizeof(chunk) - stream.avail_out);
	}
	inflateEnd(&stream);
	*is_whole = status == Z_STREAM_END;
	return g_byte_array_free_to_bytes(plain);
}

bool pprof_is_likely(GBytes *bytes)
{
	g_autoptr(GBytes) plain = expand(bytes, START_BYTES, &(bool){ false });
	struct reader reader = reader_of(plain);

	for (int i = 0; i < FIELDS_TO_KNOW_PPROF; i++) {
		struct field field = read_field(&reader);
		bool is_nested = field.id <= PPROF_STRING || field.id == PPROF_PERIOD_TYPE;

		if (reader.flaw || !field.id || field.id > PPROF_LAST_FIELD ||
		    field.type != (is_nested ? WIRE_NESTED : WIRE_NUMBER))
			return false;
	}
	return true;
}

static void read_function(struct reader *reader, GArray *name_indexes, bool *has_start_lines)
{
	while (reader->left) {
		struct field field = read_field(reader);

		if (field.id == PPROF_FUNCTION_NAME)
			g_array_append_val(name_indexes, field.number);
		*has_start_lines |= field.id == PPROF_FUNCTION_START_LINE && field.number;
	}
}

GPtrArray *pprof_read_names(GBytes *bytes, bool *has_start_lines)
{
	bool is_whole;
	g_autoptr(GBytes) plain = expand(bytes, PROFILE_FILE_MAX_BYTES, &is_whole);
	struct reader reader = reader_of(plain);
	g_autoptr(GPtrArray) strings = owning_list_create();
	g_autoptr(GArray) name_indexes = array_create(uint64_t);

	*has_start_lines = false;
	while (is_whole && reader.left) {
		struct field field = read_field(&reader);

		if (field.id == PPROF_FUNCTION)
			read_function(&field.nested, name_indexes, has_start_lines);
		else if (field.id == PPROF_STRING)
			g_ptr_array_add(strings, g_strndup((const char *)field.nested.next,
							   field.nested.left));
	}
	if (reader.flaw || !name_indexes->len)
		return NULL;

	GPtrArray *names = owning_list_create();

	array_for_each(const uint64_t, index, name_indexes) {
		if (*index < strings->len && strings->pdata[*index])
			g_ptr_array_add(names, g_steal_pointer(&strings->pdata[*index]));
	}
	return names;
}
