/* The verdicts that a recorder draws from its own store. */
#include <string.h>

#include "base/json.h"
#include "binary/debug_search.h"
#include "profile/symbolize.h"
#include "store/copies.h"
#include "store/parts.h"
#include "store/statuses.h"
#include "verdict/verdict.h"

static void load(const struct store *store, const char *build_id, GPtrArray *sums)
{
	struct counts *counts;

	ptr_array_for_each(const struct counts, known, sums) {
		if (!strcmp(known->build_id, build_id))
			return;
	}
	if (store_sum(store, build_id, &counts, NULL))
		g_ptr_array_add(sums, counts);
}

/* The builds of the last run that can be the hottest; or only `chosen`, unless that is NULL. */
static GPtrArray *load_candidates(const struct store *store, const json_t *status,
				  const char *chosen)
{
	GPtrArray *sums = g_ptr_array_new_with_free_func(counts_free);
	double most = 0;

	if (chosen) {
		load(store, chosen, sums);
		return sums;
	}
	member_for_each(binary, status, "binaries")
		most = fmax(most, number_at(binary, "samples"));
	member_for_each(binary, status, "binaries") {
		if (text_at(binary, "build_id") &&
		    number_at(binary, "samples") >= PROGRAM_PREFERENCE * most)
			load(store, text_at(binary, "build_id"), sums);
	}
	return sums;
}

/* The link may be with a build that did not run this time, and a newer one may have hardly run. */
static void load_other_builds(const struct store *store, const json_t *status,
			      const struct links *links, const struct counts *hottest,
			      GPtrArray *sums)
{
	g_autoptr(GPtrArray) linked = links_namesakes(links, hottest);

	ptr_array_for_each(const char, build_id, linked)
		load(store, build_id, sums);
	member_for_each(binary, status, "binaries") {
		if (text_at(binary, "build_id") &&
		    !g_strcmp0(text_at(binary, "path"), hottest->path))
			load(store, text_at(binary, "build_id"), sums);
	}
}

static bool blames_split_units(const json_t *status, const struct counts *subject)
{
	member_for_each(binary, status, "binaries") {
		if (!g_strcmp0(text_at(binary, "build_id"), subject->build_id))
			return strstr(text_at(binary, "problem") ?: "", ".dwo");
	}
	return false;
}

static double measure_missing_split_units(const struct counts *subject, struct binary *binary,
					  GHashTable *copies)
{
	auto_ptr(weighted_edges) weighed = correction_weigh(subject, binary, true, NULL, NULL);
	auto_ptr(symbolizer) symbolizer = NULL;

	debug_search_run(&(struct debug_search){ .copies = copies }, binary, NULL);
	return symbolizer_create(binary, weighed, 1, NULL, &symbolizer, NULL)
		       ? symbolizer_share_without_split_units(symbolizer)
		       : 0;
}

json_t *verdict_of_stored_build(const struct store *store, const char *build_id)
{
	g_autoptr(GPtrArray) stores = g_ptr_array_new();
	g_autoptr(GPtrArray) sums = g_ptr_array_new_with_free_func(counts_free);

	load(store, build_id, sums);
	if (!sums->len)
		return NULL;
	g_ptr_array_add(stores, (void *)store);

	auto_ptr(run_totals) totals = run_totals_read(stores, sums);

	return verdict_create(sums->pdata[0], NO_CORRECTION, totals);
}

char *verdict_line_of_store(const char *root, const char *build_id)
{
	auto_ptr(store) store = store_create(root, NULL);
	json_auto_t *status = statuses_read_latest(store);
	g_autoptr(GPtrArray) stores = g_ptr_array_new();
	g_autoptr(GPtrArray) sums = load_candidates(store, status, build_id);
	const struct counts *hottest = verdict_subject(sums);

	g_ptr_array_add(stores, store);

	auto_ptr(links) links = links_read(stores);

	if (hottest)
		load_other_builds(store, status, links, hottest, sums);

	struct standing standing = standing_find(links, sums, hottest);
	const struct counts *subject = standing.subject;
	auto_ptr(run_totals) totals = verdict_read_totals(stores, sums, &standing);
	g_autoptr(GHashTable) copies = binary_copies_list(stores);
	auto_ptr(binary) binary = subject ? binary_copy_find(copies, subject) : NULL;

	/* Reading debug info is slow, so it is done only if writing the profile met that trouble.
	 */
	if (binary && blames_split_units(status, subject))
		standing.share_without_split_units =
			measure_missing_split_units(subject, binary, copies);

	json_auto_t *verdict = verdict_of_standing(
		&standing, subject ? correction_foresee(subject, binary) : NO_CORRECTION, totals);

	return g_strdup(text_at(verdict, "line"));
}
