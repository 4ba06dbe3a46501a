#include "report/timeline.h"

#include <string.h>

#include "base/clock.h"
#include "base/json.h"
#include "input/search.h"
#include "store/catalog.h"
#include "verdict/agreement.h"

/* Each costs a pass over all edges. */
#define MAX_POINTS 48

struct replay {
	const struct counts *sum;
	json_t *points;
	uint64_t samples; /* so far */
};

static void add_point(json_t *points, const struct counts *counts)
{
	struct agreement agreement = agreement_measure(counts);

	json_array_append_new(
		points,
		json_pack("{sI sI so so}", "start",
			  (json_int_t)(counts->start_unix_ns / (int64_t)NS_PER_SECOND), "end",
			  (json_int_t)(counts->end_unix_ns / (int64_t)NS_PER_SECOND), "samples",
			  json_count(agreement.samples), "error", json_figure(agreement.error)));
}

static void start_anew(void *context)
{
	struct replay *replay = context;

	json_array_clear(replay->points);
	replay->samples = 0;
}

ORDER_POINTERS(earliest_first, struct catalog_entry, end_unix_ns, RISING)

static bool replay_build(void *context, GPtrArray *entries, GError **error)
{
	struct replay *replay = context;
	g_autoptr(GPtrArray) used = g_ptr_array_new();
	auto_ptr(counts) so_far = counts_create(replay->sum->build_id, "");

	ptr_array_for_each(struct catalog_entry, entry, entries) {
		if (entry->chosen && !strcmp(entry->build_id, replay->sum->build_id) &&
		    g_array_binary_search(replay->sum->parts, entry->parts, part_compare, NULL))
			g_ptr_array_add(used, entry);
	}
	g_ptr_array_sort(used, earliest_first);
	for (size_t i = 0; i < used->len; i++) {
		if (!catalog_add(used->pdata[i], so_far, error))
			return false;
		replay->samples = counts_samples(so_far);
		if ((i + 1) * MAX_POINTS / used->len > i * MAX_POINTS / used->len)
			add_point(replay->points, so_far);
	}
	return true;
}

json_t *timeline_create(const GPtrArray *names, const struct counts *sum)
{
	struct replay replay = { sum, json_array() };
	/* The first reading has said all there is to say of these files. */
	const struct search search = { names, .is_repeated = true, .start = start_anew,
				       .visit = replay_build, .context = &replay };

	if (sum->parts->len < 2 || !search_run(&search, NULL) ||
	    replay.samples != counts_samples(sum)) {
		start_anew(&replay);
		add_point(replay.points, sum);
	}

	return replay.points;
}
