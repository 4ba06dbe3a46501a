/* See weigh.c for the arithmetic that is the same on every machine. */
#include "counts/balance.h"

#include <math.h>

#include "counts/ageing.h"

/* Of one binary, unless its own counts are more. It leaves room for profiles to add up. */
#define MAX_BALANCED_TOTAL 0x1p52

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
	bool has_branches = false;

	ptr_array_for_each(const struct weighted_edges, weighed, all)
		has_branches |= weighed->edges->len && !weighed->addresses_only;
	for (unsigned int i = 0; i < all->len; i++) {
		struct share share = { builds->pdata[i], all->pdata[i],
				       (double)weighted_edges_total(all->pdata[i]), 1 };

		if (has_branches && share.weighed->addresses_only) {
			tell_warning(
				listener,
				"%s (build id %s) is left out: it has only ip samples, which do "
				"not add to the others' branch counts. Export it on its own.",
				share.counts->path, share.counts->build_id);
			weighted_edges_scale(share.weighed, 0);
		} else if (share.total > 0) {
			g_array_append_val(shares, share);
		}
	}
	return shares;
}

/* The most finely sampled one keeps its counts. */
static void follow_cpu_time(GArray *shares, const struct listener *listener)
{
	double least = INFINITY;

	array_for_each(const struct share, share, shares) {
		if (share->weighed->cpu_time_ns <= 0) {
			tell_warning(listener,
				     "the CPU time of %s (build id %s) is not known, so the "
				     "binaries' counts are added as they are. Record them at one "
				     "rate to avoid a skew.",
				     share->counts->path, share->counts->build_id);
			return;
		}
		least = MIN(least, share->weighed->cpu_time_ns / share->total);
	}
	array_for_each(struct share, share, shares)
		share->factor = share->weighed->cpu_time_ns / share->total / least;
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

void counts_balance(const GPtrArray *builds, const GPtrArray *all, const struct listener *listener)
{
	g_autoptr(GArray) shares = list_shares(builds, all, listener);

	if (shares->len > 1) {
		follow_cpu_time(shares, listener);
		scale_shares(shares);
	}
}
