/* The layout is described in GCC's gcov-io.h, and the kinds of counters in gcov-counter.def. */
#include "gimple/data.h"

#define DATA_MAGIC 0x67636461
#define TAG_SUMMARY 0xa1000000
#define TAG_ARC_COUNTS 0x01a10000
#define TAG_COMMON_VALUES 0x01a70000
#define TAG_CALL_TARGETS 0x01a90000

#define MAX_WRITTEN_TARGETS 4

static void put_word(GString *data, uint32_t word)
{
	word = GUINT32_TO_LE(word);
	g_string_append_len(data, (const char *)&word, sizeof(word));
}

static void put_tag(GString *data, const struct notes *notes, uint32_t tag, size_t words)
{
	put_word(data, tag);
	put_word(data, notes->gcc_version >= FIRST_GCC_WITH_BYTE_LENGTHS ? words * sizeof(uint32_t)
									 : words);
}

/* `counters` is NULL for zeros. */
static void put_counters(GString *data, const struct notes *notes, uint32_t tag,
			 const int64_t *counters, size_t count)
{
	put_tag(data, notes, tag, 2 * count);
	for (size_t i = 0; i < count; i++) {
		put_word(data, counters ? counters[i] : 0);
		put_word(data, counters ? counters[i] >> 32 : 0);
	}
}

GString *data_start(const struct notes *notes, uint32_t hottest)
{
	GString *data = g_string_new(NULL);

	put_word(data, DATA_MAGIC);
	put_word(data, notes->version);
	/* The compiler does not check the stamp, and equal counts should give equal files. */
	put_word(data, 0);
	if (notes->gcc_version >= FIRST_GCC_WITH_BYTE_LENGTHS)
		put_word(data, 0); /* a checksum, likewise */
	put_tag(data, notes, TAG_SUMMARY, 2);
	put_word(data, 1); /* runs */
	put_word(data, hottest);
	return data;
}

ORDER_VALUES(compare_targets, struct site_target, count, FALLING)

/* The number of calls, that of targets, and an id and a count for each. */
static void add_site(GArray *counters, const struct gimple_unit *unit, const struct call_site *site,
		     int64_t calls)
{
	unsigned int listed = counters->len + 1;
	double total = 0;

	g_array_append_vals(counters, (int64_t[]){ calls, 0 }, 2);
	if (!site->targets)
		return;
	g_array_sort(site->targets, compare_targets);
	array_for_each(const struct site_target, target, site->targets)
		total += target->count;
	array_for_each(const struct site_target, target, site->targets) {
		if (!target->symbol || target->count <= 0 ||
		    g_array_index(counters, int64_t, listed) == MAX_WRITTEN_TARGETS)
			continue;

		/* LTO can promote a target in another unit. */
		const struct graph *callee = gimple_unit_find(unit, target->symbol);
		int64_t pair[] = { callee ? callee->noted->id : notes_public_id(target->symbol),
				   (int64_t)(target->count / total * (double)calls) };

		g_array_append_vals(counters, pair, G_N_ELEMENTS(pair));
		g_array_index(counters, int64_t, listed)++;
	}
}

void data_add_function(GString *data, const struct gimple_unit *unit, const struct graph *graph,
		       const int64_t *counters, const int64_t *blocks)
{
	const struct noted_function *noted = graph->noted;
	g_autoptr(GArray) targets = array_create(int64_t);

	put_tag(data, unit->notes, GCOV_TAG_FUNCTION, 3);
	put_word(data, noted->id);
	put_word(data, noted->line_checksum);
	put_word(data, noted->graph_checksum);
	put_counters(data, unit->notes, TAG_ARC_COUNTS, counters, noted->counters);
	if (!graph->sites->len)
		return;
	/* GCC crashes if it finds the targets of calls, but not these. */
	if (graph->value_sites)
		put_counters(data, unit->notes, TAG_COMMON_VALUES, NULL,
			     2 * (size_t)graph->value_sites);
	array_for_each(const struct call_site, site, graph->sites)
		add_site(targets, unit, site, site->block ? blocks[site->block->index] : 0);
	put_counters(data, unit->notes, TAG_CALL_TARGETS, (const int64_t *)(void *)targets->data,
		     targets->len);
}

void data_finish(GString *data)
{
	put_word(data, 0);
}
