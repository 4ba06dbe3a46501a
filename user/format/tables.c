#include "format/tables.h"

#include "base/text.h"

static const uint32_t cutoff_millionths[SUMMARY_CUTOFFS] = {
	10000,	100000, 200000, 300000, 400000, 500000, 600000, 700000,
	800000, 900000, 950000, 990000, 999000, 999900, 999990, 999999,
};

static void add_name(struct name_table *table, const char *name)
{
	if (g_hash_table_insert(table->indexes, (char *)name, NULL))
		g_ptr_array_add(table->names, (char *)name);
}

struct name_table *name_table_create(const struct profile *profile, bool with_targets)
{
	g_autoptr(GPtrArray) instances = profile_instances(profile);
	struct name_table *table = g_new(struct name_table, 1);

	table->names = g_ptr_array_new();
	table->indexes = g_hash_table_new(g_str_hash, g_str_equal);
	ptr_array_for_each(const struct instance, instance, instances) {
		add_name(table, instance->name);
		if (!with_targets)
			continue;
		tree_for_each(const struct line, line, instance->lines) {
			tree_for_each(const struct call_target, target, line->targets)
				add_name(table, target->name);
		}
	}
	g_ptr_array_sort(table->names, strings_compare);
	for (unsigned int i = 0; i < table->names->len; i++)
		g_hash_table_insert(table->indexes, table->names->pdata[i], GUINT_TO_POINTER(i));
	return table;
}

void name_table_destroy(struct name_table *table)
{
	if (!table)
		return;
	g_ptr_array_unref(table->names);
	g_hash_table_unref(table->indexes);
	g_free(table);
}

uint32_t name_table_index(const struct name_table *table, const char *name)
{
	return GPOINTER_TO_UINT(g_hash_table_lookup(table->indexes, name));
}

static int compare_descending(const void *a, const void *b)
{
	return COMPARE(*(const uint64_t *)b, *(const uint64_t *)a);
}

static void find_cutoffs(struct summary *summary, const GArray *descending)
{
	struct cutoff reached = { 0 };
	uint64_t sum = 0;

	for (size_t i = 0; i < SUMMARY_CUTOFFS; i++) {
		reached.millionths = cutoff_millionths[i];

		uint64_t wanted = (unsigned __int128)summary->sum * reached.millionths / 1000000;

		while (reached.lines < descending->len) {
			uint64_t count = g_array_index(descending, uint64_t, reached.lines);

			/* Lines with equal counts are hot together or not at all. */
			if (sum >= wanted && count != reached.min_count)
				break;
			sum += count;
			reached.min_count = count;
			reached.lines++;
		}
		summary->cutoffs[i] = reached;
	}
}

struct summary summary_compute(const struct profile *profile)
{
	g_autoptr(GPtrArray) instances = profile_instances(profile);
	g_autoptr(GArray) counts = array_create(uint64_t);
	struct summary summary = { .functions = g_tree_nnodes(profile->functions) };

	ptr_array_for_each(const struct instance, instance, instances) {
		summary.largest_head = MAX(summary.largest_head, instance->head);
		tree_for_each(const struct line, line, instance->lines) {
			summary.sum += line->count;
			summary.largest_count = MAX(summary.largest_count, line->count);
			g_array_append_val(counts, line->count);
		}
	}
	summary.lines = counts->len;
	g_array_sort(counts, compare_descending);
	find_cutoffs(&summary, counts);
	return summary;
}
