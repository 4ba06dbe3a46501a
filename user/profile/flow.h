/* Where execution went, as addresses: straight runs and taken branches. */
#pragma once

#include "binary/code.h"
#include "counts/weigh.h"

/* A run from `from` up to and including the instruction at `to`, or a branch between the two. */
struct flow_count {
	uint64_t from;
	uint64_t to;
	uint64_t count;
};

/* Both arrays hold struct flow_count, ordered by (from, to), each pair once. */
struct flow {
	GArray *runs;	  /* an instruction pointer is a run of one instruction */
	GArray *branches; /* only those that land in the binary; `from` may be EDGE_OUTSIDE */
	uint64_t dropped; /* the sum of the counts of runs that do not fit the binary */
};

struct flow *flow_create(void);
void flow_destroy(struct flow *flow);
DEFINE_AUTO_PTR(flow)

/* At ELF virtual addresses, or at file offsets if `segments` is NULL. */
struct flow *flow_from_edges(const struct weighted_edges *weighed, const GArray *segments);

/* One end of an edge, likewise. EDGE_OUTSIDE for all that is not in the binary's code. */
uint64_t flow_address(const GArray *segments, uint64_t file_offset);

/* Appends to either array. flow_order() must follow the last call. */
void flow_append(GArray *counts, uint64_t from, uint64_t to, uint64_t count);
void flow_order(struct flow *flow);

/* Also drops a branch as often as such a run led back to it: the hardware recorded it twice. */
void flow_drop_impossible_runs(struct flow *flow, struct code *code);

/* After that: tells what share of the runs of `path` was dropped, and fails if it was most. */
bool flow_tell_dropped(const struct flow *flow, const char *path, const struct listener *listener,
		       GError **error);

/* `count` runs hold the instruction, and `ending` of them end with it. */
typedef void instruction_visitor(void *context, const struct instruction *instruction,
				 uint64_t count, uint64_t ending);

/*
 * Visits each instruction that lies in a run once, in order. `cold` is NULL, or more runs, whose
 * instructions are visited even at a count of 0.
 */
void flow_visit_instructions(const struct flow *flow, const GArray *cold, struct code *code,
			     instruction_visitor *visit, void *context);

/* Divides all counts alike, if need be, so that their sum is about `limit` at most. */
void flow_limit_sum(struct flow *flow, uint64_t limit);
