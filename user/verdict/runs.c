#include "verdict/runs.h"

#include "base/json.h"
#include "base/text.h"
#include "store/statuses.h"

struct tally {
	GHashTable *wanted; /* ids of the runs that have counts; empty if none has */
	GHashTable *seen;
	struct run_totals *totals;
};

static void add_number(json_t *sums, const char *key, double addend)
{
	if (addend > 0)
		json_object_set_new(sums, key, json_figure(number_at(sums, key) + addend));
}

static void add_numbers(json_t *sums, json_t *addends)
{
	const char *key;
	json_t *value;

	json_object_foreach(addends, key, value)
		add_number(sums, key, json_number_value(value));
}

/* Only runs of 0.1.0 have these. Since then, the sample of a void walk counts as a loss. */
static double count_void_walks(json_t *status)
{
	json_t *ended = json_object_get(json_object_get(status, "walks"), "ended");

	return number_at(ended, "undecoded") + number_at(ended, "evicted") +
	       number_at(ended, "mappings_busy");
}

static bool has_saved_counts(json_t *status)
{
	member_for_each(binary, status, "binaries") {
		if (number_at(binary, "saved_samples") > 0)
			return true;
	}
	return false;
}

static void add_status(void *context, json_t *status)
{
	struct tally *tally = context;
	const char *run = text_at(status, "run");
	struct run_totals *totals = tally->totals;

	if (!run || g_hash_table_contains(tally->seen, run) ||
	    (g_hash_table_size(tally->wanted) ? !g_hash_table_contains(tally->wanted, run)
					      : has_saved_counts(status)))
		return;
	g_hash_table_add(tally->seen, g_strdup(run));
	totals->runs++;
	totals->samples += number_at(status, "samples");
	totals->void_walks += count_void_walks(status);
	totals->elapsed_seconds += number_at(status, "elapsed_seconds");
	totals->cpu_seconds += number_at(status, "target_cpu_seconds");
	totals->awaits_first_save |=
		!g_strcmp0(text_at(status, "state"), "recording") && !number_at(status, "drains");
	member_for_each(binary, status, "binaries") {
		totals->attributed += number_at(binary, "samples");
		add_number(totals->by_build, text_at(binary, "build_id") ?: "",
			   number_at(binary, "samples"));
	}
	add_numbers(totals->lost, json_object_get(status, "lost"));
	add_numbers(totals->elsewhere, json_object_get(status, "elsewhere"));
}

static void want_runs_of(GHashTable *wanted, const struct counts *counts)
{
	array_for_each(const struct part, part, counts->parts)
		g_hash_table_add(wanted, hex_encode(part->run_id, RUN_ID_BYTES));
}

struct run_totals *run_totals_read(const GPtrArray *stores, const GPtrArray *sums)
{
	g_autoptr(GHashTable) wanted = string_set_create();
	g_autoptr(GHashTable) seen = string_set_create();
	struct tally tally = { wanted, seen, g_new0(struct run_totals, 1) };

	tally.totals->by_build = json_object();
	tally.totals->lost = json_object();
	tally.totals->elsewhere = json_object();
	for (unsigned int i = 0; i < sums->len; i++)
		want_runs_of(wanted, sums->pdata[i]);
	for (unsigned int i = 0; i < stores->len; i++)
		statuses_visit(stores->pdata[i], add_status, &tally);
	return tally.totals;
}

void run_totals_destroy(struct run_totals *totals)
{
	if (!totals)
		return;
	json_decref(totals->by_build);
	json_decref(totals->lost);
	json_decref(totals->elsewhere);
	g_free(totals);
}

bool runs_counted_nothing(const char *input)
{
	auto_ptr(store) store = store_create(input, NULL);
	g_autoptr(GPtrArray) stores = g_ptr_array_new();
	g_autoptr(GPtrArray) no_sums = g_ptr_array_new();

	if (!store_is_without_counts(store))
		return false;
	g_ptr_array_add(stores, store);

	auto_ptr(run_totals) totals = run_totals_read(stores, no_sums);

	return totals->runs;
}
