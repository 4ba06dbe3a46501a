/*
 * Factors are doubles, made only by operations that IEEE 754 rounds one way: multiplication,
 * division and an explicit fma(). A plain a * b + c must not appear, since a compiler may or may
 * not fuse it. Counts are then multiplied and summed as integers.
 */
#include "counts/weigh.h"

#include <math.h>
#include <string.h>

#include "counts/edge_table.h"
#include "counts/fixed_point.h"
#include "counts/pooling.h"
#include "counts/validate.h"

/* An ip sample tells less than a sample of branches, but a good many tell more than a few. */
#define IP_SAMPLES_PER_BRANCH_SAMPLE 10
#define BRANCH_SAMPLES_BEYOND_IP 1000

struct term {
	const struct edge_count *entry;
	const struct weight *weight;
};

/* At least 1 if there are edges of that kind. */
static uint64_t samples_of_kind(const struct counts *counts, bool addresses)
{
	uint64_t samples = 0;

	ptr_array_for_each(const struct stratum, stratum, counts->strata) {
		if ((stratum->source == SOURCE_IP) == addresses && stratum->edges->total)
			add_count(&samples,
				  MAX(saturating_add(stratum->samples[0], stratum->samples[1]), 1));
	}
	return samples;
}

bool weigh_prefers_addresses(uint64_t ip_samples, uint64_t branch_samples)
{
	return branch_samples < BRANCH_SAMPLES_BEYOND_IP &&
	       branch_samples * IP_SAMPLES_PER_BRANCH_SAMPLE < ip_samples;
}

bool counts_use_addresses(const struct counts *counts)
{
	return weigh_prefers_addresses(samples_of_kind(counts, true),
				       samples_of_kind(counts, false));
}

/* Most look-ahead walks end before their depth, so between depths CPU time is the better guide. */
static bool weigh_by_period(const struct stratum *a, const struct stratum *b)
{
	if (a->source != b->source || strcmp(a->event, b->event) != 0)
		return false;
	return a->source != SOURCE_LOOKAHEAD || a->depth == b->depth ||
	       stratum_cpu_time_ns(a) <= 0 || stratum_cpu_time_ns(b) <= 0;
}

/* Strata of one source and event, whose periods are in the same unit, are neighbours. */
static size_t group_length(const struct weight *first, size_t available)
{
	size_t length = 1;

	while (length < available && weigh_by_period(first->stratum, first[length].stratum))
		length++;
	return length;
}

static void make_least_factor_one(struct weight *weights, size_t length)
{
	double least = INFINITY;

	for (size_t i = 0; i < length; i++)
		least = MIN(least, weights[i].factor);
	for (size_t i = 0; i < length; i++)
		weights[i].factor /= least;
}

/* The CPU time that one weighed count of the group stands for; 0 if none of it was timed. */
static double time_per_count(const struct weight *group, size_t length)
{
	double time_ns = 0, count = 0;

	for (size_t i = 0; i < length; i++) {
		const struct stratum *stratum = group[i].stratum;

		if (stratum_cpu_time_ns(stratum) > 0) {
			time_ns += stratum_cpu_time_ns(stratum);
			count = fma(group[i].factor, (double)stratum->edges->total, count);
		}
	}
	return count > 0 ? time_ns / count : 0;
}

static bool all_groups_are_timed(const struct weight *weights, size_t count)
{
	for (size_t i = 0, length; i < count; i += length) {
		length = group_length(&weights[i], count - i);
		if (time_per_count(&weights[i], length) <= 0)
			return false;
	}
	return true;
}

/* Gives each group a share of the total that follows its CPU time. */
static void weigh_between_groups(struct weight *weights, size_t count)
{
	for (size_t i = 0, length; i < count; i += length) {
		length = group_length(&weights[i], count - i);
		make_least_factor_one(&weights[i], length);

		double scale = time_per_count(&weights[i], length);

		for (size_t j = i; j < i + length; j++)
			weights[j].factor *= scale;
	}
}

static double events_per_count(const struct stratum *stratum)
{
	return (double)MAX(stratum->period, 1) / MAX(stratum->depth, 1);
}

/* Factors come from both halves, so that one half's counts compare with the other's. */
static void set_factors(const struct counts *counts, GArray *all, const struct listener *listener)
{
	struct weight *weights = (struct weight *)(void *)all->data;
	size_t count = all->len;
	double total = 0;

	for (size_t i = 0; i < count; i++)
		weights[i].factor = events_per_count(weights[i].stratum);
	if (group_length(weights, count) < count) {
		if (all_groups_are_timed(weights, count))
			weigh_between_groups(weights, count);
		else
			tell_warning(listener,
				     "%s has counts of several sources or events, and some lack "
				     "their CPU "
				     "time, so they are weighed by their periods alone; use one "
				     "kind to avoid a skew",
				     counts->path);
	}
	make_least_factor_one(weights, count);
	pooling_temper(all);
	for (size_t i = 0; i < count; i++)
		total = fma(weights[i].factor, (double)weights[i].stratum->edges->total, total);

	double shrink = MAX(total / (double)MAX_TOTAL, 1);

	for (size_t i = 0; i < count; i++)
		weights[i].fixed_factor = fixed_from_double(weights[i].factor / shrink);
}

static uint64_t sum_halves(const uint64_t values[HALVES], enum weigh_halves halves)
{
	return saturating_add(halves & WEIGH_HALF_A ? values[0] : 0,
			      halves & WEIGH_HALF_B ? values[1] : 0);
}

static int compare_terms(const void *a, const void *b)
{
	return edge_compare(&((const struct term *)a)->entry->edge,
			    &((const struct term *)b)->entry->edge);
}

static GArray *sorted_terms(const GArray *weights, enum weigh_halves halves, unsigned int sources)
{
	GArray *terms = array_create(struct term);

	array_for_each(const struct weight, weight, weights) {
		if (!(sources & SOURCE_BIT(weight->stratum->source)))
			continue;
		array_for_each(const struct edge_count, entry, weight->stratum->edges->entries) {
			struct term term = { entry, weight };

			if (sum_halves(entry->count, halves))
				g_array_append_val(terms, term);
		}
	}
	g_array_sort(terms, compare_terms);
	return terms;
}

/* Mispredicts are not kept by half, so a half gets its share of them. */
static uint64_t share_of_mispredicts(const struct edge_count *entry, enum weigh_halves halves)
{
	uint64_t all = sum_halves(entry->count, WEIGH_BOTH_HALVES);
	unsigned __int128 product =
		(unsigned __int128)MIN(entry->mispredicts, all) * sum_halves(entry->count, halves);

	return (uint64_t)((product + all / 2) / all);
}

static void sum_terms(const GArray *terms, enum weigh_halves halves, GArray *edges)
{
	fixed_point count = FIXED_HALF, mispredicts = FIXED_HALF;

	for (unsigned int i = 0; i < terms->len; i++) {
		const struct term *term = &g_array_index(terms, struct term, i);

		count += term->weight->fixed_factor * sum_halves(term->entry->count, halves);
		mispredicts +=
			term->weight->fixed_factor * share_of_mispredicts(term->entry, halves);
		if (i + 1 < terms->len && !compare_terms(term, term + 1))
			continue;

		struct weighted_edge edge = { term->entry->edge, take_whole_part(&count),
					      take_whole_part(&mispredicts) };

		edge.count = MAX(edge.count, 1);
		edge.mispredicts = MIN(edge.mispredicts, edge.count);
		g_array_append_val(edges, edge);
	}
}

static double whole_cpu_time_ns(const GArray *weights)
{
	double time_ns = 0;

	array_for_each(const struct weight, weight, weights) {
		if (stratum_cpu_time_ns(weight->stratum) <= 0)
			return 0;
		time_ns += stratum_cpu_time_ns(weight->stratum);
	}
	return time_ns;
}

static struct weighted_edges *weigh(const struct counts *counts, enum weigh_halves halves,
				    unsigned int sources, const struct listener *listener)
{
	g_autoptr(GArray) weights = array_create(struct weight);
	struct weighted_edges *weighed = g_new0(struct weighted_edges, 1);
	uint64_t addresses = samples_of_kind(counts, true),
		 branches = samples_of_kind(counts, false);

	weighed->addresses_only = weigh_prefers_addresses(addresses, branches);
	weighed->edges = array_create(struct weighted_edge);
	if (addresses && branches)
		tell_info(listener, "%s has both branch counts and ip samples; using the %s",
			  counts->path,
			  weighed->addresses_only ? "ip samples, which are far more"
						  : "branch counts");
	for (unsigned int i = 0; i < counts->strata->len; i++) {
		struct weight weight = { counts->strata->pdata[i] };

		if ((weight.stratum->source == SOURCE_IP) != weighed->addresses_only)
			continue;
		add_count(&weighed->samples, sum_halves(weight.stratum->samples, halves));
		if (weight.stratum->edges->total)
			g_array_append_val(weights, weight);
	}
	set_factors(counts, weights, listener);
	weighed->cpu_time_ns = whole_cpu_time_ns(weights);
	array_for_each(const struct weight, weight, weights)
		weighed->events = fma(events_per_count(weight->stratum),
				      (double)weight->stratum->edges->total, weighed->events);

	g_autoptr(GArray) terms = sorted_terms(weights, halves, sources);

	sum_terms(terms, halves, weighed->edges);
	return weighed;
}

struct weighted_edges *counts_weigh(const struct counts *counts, enum weigh_halves halves,
				    const struct listener *listener)
{
	return weigh(counts, halves, ~0U, listener);
}

struct weighted_edges *counts_weigh_sources(const struct counts *counts, enum weigh_halves halves,
					    unsigned int sources)
{
	return weigh(counts, halves, sources, NULL);
}

void weighted_edges_replace(struct weighted_edges *weighed, GArray *edges)
{
	struct weighted_edge *last = NULL;

	g_array_sort(edges, (GCompareFunc)edge_compare);
	g_array_set_size(weighed->edges, 0);
	array_for_each(const struct weighted_edge, edge, edges) {
		if (last && !edge_compare(&last->edge, &edge->edge)) {
			last->count += edge->count;
			last->mispredicts += edge->mispredicts;
		} else {
			g_array_append_val(weighed->edges, *edge);
			last = &g_array_index(weighed->edges, struct weighted_edge,
					      weighed->edges->len - 1);
		}
	}
}

void weighted_edges_scale(struct weighted_edges *weighed, double factor)
{
	fixed_point fixed_factor = fixed_from_double(factor);
	fixed_point count = FIXED_HALF, mispredicts = FIXED_HALF;
	unsigned int kept = 0;

	array_for_each(struct weighted_edge, edge, weighed->edges) {
		count += fixed_factor * edge->count;
		mispredicts += fixed_factor * edge->mispredicts;
		edge->count = take_whole_part(&count);
		edge->mispredicts = take_whole_part(&mispredicts);
		edge->mispredicts = MIN(edge->mispredicts, edge->count);
		if (edge->count)
			g_array_index(weighed->edges, struct weighted_edge, kept++) = *edge;
	}
	g_array_set_size(weighed->edges, kept);
}

uint64_t weighted_edges_total(const struct weighted_edges *weighed)
{
	uint64_t total = 0;

	array_for_each(const struct weighted_edge, edge, weighed->edges)
		add_count(&total, edge->count);
	return total;
}

void weighted_edges_destroy(struct weighted_edges *weighed)
{
	if (!weighed)
		return;
	g_array_unref(weighed->edges);
	g_free(weighed);
}
