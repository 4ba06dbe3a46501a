#include "counts/sampling_error.h"

#include <math.h>

#include "counts/weigh.h"

/*
 * The halves differ by twice the error of their sum where counts are large. Where only one half has
 * any, they are few, and about as much is still unseen.
 */
#define ERROR_PER_DIFFERENCE 0.5
#define ERROR_PER_LONE_COUNT 0.75

/* Instruction pointers count for their basic block, which is about this long. */
#define BLOCK_BYTES 32

/*
 * From the error of edges to that of a profile's lines, as scripts/bench/verdict measures it. A
 * long run moves many lines at once, while fitting flows between blocks smooths instruction
 * pointers.
 */
#define LINE_ERROR_OF_BRANCHES 1.6
#define LINE_ERROR_OF_ADDRESSES 0.8

/* One half's edges, read in order. */
struct cursor {
	const struct weighted_edges *half;
	unsigned int index;
	double total;
};

static bool has_more(const struct cursor *cursor)
{
	return cursor->index < cursor->half->edges->len;
}

/* What the next edge is compared as. Past the end, it follows every edge. */
static struct edge next_key(const struct cursor *cursor)
{
	if (!has_more(cursor))
		return (struct edge){ UINT64_MAX, UINT64_MAX, UINT64_MAX };

	struct edge key =
		g_array_index(cursor->half->edges, struct weighted_edge, cursor->index).edge;

	if (cursor->half->addresses_only)
		key.to /= BLOCK_BYTES;
	return key;
}

static double take_share(struct cursor *cursor, const struct edge *key)
{
	double count = 0;

	for (; has_more(cursor); cursor->index++) {
		struct edge next = next_key(cursor);

		if (edge_compare(&next, key))
			break;
		count += (double)g_array_index(cursor->half->edges, struct weighted_edge,
					       cursor->index)
				 .count;
	}
	return count / cursor->total;
}

static void compare_halves(struct cursor a, struct cursor b, struct sampling_error *error)
{
	error->half_distance = error->share = 0;
	while (has_more(&a) || has_more(&b)) {
		struct edge in_a = next_key(&a), in_b = next_key(&b);
		const struct edge *key = edge_compare(&in_a, &in_b) < 0 ? &in_a : &in_b;
		double share_a = take_share(&a, key), share_b = take_share(&b, key);
		double distance = fabs(share_a - share_b) / 2;

		error->half_distance += distance;
		error->share += distance * (share_a > 0 && share_b > 0 ? ERROR_PER_DIFFERENCE
								       : ERROR_PER_LONE_COUNT);
	}
}

struct sampling_error sampling_error_measure(const struct counts *counts)
{
	/* Whoever makes a profile of these counts reports what weighing has to say. */
	auto_ptr(weighted_edges) a = counts_weigh(counts, WEIGH_HALF_A, NULL);
	auto_ptr(weighted_edges) b = counts_weigh(counts, WEIGH_HALF_B, NULL);
	struct sampling_error error = { a->samples + b->samples, a->addresses_only, 1, 1 };

	if (a->edges->len && b->edges->len)
		compare_halves((struct cursor){ a, 0, (double)weighted_edges_total(a) },
			       (struct cursor){ b, 0, (double)weighted_edges_total(b) }, &error);
	error.share = fmin(error.share * (a->addresses_only ? LINE_ERROR_OF_ADDRESSES
							    : LINE_ERROR_OF_BRANCHES),
			   1);
	return error;
}
