/* From strata to the one set of numbers that a profile is made of. */
#pragma once

#include "base/listener.h"
#include "counts/counts.h"

struct weighted_edge {
	struct edge edge; /* file offsets */
	uint64_t count;
	uint64_t mispredicts;
};

struct weighted_edges {
	/* The edges are instruction pointers, from SOURCE_IP, rather than branches. */
	bool addresses_only;
	uint64_t samples;
	double cpu_time_ns; /* that the edges stand for; 0 if some of it is not known */
	double events;	    /* likewise, by the periods */
	GArray *edges;	    /* struct weighted_edge, ordered by (from, to, next); no count is 0 */
};

enum weigh_halves {
	WEIGH_HALF_A = 1 << 0,
	WEIGH_HALF_B = 1 << 1,
	WEIGH_BOTH_HALVES = WEIGH_HALF_A | WEIGH_HALF_B,
};

/*
 * A single stratum keeps its counts. Several are weighed by period / depth within one source and
 * event, and by CPU time between those if it is known, and then tempered as pooling.h says. Branch
 * counts and ip samples do not add, so one kind is left out, with a message. The result is the same
 * on every machine.
 */
struct weighted_edges *counts_weigh(const struct counts *counts, enum weigh_halves halves,
				    const struct listener *listener);

/* Which kind is used where there are both. */
bool weigh_prefers_addresses(uint64_t ip_samples, uint64_t branch_samples);
bool counts_use_addresses(const struct counts *counts);

#define SOURCE_BIT(source) (1U << (source))

/* The part of those edges that some sources gave. `sources` is of SOURCE_BIT(). */
struct weighted_edges *counts_weigh_sources(const struct counts *counts, enum weigh_halves halves,
					    unsigned int sources);

/* Copies a GArray of struct weighted_edge, which it sorts. Equal edges are summed. */
void weighted_edges_replace(struct weighted_edges *weighed, GArray *edges);

/* Multiplies the counts, and drops the edges that come to 0. Their total must stay below 2^63. */
void weighted_edges_scale(struct weighted_edges *weighed, double factor);

uint64_t weighted_edges_total(const struct weighted_edges *weighed);

void weighted_edges_destroy(struct weighted_edges *weighed);
DEFINE_AUTO_PTR(weighted_edges)
