/*
 * A sparse sample stands for much time, and so brings much noise. If it saw the same workload as
 * the dense ones, it is best weighed by its samples; if another, by its time. The share w that
 * gives the least squared error lies between: (t D + Vd) / (D + Vd + Vs), where t is its share of
 * the time, D the squared distance between the two workloads, and V the variance of each one's
 * counts.
 *
 * See weigh.c for the arithmetic that is the same on every machine.
 */
#include "counts/pooling.h"

#include <math.h>

#include "counts/edge_table.h"

/* Rates that lie closer together cost little accuracy, and their strata are taken as one class. */
#define CLASS_RATIO 4
/* Chance alone makes the distance about the sum of the variances, and seldom this many times that.
 */
#define CHANCE_FACTOR 3

struct share {
	struct edge edge;
	double half[HALVES];
};

struct rate_class {
	GArray *shares; /* struct share, by edge; both halves together add up to 1 */
	double mass;	/* the sum of the counts, weighed by time */
	double samples;
	double variance; /* -1 if the halves do not tell */
};

static double samples_of(const struct stratum *stratum)
{
	return (double)stratum->samples[0] + (double)stratum->samples[1];
}

static double mass_per_sample(const struct weight *weight)
{
	return weight->factor * (double)weight->stratum->edges->total / samples_of(weight->stratum);
}

static int compare_densest_first(const void *a, const void *b)
{
	return COMPARE(mass_per_sample(*(void *const *)a), mass_per_sample(*(void *const *)b));
}

/* The sort is stable, so each sum has its terms in the order in which they came. */
static void sum_equal_edges(GArray *shares)
{
	struct share *all = (struct share *)(void *)shares->data;
	unsigned int kept = 0;

	g_array_sort(shares, (GCompareFunc)edge_compare);
	array_for_each(const struct share, share, shares) {
		if (!kept || edge_compare(&all[kept - 1].edge, &share->edge)) {
			all[kept++] = *share;
			continue;
		}
		for (int half = 0; half < HALVES; half++)
			all[kept - 1].half[half] += share->half[half];
	}
	g_array_set_size(shares, kept);
}

static void append_scaled(GArray *to, const GArray *from, double factor)
{
	array_for_each(const struct share, share, from)
		g_array_append_vals(
			to,
			&(struct share){ share->edge,
					 { share->half[0] * factor, share->half[1] * factor } },
			1);
}

/* Each half is scaled to its own sum, since by chance one has more samples than the other. */
static double variance_of(const GArray *shares)
{
	double sums[HALVES] = { 0 }, variance = 0;

	array_for_each(const struct share, share, shares) {
		for (int half = 0; half < HALVES; half++)
			sums[half] += share->half[half];
	}
	if (sums[0] <= 0 || sums[1] <= 0)
		return -1;
	array_for_each(const struct share, share, shares) {
		double gap = share->half[0] / sums[0] - share->half[1] / sums[1];

		variance = fma(gap, gap, variance);
	}
	return variance * (sums[0] * sums[1]);
}

static struct rate_class class_create(struct weight *const *weights, unsigned int count)
{
	struct rate_class group = { array_create(struct share) };

	for (unsigned int i = 0; i < count; i++) {
		group.mass = fma(weights[i]->factor, (double)weights[i]->stratum->edges->total,
				 group.mass);
		group.samples += samples_of(weights[i]->stratum);
	}
	for (unsigned int i = 0; i < count; i++) {
		double scale = weights[i]->factor / group.mass;

		array_for_each(const struct edge_count, entry, weights[i]->stratum->edges->entries)
			g_array_append_vals(group.shares,
					    &(struct share){ entry->edge,
							     { scale * (double)entry->count[0],
							       scale * (double)entry->count[1] } },
					    1);
	}
	sum_equal_edges(group.shares);
	group.variance = variance_of(group.shares);
	return group;
}

static double distance_between(const struct rate_class *a, const struct rate_class *b)
{
	g_autoptr(GArray) gaps = g_array_copy(a->shares);
	double distance = 0;

	append_scaled(gaps, b->shares, -1);
	sum_equal_edges(gaps);
	array_for_each(const struct share, gap, gaps)
		distance = fma(gap->half[0] + gap->half[1], gap->half[0] + gap->half[1], distance);
	return distance;
}

static double best_share(const struct rate_class *dense, const struct rate_class *sparse)
{
	double by_time = sparse->mass / (dense->mass + sparse->mass);

	/* The halves of a few samples agree by luck too, so the dense ones also tell its variance.
	 */
	double foretold = dense->variance * dense->samples / sparse->samples;
	double variance = dense->samples > sparse->samples ? MAX(sparse->variance, foretold)
							   : sparse->variance;

	if (dense->variance < 0 || variance <= 0)
		return by_time;

	double chance = dense->variance + variance;
	double distance = MAX(fma(-CHANCE_FACTOR, chance, distance_between(dense, sparse)), 0);
	double by_samples = sparse->samples / (dense->samples + sparse->samples);

	return MIN(fma(by_time - by_samples, distance / (distance + chance), by_samples), by_time);
}

static void join(struct rate_class *pool, const struct rate_class *group, double share)
{
	g_autoptr(GArray) before = pool->shares;

	pool->shares = array_create(struct share);
	append_scaled(pool->shares, before, 1 - share);
	append_scaled(pool->shares, group->shares, share);
	sum_equal_edges(pool->shares);
	pool->mass += group->mass;
	pool->samples += group->samples;
	pool->variance = variance_of(pool->shares);
}

static unsigned int class_end(const GPtrArray *order, unsigned int first)
{
	unsigned int end = first + 1;

	while (end < order->len && mass_per_sample(order->pdata[end]) <
					   CLASS_RATIO * mass_per_sample(order->pdata[first]))
		end++;
	return end;
}

void pooling_temper(GArray *weights)
{
	g_autoptr(GPtrArray) order = g_ptr_array_new();

	array_for_each(struct weight, weight, weights) {
		/* Branches can lead into a binary that no sample fell in. */
		if (samples_of(weight->stratum) > 0)
			g_ptr_array_add(order, weight);
	}
	g_ptr_array_sort(order, compare_densest_first);

	unsigned int first = class_end(order, 0);

	if (first >= order->len)
		return;

	struct weight **all = (struct weight **)order->pdata;
	struct rate_class pool = class_create(all, first);
	double tempered = 1; /* the pool's weighed counts, as a share of its mass */

	for (unsigned int end; first < order->len; first = end) {
		end = class_end(order, first);

		struct rate_class group = class_create(&all[first], end - first);
		double share = best_share(&pool, &group);

		/* Otherwise its factors stay exactly as they are. */
		if (tempered < 1 || share < group.mass / (pool.mass + group.mass)) {
			double total = tempered * pool.mass / (1 - share);

			for (unsigned int i = first; i < end; i++)
				all[i]->factor *= total * share / group.mass;
			tempered = total / (pool.mass + group.mass);
		}
		join(&pool, &group, share);
		g_array_unref(group.shares);
	}
	g_array_unref(pool.shares);
}
