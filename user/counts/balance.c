/* See weigh.c for the arithmetic that is the same on every machine. */
#include "counts/balance.h"

#include <math.h>
#include <string.h>

#include "base/saturating.h"
#include "counts/ageing.h"

/* Of one binary, unless its own counts are more. It leaves room for profiles to add up. */
#define MAX_BALANCED_TOTAL 0x1p52

#define SAMPLES_FOR_FULL_WEIGHT 1000

struct share {
	const struct counts *counts;
	struct weighted_edges *weighed;
	double total;
	double factor;
};

/* Those that are to be in the profile. */
static GArray *list_shares(const GPtrArray *builds, const GPtrArray *all,
			   const struct listener *listener)
{
	GArray *shares = array_create(struct share);
	uint64_t ip_samples = 0, branch_samples = 0;

	ptr_array_for_each(const struct weighted_edges, weighed, all)
		add_count(weighed->addresses_only ? &ip_samples : &branch_samples,
			  weighed->edges->len ? MAX(weighed->samples, 1) : 0);

	bool uses_addresses = weigh_prefers_addresses(ip_samples, branch_samples);

	for (unsigned int i = 0; i < all->len; i++) {
		struct share share = { builds->pdata[i], all->pdata[i],
				       (double)weighted_edges_total(all->pdata[i]), 1 };

		if (share.total > 0 && share.weighed->addresses_only != uses_addresses) {
			tell_warning(listener,
				     "%s (build id %s) is left out: it has only %s. Export it on "
				     "its own.",
				     share.counts->path, share.counts->build_id,
				     uses_addresses ? "a few branch counts, which do not add to "
						      "the others' ip samples"
						    : "ip samples, which do not add to the others' "
						      "branch counts");
			weighted_edges_scale(share.weighed, 0);
		} else if (share.total > 0) {
			g_array_append_val(shares, share);
		}
	}
	return shares;
}

/* Then all were sampled at one rate. */
static bool share_one_run(const GArray *shares)
{
	const void *run_id = NULL;

	array_for_each(const struct share, share, shares) {
		array_for_each(const struct part, part, share->counts->parts) {
			if (run_id && memcmp(run_id, part->run_id, RUN_ID_BYTES) != 0)
				return false;
			run_id = part->run_id;
		}
	}
	return true;
}

static bool all_are_timed(const GArray *shares, const struct listener *listener)
{
	array_for_each(const struct share, share, shares) {
		if (share->weighed->cpu_time_ns <= 0) {
			tell_warning(
				share_one_run(shares) ? NULL : listener,
				"the CPU time of %s (build id %s) is not known, so the "
				"binaries' counts are weighed by their periods alone. Record them "
				"with one event to avoid a skew.",
				share->counts->path, share->counts->build_id);
			return false;
		}
	}
	return true;
}

/* The most finely sampled one keeps its counts. */
static void follow_cpu_time(GArray *shares, const struct listener *listener)
{
	bool are_timed = all_are_timed(shares, listener);
	double least = INFINITY;

	array_for_each(struct share, share, shares) {
		share->factor = (are_timed ? share->weighed->cpu_time_ns : share->weighed->events) /
				share->total;
		least = MIN(least, share->factor);
	}
	array_for_each(struct share, share, shares)
		share->factor /= least;
}

/*
 * Different builds have no edges in common by which pooling.h could compare them. So the fewer
 * samples a build has, the nearer each one's weight comes to that in the best-sampled build.
 */
static void temper_thin_builds(GArray *shares)
{
	const struct share *best = &g_array_index(shares, struct share, 0);

	array_for_each(const struct share, share, shares)
		best = share->weighed->samples > best->weighed->samples ? share : best;
	if (best->weighed->samples < SAMPLES_FOR_FULL_WEIGHT)
		return;

	double per_sample = best->factor * best->total / (double)best->weighed->samples;

	array_for_each(struct share, share, shares) {
		double samples = (double)MAX(share->weighed->samples, 1);
		double by_samples = per_sample * samples / share->total;
		double trust = samples / SAMPLES_FOR_FULL_WEIGHT;

		if (trust < 1 && by_samples < share->factor)
			share->factor = fma(share->factor - by_samples, trust * trust, by_samples);
	}
}

static void scale_shares(GArray *shares)
{
	int64_t newest_unix_ns = INT64_MIN;
	double shrink = 1;

	array_for_each(const struct share, share, shares)
		newest_unix_ns = MAX(newest_unix_ns, share->counts->end_unix_ns);
	array_for_each(struct share, share, shares) {
		share->factor *= ageing_factor(share->counts->half_life_ns,
					       share->counts->end_unix_ns, newest_unix_ns);
		shrink = MAX(shrink,
			     share->factor * share->total / MAX(MAX_BALANCED_TOTAL, share->total));
	}
	array_for_each(const struct share, share, shares)
		weighted_edges_scale(share->weighed, share->factor / shrink);
}

void counts_balance(const GPtrArray *builds, const GPtrArray *all, bool has_weights,
		    const struct listener *listener)
{
	g_autoptr(GArray) shares = list_shares(builds, all, listener);

	if (shares->len > 1) {
		follow_cpu_time(shares, listener);
		if (!has_weights)
			temper_thin_builds(shares);
		scale_shares(shares);
	}
}
