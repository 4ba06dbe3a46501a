/* The layout is described in GCC's gcov-io.h. */
#include "gimple/notes.h"

#include "base/reader.h"
#include "format/gcc_releases.h"
#include "gimple/place.h"

#define NOTES_MAGIC 0x67636e6f
#define TAG_BLOCKS 0x01410000
#define TAG_ARCS 0x01430000
#define ARC_ON_TREE 1
#define ARC_FAKE 2

#define CRC_POLYNOMIAL 0x04c11db7

struct parser {
	struct notes *notes;
	size_t length_unit;
	char *directory;
};

static void function_free(void *pointer)
{
	struct noted_function *function = pointer;

	g_free(function->name);
	g_free(function->path);
	g_array_unref(function->arcs);
	g_free(function);
}

void notes_destroy(struct notes *notes)
{
	if (!notes)
		return;
	g_ptr_array_unref(notes->functions);
	g_free(notes);
}

static uint32_t read_word(struct reader *reader)
{
	return read_fixed(reader, sizeof(uint32_t));
}

static struct reader read_sized(const struct parser *parser, struct reader *reader)
{
	return read_slice(reader, read_word(reader) * parser->length_unit);
}

static char *read_string(const struct parser *parser, struct reader *reader)
{
	struct reader text = read_sized(parser, reader);

	return g_strndup((const char *)text.next, text.left);
}

static uint64_t read_place(struct reader *record, const char *path)
{
	uint32_t line = read_word(record);

	return place_in(path, line, read_word(record));
}

static void read_function(const struct parser *parser, struct reader *record)
{
	struct noted_function *function = g_new0(struct noted_function, 1);

	function->id = read_word(record);
	function->line_checksum = read_word(record);
	function->graph_checksum = read_word(record);

	g_autofree char *name = read_string(parser, record);

	read_word(record); /* whether the compiler made it up */

	g_autofree char *path = read_string(parser, record);

	/* A star marks the name of an asm label. */
	function->name = g_strdup(name + (*name == '*'));
	function->path =
		g_canonicalize_filename(path, *parser->directory == '/' ? parser->directory : "/");
	function->start = read_place(record, path);
	function->end = read_place(record, path);
	function->arcs = array_create(struct noted_arc);
	g_ptr_array_add(parser->notes->functions, function);
}

static void read_arcs(struct noted_function *function, struct reader *record)
{
	uint32_t from = read_word(record);

	function->listed_blocks++;
	while (record->left) {
		uint32_t to = read_word(record), flags = read_word(record);
		struct noted_arc arc = { from, to, !(flags & ARC_ON_TREE), flags & ARC_FAKE };

		function->counters += arc.is_counted;
		g_array_append_val(function->arcs, arc);
	}
}

static void read_record(const struct parser *parser, struct reader *file)
{
	const GPtrArray *functions = parser->notes->functions;
	struct noted_function *last = functions->len ? functions->pdata[functions->len - 1] : NULL;
	uint32_t tag = read_word(file);
	struct reader record = read_sized(parser, file);

	if (tag == GCOV_TAG_FUNCTION)
		read_function(parser, &record);
	else if (!last)
		reader_fail(file, "it does not start with a function");
	else if (tag == TAG_BLOCKS)
		last->blocks = read_word(&record);
	else if (tag == TAG_ARCS)
		read_arcs(last, &record);
	if (record.flaw)
		reader_fail(file, record.flaw);
}

static uint32_t find_root(uint32_t *parents, uint32_t block)
{
	for (; parents[block] != block; block = parents[block])
		parents[block] = parents[parents[block]];
	return block;
}

/* All blocks but the exit are listed. The arcs that are not counted must form no cycle. */
static bool has_whole_graph(const struct noted_function *function)
{
	if (function->blocks <= NOTED_EXIT || function->blocks != function->listed_blocks + 1)
		return false;

	g_autofree uint32_t *parents = g_new(uint32_t, function->blocks);

	for (uint32_t block = 0; block < function->blocks; block++)
		parents[block] = block == NOTED_EXIT ? NOTED_ENTRY : block;
	array_for_each(const struct noted_arc, arc, function->arcs) {
		if (arc->from >= function->blocks || arc->to >= function->blocks)
			return false;
		if (arc->is_counted)
			continue;

		uint32_t from = find_root(parents, arc->from), to = find_root(parents, arc->to);

		if (from == to)
			return false;
		parents[from] = to;
	}
	return true;
}

/* "B22*" is 12.2: a letter for the tens, and digits for the ones and the minor release. */
static unsigned int release_of(uint32_t version)
{
	unsigned int tens = (version >> 24) - 'A', ones = (version >> 16 & 0xff) - '0';

	return tens < 10 && ones < 10 ? 10 * tens + ones : 0;
}

bool notes_parse(GBytes *bytes, struct notes **result, GError **error)
{
	auto_ptr(notes) notes = g_new0(struct notes, 1);
	struct reader file = reader_of(bytes);

	notes->functions = g_ptr_array_new_with_free_func(function_free);
	if (read_word(&file) != NOTES_MAGIC)
		return fail_as(
			error, FAILURE_DAMAGED,
			"is not a .gcno file. Let GCC write it again, with -ftest-coverage.");
	notes->version = read_word(&file);
	read_word(&file); /* a stamp */
	notes->gcc_version = release_of(notes->version);
	if (!file.flaw &&
	    (notes->gcc_version < OLDEST_TESTED_GCC || notes->gcc_version > NEWEST_TESTED_GCC))
		return fail_as(error, FAILURE_UNSUPPORTED,
			       "is from GCC %u, and only the graphs of GCC %u to %u are known. Use "
			       "the format gcc instead.",
			       notes->gcc_version, OLDEST_TESTED_GCC, NEWEST_TESTED_GCC);

	bool counts_bytes = notes->gcc_version >= FIRST_GCC_WITH_BYTE_LENGTHS;
	struct parser parser = { notes, counts_bytes ? 1 : sizeof(uint32_t) };

	if (counts_bytes)
		read_word(&file); /* a checksum */
	parser.directory = read_string(&parser, &file);
	read_word(&file); /* a flag for gcov */
	while (file.left)
		read_record(&parser, &file);
	g_free(parser.directory);
	ptr_array_for_each(const struct noted_function, function, notes->functions) {
		if (!has_whole_graph(function))
			reader_fail(&file, "a function's graph is incomplete");
	}
	if (file.flaw)
		return fail_as(error, FAILURE_DAMAGED,
			       "is cut short or damaged: %s. Compile its source again.", file.flaw);
	*result = g_steal_pointer(&notes);
	return true;
}

/* A CRC-32 of the symbol and its terminator, highest bit first and without inversions. */
uint32_t notes_public_id(const char *symbol)
{
	uint32_t crc = 0;

	do {
		crc ^= (uint32_t)(uint8_t)*symbol << 24;
		for (int bit = 0; bit < 8; bit++)
			crc = crc << 1 ^ (crc >> 31 ? CRC_POLYNOMIAL : 0);
	} while (*symbol++);
	return crc & INT32_MAX ?: 1;
}

/* A block of the spanning tree. While one arc is unknown, `unknown_sum` is its index. */
struct knot {
	uint32_t unknown;
	uint32_t unknown_sum;
	int64_t surplus;
};

/* The entry and the exit are one block of the tree. */
static struct knot *knot_of(struct knot *knots, uint32_t block)
{
	return &knots[block == NOTED_EXIT ? NOTED_ENTRY : block];
}

static void tie(struct knot *knots, const struct noted_arc *arc, int64_t count, int unknown,
		uint32_t index)
{
	struct knot *ends[] = { knot_of(knots, arc->from), knot_of(knots, arc->to) };

	ends[0]->surplus -= count;
	ends[1]->surplus += count;
	for (size_t i = 0; i < G_N_ELEMENTS(ends); i++) {
		ends[i]->unknown += unknown;
		ends[i]->unknown_sum += unknown * index;
	}
}

int64_t *noted_function_solve(const struct noted_function *function, const int64_t *counters)
{
	const struct noted_arc *arcs = (const struct noted_arc *)(void *)function->arcs->data;
	g_autofree struct knot *knots = g_new0(struct knot, function->blocks);
	int64_t *counts = g_new0(int64_t, function->arcs->len + 1);

	for (uint32_t i = 0; i < function->arcs->len; i++) {
		counts[i] = arcs[i].is_counted ? *counters++ : 0;
		tie(knots, &arcs[i], counts[i], !arcs[i].is_counted, i);
	}
	for (uint32_t block = 0; block < function->blocks; block++) {
		for (struct knot *leaf = &knots[block]; leaf->unknown == 1;) {
			uint32_t i = leaf->unknown_sum;
			bool leaves = knot_of(knots, arcs[i].from) == leaf;

			counts[i] = leaves ? leaf->surplus : -leaf->surplus;
			tie(knots, &arcs[i], counts[i], -1, i);
			leaf = knot_of(knots, leaves ? arcs[i].to : arcs[i].from);
		}
	}
	return counts;
}
