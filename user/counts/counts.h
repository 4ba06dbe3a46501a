/* One binary's raw counts, at file offsets: what a .spgo file holds. Counts add up exactly. */
#pragma once

#include "base/option.h"
#include "base/segment.h"

/* Values of an edge's fields that are not addresses. */
#define EDGE_OUTSIDE UINT64_MAX	   /* in another binary, or in no binary */
#define EDGE_NONE (UINT64_MAX - 1) /* there is no such branch, or it is not known */

/*
 * A taken branch and the straight run after it, which covers `to` up to and including the next
 * taken branch at `next`.
 *
 *	(from, to, next)		within this binary; next >= to
 *	(from, to, NONE)		the run's end is not known
 *	(OUTSIDE, to, next or NONE)	a branch into this binary
 *	(NONE, to, next)		a run whose leading branch is not known
 *	(from, OUTSIDE, NONE)		a branch out of this binary
 *	(NONE, address, NONE)		an instruction pointer, from SOURCE_IP
 */
struct edge {
	uint64_t from;
	uint64_t to;
	uint64_t next;
};

/* Orders by (from, to, next), and likewise anything that starts with an edge. */
static inline int edge_compare(const struct edge *a, const struct edge *b)
{
	if (a->from != b->from)
		return COMPARE(a->from, b->from);
	return a->to != b->to ? COMPARE(a->to, b->to) : COMPARE(a->next, b->next);
}

/* Each sample goes whole to one of two halves, whose agreement shows whether there are enough. */
#define HALVES 2

struct edge_count {
	struct edge edge;
	uint64_t count[HALVES];
	uint64_t mispredicts;
};

/* These numbers are stored. */
enum source {
	SOURCE_LBR = 1,
	SOURCE_LOOKAHEAD = 2,
	SOURCE_IP = 3,
};

#define SOURCE_AUTO ((enum source)0)

const char *source_name(enum source source);

/* Sets an enum source, which may be SOURCE_AUTO. */
option_setter parse_source;

/* Counts that were sampled alike. */
struct stratum {
	enum source source;
	char *event;	 /* what `period` counts, such as "cpu-clock" or "taken-branches" */
	uint64_t period; /* events per sample; nanoseconds for "cpu-clock" */
	uint32_t depth;	 /* the most branches that a sample holds; 1 for SOURCE_IP */
	uint64_t samples[HALVES];
	uint64_t cpu_time_ns; /* this binary's share of the CPU time that the samples stand for */
	uint64_t cpu_time_wraps; /* of cpu_time_ns, which a large fleet fills in a day */
	struct edge_table *edges;
};

#define RUN_ID_BYTES 16

/* Up to an hour of one recorder's counts for one binary. */
struct part {
	uint8_t run_id[RUN_ID_BYTES];
	uint32_t sequence;
	uint32_t generation; /* rises with each rewrite of the part */
	bool sealed;	     /* this is its last generation */
};

/* Orders by run id and sequence: all generations of a part are equal. */
int part_compare(const void *left, const void *right);

/* A set of pointers to run ids, which it does not own. */
GHashTable *run_set_create(void);

struct counts {
	char *build_id;	      /* lower-case hex */
	char *path;	      /* as the target saw it; any bytes */
	bool is_program;      /* as opposed to a shared library */
	uint16_t elf_machine; /* the architecture that ran it, as ELF numbers them; 0 if unknown */
	GArray *segments;     /* struct segment; empty if the file was never seen */
	char *cpu_model;
	GTree *labels; /* char * to char *, both owned */
	int64_t start_unix_ns;
	int64_t end_unix_ns;
	GArray *parts;	   /* struct part: one, or all that a merge has summed */
	GPtrArray *strata; /* struct stratum *, ordered by (source, event, period, depth) */

	/* Of a sum of inputs, and not stored. */
	uint64_t half_life_ns; /* by which it has aged, counting from its own end; or 0 */
	bool is_imported;      /* some of it comes straight from a file of another format */
};

/* An empty tree that owns its keys and values. */
GTree *labels_create(void);

/* Adds KEY=VALUE to a GTree * of that kind. */
option_setter parse_label;

/* Everything else starts empty, and cpu_model as "". */
struct counts *counts_create(const char *build_id, const char *path);
void counts_destroy(struct counts *counts);
DEFINE_AUTO_PTR(counts)

/* Finds or adds the stratum, which `counts` owns. */
struct stratum *counts_stratum(struct counts *counts, enum source source, const char *event,
			       uint64_t period, uint32_t depth);

/* Adds to the edge's counts. This is the drain's hot path. */
void stratum_add(struct stratum *stratum, const struct edge_count *addend);

/* A GArray of struct edge_count, ordered by (from, to, next). The caller frees it. */
GArray *stratum_sorted_edges(const struct stratum *stratum);

/* Both words of it. */
double stratum_cpu_time_ns(const struct stratum *stratum);

/* A copy, which the caller frees. */
GArray *counts_sorted_parts(const struct counts *counts);

uint64_t counts_samples(const struct counts *counts);

/*
 * Adds the strata, parts and time range of `addend`, which has the same build id and none of the
 * same parts, to `sum`. The sum has the path of the later one, and the CPU model and labels that
 * both share; a new, empty sum takes the addend's. A failure changes nothing, and reads on from the
 * name of the addend's file.
 */
bool counts_add(struct counts *sum, const struct counts *addend, GError **error);

static inline bool counts_overlap_in_time(const struct counts *a, const struct counts *b)
{
	return a->start_unix_ns < b->end_unix_ns && b->start_unix_ns < a->end_unix_ns;
}
