#include "input/repeats.h"

#include <string.h>

#include "binary/build_id.h"

/* A cut copy lacks the build ids at the end of the whole file, and so has stand-ins for them. */
static bool may_be_cut(const struct catalog_entry *entry)
{
	return !catalog_entry_is_sealed(entry) && entry->part_count == 1 &&
	       build_id_is_stand_in(entry->build_id);
}

/* Of any build, in order. An import has no sequence but 0. */
static GArray *list_whole_runs(const GPtrArray *entries)
{
	GArray *runs = array_create(struct part);

	ptr_array_for_each(const struct catalog_entry, entry, entries) {
		for (unsigned int i = 0; i < entry->part_count; i++) {
			if (entry->parts[i].sealed && !entry->parts[i].sequence)
				g_array_append_val(runs, entry->parts[i]);
		}
	}
	g_array_sort(runs, part_compare);
	return runs;
}

static bool has_run(GArray *runs, const uint8_t run_id[RUN_ID_BYTES])
{
	struct part wanted = { 0 };

	memcpy(wanted.run_id, run_id, RUN_ID_BYTES);
	return g_array_binary_search(runs, &wanted, part_compare, NULL);
}

static bool is_repeat(const struct catalog_entry *entry, GArray *whole_runs)
{
	if (may_be_cut(entry) && has_run(whole_runs, entry->parts->run_id))
		return true;
	return entry->is_imported &&
	       memcmp(entry->former_run_id, entry->parts->run_id, RUN_ID_BYTES) != 0 &&
	       has_run(whole_runs, entry->former_run_id);
}

void repeats_drop(GPtrArray *entries)
{
	g_autoptr(GArray) whole_runs = list_whole_runs(entries);
	int kept = 0;

	ptr_array_for_each(struct catalog_entry, entry, entries) {
		if (!is_repeat(entry, whole_runs))
			entries->pdata[kept++] = entry;
	}
	g_ptr_array_set_size(entries, kept);
}
