#include "store/summing.h"

#include <stdatomic.h>

#include "base/parallel.h"
#include "counts/ageing.h"
#include "counts/edge_table.h"
#include "counts/fixed_point.h"
#include "counts/validate.h"

/* Each thread has a sum of its own, which costs memory, and time to add to the others. */
#define MAX_SUMMING_THREADS 4
#define MIN_FILES_PER_THREAD 8

struct shares {
	struct catalog_entry *const *entries;
	struct counts *sums[MAX_SUMMING_THREADS];
	atomic_bool failed;
};

static void add_to_share(void *context, size_t item, unsigned int thread)
{
	struct shares *shares = context;

	if (!shares->failed && !catalog_add(shares->entries[item], shares->sums[thread], NULL))
		shares->failed = true;
}

/* False, with `sum` unchanged, if anything fails. */
static bool add_in_parallel(unsigned int threads, struct catalog_entry *const *entries,
			    size_t count, struct counts *sum)
{
	struct shares shares = { entries };

	for (unsigned int i = 0; i < threads; i++)
		shares.sums[i] = counts_create(sum->build_id, "");
	parallel_for(count, threads, add_to_share, &shares);
	for (unsigned int i = threads; i--;) {
		auto_ptr(counts) share = shares.sums[i];
		struct counts *into = i ? shares.sums[0] : sum;

		if (!shares.failed && share->parts->len)
			shares.failed = !counts_add(into, share, NULL);
	}
	return !shares.failed;
}

bool summing_add_exactly(const struct summing *summing, struct catalog_entry *const *entries,
			 size_t count, struct counts *sum, GError **error)
{
	size_t threads = MIN(summing->threads, MAX_SUMMING_THREADS);

	threads = MIN(threads, count / MIN_FILES_PER_THREAD);
	/* After a failure, one thread finds the first file to blame. */
	if (threads > 1 && add_in_parallel(threads, entries, count, sum))
		return true;
	for (size_t i = 0; i < count; i++) {
		if (!catalog_add(entries[i], sum, error))
			return fail_about(error, entries[i]->name);
	}
	return true;
}

/* The samples stay: they tell how much is known, which no weight changes. */
static void scale_stratum(struct stratum *stratum, double factor)
{
	g_autoptr(GArray) entries = stratum_sorted_edges(stratum);
	fixed_point fixed_factor = fixed_from_double(factor);
	fixed_point count[HALVES] = { FIXED_HALF, FIXED_HALF }, mispredicts = FIXED_HALF;
	unsigned __int128 cpu_time_ns = (unsigned __int128)(stratum_cpu_time_ns(stratum) * factor);

	stratum->cpu_time_ns = (uint64_t)cpu_time_ns;
	stratum->cpu_time_wraps = (uint64_t)(cpu_time_ns >> 64);
	edge_table_destroy(stratum->edges);
	stratum->edges = edge_table_create();
	array_for_each(struct edge_count, entry, entries) {
		for (int half = 0; half < HALVES; half++) {
			count[half] += fixed_factor * entry->count[half];
			entry->count[half] = take_whole_part(&count[half]);
		}
		mispredicts += fixed_factor * entry->mispredicts;
		entry->mispredicts = take_whole_part(&mispredicts);
		entry->mispredicts = MIN(entry->mispredicts, entry->count[0] + entry->count[1]);
		if (entry->count[0] | entry->count[1])
			edge_table_append(stratum->edges, entry, 1);
	}
}

/* Files of one age and weight are summed before they are scaled, as a merge would have. */
static bool add_scaled(const struct summing *summing, struct catalog_entry *const *entries,
		       size_t count, double factor, struct counts *sum, GError **error)
{
	auto_ptr(counts) alike = counts_create(sum->build_id, "");

	if (!summing_add_exactly(summing, entries, count, alike, error))
		return false;

	struct counts_totals totals = counts_totals(alike);

	if (factor * (double)MAX(totals.edge_counts, totals.cpu_time_wraps + 1) > (double)MAX_TOTAL)
		return fail_with(
			error, "%s would pass the limit of 2^62 at its weight; use smaller weights",
			entries[0]->name);
	for (unsigned int i = 0; i < alike->strata->len; i++)
		scale_stratum(alike->strata->pdata[i], factor);
	return counts_add(sum, alike, error) || fail_about(error, entries[0]->name);
}

static int compare_classes(const void *left, const void *right, void *half_life_ns)
{
	const struct catalog_entry *a = *(void *const *)left, *b = *(void *const *)right;

	return COMPARE(ageing_step_start(*(uint64_t *)half_life_ns, a->end_unix_ns),
		       ageing_step_start(*(uint64_t *)half_life_ns, b->end_unix_ns))
		       ?: COMPARE(a->weight, b->weight);
}

static bool check_entry(const struct summing *summing, const struct catalog_entry *entry,
			GError **error)
{
	g_autoptr(GError) cause = NULL;

	if (!entry->chosen)
		return catalog_add(entry, NULL, &cause) || error_is(cause, FAILURE_CHANGED) ||
		       fail_from(error, &cause) || fail_about(error, entry->name);
	if (ageing_step_start(summing->half_life_ns, catalog_entry_earliest_end(entry)) !=
	    ageing_step_start(summing->half_life_ns, entry->end_unix_ns))
		return fail_with(error,
				 "%s is merged, and so has lost the time of day that so short a "
				 "half-life needs; give --half-life 1d or more, or only the files "
				 "that it was merged from",
				 entry->name);
	return true;
}

bool summing_add_weighed(const struct summing *summing, const GPtrArray *entries,
			 struct counts *sum, GError **error)
{
	g_autoptr(GPtrArray) chosen = g_ptr_array_new();
	uint64_t half_life_ns = summing->half_life_ns;

	ptr_array_for_each(struct catalog_entry, entry, entries) {
		if (!check_entry(summing, entry, error))
			return false;
		if (entry->chosen)
			g_ptr_array_add(chosen, entry);
		sum->is_imported |= entry->is_imported;
	}
	g_ptr_array_sort_with_data(chosen, compare_classes, &half_life_ns);
	sum->half_life_ns = half_life_ns;

	struct catalog_entry **all = (struct catalog_entry **)chosen->pdata;
	int64_t newest_unix_ns = catalog_newest_unix_ns(chosen);

	for (size_t first = 0, end; first < chosen->len; first = end) {
		double factor =
			all[first]->weight *
			ageing_factor(half_life_ns, all[first]->end_unix_ns, newest_unix_ns);

		for (end = first + 1; end < chosen->len; end++) {
			if (compare_classes(&all[first], &all[end], &half_life_ns))
				break;
		}
		if (factor == 1
			    ? !summing_add_exactly(summing, &all[first], end - first, sum, error)
			    : !add_scaled(summing, &all[first], end - first, factor, sum, error))
			return false;
	}
	return true;
}
