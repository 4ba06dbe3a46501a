/*
 * Go's compiler reads only the sample type "samples/count", and takes each pair of neighbouring
 * frames in a stack's last two locations for a call (cmd/internal/pgo/pprof.go and
 * internal/profile/graph.go). So that type holds the calls, and another the work.
 */
#define ZLIB_CONST
#include <string.h>
#include <zlib.h>

#include "base/demangle.h"
#include "counts/wire.h"
#include "format/format.h"
#include "format/pprof_layout.h"
#include "format/pprof_reader.h"

/* Readers add values up in 64 bits, with a sign. */
#define MAX_TOTAL (UINT64_C(1) << 62)
#define ZLIB_MEMORY_LEVEL 8

/* Each table maps what has been written to its id. */
struct writer {
	GByteArray *out;
	GHashTable *strings;
	GHashTable *functions;
	GHashTable *locations;
	uint64_t mapping;
	uint64_t calls_divisor;
	uint64_t work_divisor;
};

static void put_number(GByteArray *out, enum pprof_field field, uint64_t number)
{
	write_number(out, field << WIRE_TYPE_BITS | WIRE_NUMBER);
	write_number(out, number);
}

static void put_bytes(GByteArray *out, enum pprof_field field, const void *bytes, size_t size)
{
	write_number(out, field << WIRE_TYPE_BITS | WIRE_NESTED);
	write_nested(out, bytes, size);
}

static void put_message(GByteArray *out, enum pprof_field field, const GByteArray *message)
{
	put_bytes(out, field, message->data, message->len);
}

static uint64_t find_id(GHashTable *table, const void *key)
{
	return GPOINTER_TO_SIZE(g_hash_table_lookup(table, key));
}

static uint64_t add_id(GHashTable *table, void *key)
{
	size_t id = g_hash_table_size(table) + 1;

	g_hash_table_insert(table, key, GSIZE_TO_POINTER(id));
	return id;
}

static uint64_t string_index(struct writer *writer, const char *text)
{
	uint64_t id = find_id(writer->strings, text);

	if (!id) {
		g_autofree char *valid = g_utf8_make_valid(text, -1);

		put_bytes(writer->out, PPROF_STRING, valid, strlen(valid));
		id = add_id(writer->strings, g_strdup(text));
	}
	return id - 1;
}

static uint64_t function_id(struct writer *writer, const struct site *site)
{
	uint64_t key[] = { string_index(writer, site->name), string_index(writer, site->file),
			   site->start_line };
	g_autoptr(GBytes) whole_key = g_bytes_new(key, sizeof(key));
	uint64_t id = find_id(writer->functions, whole_key);

	if (id)
		return id;

	g_autoptr(GByteArray) function = g_byte_array_new();
	g_autofree char *name = demangle(site->name);

	id = add_id(writer->functions, g_steal_pointer(&whole_key));
	put_number(function, PPROF_FUNCTION_ID, id);
	put_number(function, PPROF_FUNCTION_NAME, string_index(writer, name));
	put_number(function, PPROF_FUNCTION_SYMBOL, key[0]);
	put_number(function, PPROF_FUNCTION_FILE, key[1]);
	put_number(function, PPROF_FUNCTION_START_LINE, site->start_line);
	put_message(writer->out, PPROF_FUNCTION, function);
	return id;
}

static uint64_t location_id(struct writer *writer, const struct site *site)
{
	uint64_t id = find_id(writer->locations, site);

	if (id)
		return id;

	g_autoptr(GByteArray) location = g_byte_array_new();

	id = add_id(writer->locations, (void *)site);
	put_number(location, PPROF_LOCATION_ID, id);
	put_number(location, PPROF_LOCATION_MAPPING, writer->mapping);
	for (; site; site = site->inlined_at) {
		g_autoptr(GByteArray) line = g_byte_array_new();

		put_number(line, PPROF_LINE_FUNCTION, function_id(writer, site));
		put_number(line, PPROF_LINE_NUMBER, site->line);
		put_message(location, PPROF_LOCATION_LINE, line);
	}
	put_message(writer->out, PPROF_LOCATION, location);
	return id;
}

static void put_sample(struct writer *writer, const struct stack *stack, uint64_t calls,
		       uint64_t work)
{
	g_autoptr(GByteArray) sample = g_byte_array_new();

	put_number(sample, PPROF_SAMPLE_LOCATION, location_id(writer, stack->leaf));
	if (stack->caller)
		put_number(sample, PPROF_SAMPLE_LOCATION, location_id(writer, stack->caller));
	put_number(sample, PPROF_SAMPLE_VALUE, count_divide(calls, writer->calls_divisor));
	put_number(sample, PPROF_SAMPLE_VALUE, count_divide(work, writer->work_divisor));
	put_message(writer->out, PPROF_SAMPLE, sample);
}

static void put_binary(struct writer *writer, const struct stacks *stacks)
{
	g_autoptr(GByteArray) mapping = g_byte_array_new();
	g_autofree char *name = g_path_get_basename(stacks->binary->path);

	put_number(mapping, PPROF_MAPPING_ID, ++writer->mapping);
	put_number(mapping, PPROF_MAPPING_FILE, string_index(writer, name));
	put_number(mapping, PPROF_MAPPING_BUILD_ID, string_index(writer, stacks->binary->build_id));
	/* These keep pprof from looking for the binary's symbols. */
	put_number(mapping, PPROF_MAPPING_HAS_FUNCTIONS, true);
	put_number(mapping, PPROF_MAPPING_HAS_FILES, true);
	put_number(mapping, PPROF_MAPPING_HAS_LINES, true);
	put_number(mapping, PPROF_MAPPING_HAS_INLINE_FRAMES, true);
	put_message(writer->out, PPROF_MAPPING, mapping);
	array_for_each(const struct stack, stack, stacks->work)
		put_sample(writer, stack, 0, stack->count);
	array_for_each(const struct stack, stack, stacks->calls)
		put_sample(writer, stack, stack->count, 0);
}

static void put_type(struct writer *writer, enum pprof_field field, const char *name)
{
	g_autoptr(GByteArray) type = g_byte_array_new();

	put_number(type, PPROF_TYPE_NAME, string_index(writer, name));
	put_number(type, PPROF_TYPE_UNIT, string_index(writer, "count"));
	put_message(writer->out, field, type);
}

static void put_header(struct writer *writer, bool is_estimate)
{
	const char *work = is_estimate ? "ip_samples" : "instructions";

	string_index(writer, "");
	put_type(writer, PPROF_SAMPLE_TYPE, "samples");
	put_type(writer, PPROF_SAMPLE_TYPE, work);
	put_type(writer, PPROF_PERIOD_TYPE, work);
	put_number(writer->out, PPROF_DEFAULT_SAMPLE_TYPE, string_index(writer, work));
	put_number(writer->out, PPROF_COMMENT,
		   string_index(writer,
				"Stacks hold one caller. -sample_index=samples counts calls."));
}

static unsigned __int128 total_of(const GArray *stacks)
{
	unsigned __int128 total = 0;

	array_for_each(const struct stack, stack, stacks)
		total += stack->count;
	return total;
}

static void choose_divisors(struct writer *writer, const GPtrArray *binaries)
{
	unsigned __int128 calls = 0, work = 0;

	ptr_array_for_each(const struct stacks, stacks, binaries) {
		calls += total_of(stacks->calls);
		work += total_of(stacks->work);
	}
	writer->calls_divisor = calls / MAX_TOTAL + 1;
	writer->work_divisor = work / MAX_TOTAL + 1;
}

/* pprof takes the first mapping for the program. */
static int compare_binaries(const void *left, const void *right)
{
	const struct binary *a = (*(const struct stacks *const *)left)->binary;
	const struct binary *b = (*(const struct stacks *const *)right)->binary;

	return COMPARE(b->is_program, a->is_program) ?: strcmp(a->build_id, b->build_id);
}

/* zlib's own gzip header has no time or name. */
static void append_gzip(const GByteArray *plain, GString *out)
{
	z_stream stream = { .next_in = plain->data, .avail_in = plain->len };
	size_t start = out->len;

	if (deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW_BITS,
			 ZLIB_MEMORY_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK)
		g_error("out of memory");
	stream.avail_out = deflateBound(&stream, plain->len);
	g_string_set_size(out, start + stream.avail_out);
	stream.next_out = (uint8_t *)out->str + start;
	deflate(&stream, Z_FINISH);
	g_string_truncate(out, start + stream.total_out);
	deflateEnd(&stream);
}

static void find_go(struct draft *draft)
{
	ptr_array_for_each(const struct stacks, stacks, draft->stacks) {
		if (stacks->has_go)
			draft->reader.kind = COMPILER_GO;
	}
	if (draft->reader.kind && ((const struct stacks *)draft->stacks->pdata[0])->is_estimate)
		tell_warning(
			draft->listener,
			"ip samples do not show where indirect calls go, so Go can inline by this "
			"profile, but not devirtualize. Record with another --source for that.");
}

static bool write_pprof(struct draft *draft, GError **error)
{
	GPtrArray *binaries = draft->stacks;
	g_autoptr(GByteArray) plain = g_byte_array_new();
	g_autoptr(GHashTable) strings = string_set_create();
	g_autoptr(GHashTable) functions = g_hash_table_new_full(
		g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
	g_autoptr(GHashTable) locations = g_hash_table_new(NULL, NULL);
	struct writer writer = { plain, strings, functions, locations };

	g_ptr_array_sort(binaries, compare_binaries);
	choose_divisors(&writer, binaries);
	put_header(&writer, ((const struct stacks *)binaries->pdata[0])->is_estimate);
	for (unsigned int i = 0; i < binaries->len; i++)
		put_binary(&writer, binaries->pdata[i]);
	append_gzip(plain, draft_add_file(draft, ""));
	draft->functions = g_hash_table_size(functions);
	find_go(draft);
	return true;
}

const struct format format_pprof = {
	.name = "pprof",
	.material = MATERIAL_STACKS,
	.extensions = { "pprof", "pgo" },
	.write = write_pprof,
	.starts_like = pprof_is_likely,
};
