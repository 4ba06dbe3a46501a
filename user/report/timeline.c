#include "report/timeline.h"

#include <string.h>

#include "base/clock.h"
#include "base/json.h"
#include "base/log.h"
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

static int earliest_first(const void *a, const void *b)
{
	return COMPARE((*(struct catalog_entry *const *)a)->end_unix_ns,
		       (*(struct catalog_entry *const *)b)->end_unix_ns);
}

static int replay_build(GPtrArray *entries, void *context, const char **culprit, char **problem)
{
	struct replay *replay = context;
	g_autoptr(GPtrArray) used = g_ptr_array_new();
	auto_destroy(counts) struct counts *so_far = counts_create(replay->sum->build_id, "");

	for (unsigned int i = 0; i < entries->len; i++) {
		struct catalog_entry *entry = entries->pdata[i];

		if (entry->chosen && !strcmp(entry->build_id, replay->sum->build_id) &&
		    g_array_binary_search(replay->sum->parts, entry->parts, part_compare, NULL))
			g_ptr_array_add(used, entry);
	}
	g_ptr_array_sort(used, earliest_first);
	for (size_t i = 0; i < used->len; i++) {
		const struct catalog_entry *entry = used->pdata[i];
		int error = catalog_add(entry, so_far, problem);

		*culprit = entry->name;
		if (error)
			return error;
		replay->samples = counts_samples(so_far);
		if ((i + 1) * MAX_POINTS / used->len > i * MAX_POINTS / used->len)
			add_point(replay->points, so_far);
	}
	return 0;
}

/* Pipes cannot be read again, and imports take long. */
static bool can_replay(const char *const *inputs)
{
	for (const char *const *input = inputs; *input; input++) {
		if (!strcmp(*input, "-") || !(g_file_test(*input, G_FILE_TEST_IS_DIR) ||
					      g_file_test(*input, G_FILE_TEST_IS_REGULAR)))
			return false;
	}
	return true;
}

static void discard(enum log_level level, const char *message, void *context)
{
}

json_t *timeline_create(const char *const *inputs, const struct counts *sum)
{
	struct replay replay = { sum, json_array() };
	const struct inputs_visitor visitor = { .start = start_anew,
						.visit = replay_build,
						.context = &replay };

	/* The first reading has said all there is to say of these files. */
	log_set_handler(discard, NULL);
	if (sum->parts->len < 2 || !can_replay(inputs) ||
	    inputs_visit(&(struct inputs){ .names = inputs, .threads = 1 }, &visitor) ||
	    replay.samples != counts_samples(sum)) {
		start_anew(&replay);
		add_point(replay.points, sum);
	}
	log_set_handler(NULL, NULL);
	return replay.points;
}
