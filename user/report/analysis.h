/*
 * Where one binary's counts fall: in functions, inlined calls, lines and branches. Unlike a profile
 * it has files and absolute lines, and it makes do with symbols where there is no debug info.
 */
#pragma once

#include "profile/attribute.h"

/* A `weight` is a number of executed instructions, or of samples for instruction pointers. */

/* A function of the source, with all of its bodies and inlined copies. */
struct routine {
	const char *symbol; /* NULL for all code that has none */
	const char *file;   /* NULL if unknown */
	uint32_t line;
	double weight;	       /* anywhere, with what is inlined into it */
	double inlined_weight; /* the part of that in other functions */
	double self_weight;    /* anywhere, without what is inlined into it */
	uint64_t entries;
	unsigned int inlined_copies;
	struct copy *body; /* NULL if it ran only inlined */
	GPtrArray *lines;  /* struct routine_line, in no order */
	size_t id;	   /* for the caller */
};

/* A routine out of line, or as inlined by one call. */
struct copy {
	struct routine *routine;
	uint32_t call_line;
	const struct copy *caller; /* NULL if it is out of line */
	double weight;
	GPtrArray *inlined; /* struct copy */
};

struct routine_line {
	const char *file;
	uint32_t line;
	uint64_t count;	    /* executions, or samples; 0 if it has code that was never seen */
	double weight;	    /* with what is inlined here */
	GPtrArray *inlined; /* struct routine; NULL if there are none */
};

/* Where an instruction is, innermost. */
struct position {
	uint64_t elf_vaddr;
	const struct routine *routine;
	const struct routine *host; /* the out-of-line function around it */
	const struct copy *copy;
	const char *file;
	uint32_t line;
};

struct destination {
	const struct routine *routine; /* NULL outside the binary */
	uint32_t line;		       /* of a jump within one function; else 0 */
	uint64_t count;
};

/* A conditional jump, an indirect jump or an indirect call. */
struct branch_site {
	struct position position;
	enum instruction_kind kind;
	uint64_t count;

	uint64_t taken;
	uint32_t taken_line; /* where each way leads in the same routine, or 0 */
	uint32_t untaken_line;

	GArray *destinations; /* struct destination, hottest first; NULL for a conditional jump */

	uint64_t mispredicts;
	uint64_t departures; /* the taken branches that those are among */
};

struct analysis {
	double weight;
	double described_weight; /* with debug info */
	bool has_mispredicts;
	GPtrArray *routines;
	GPtrArray *sites; /* struct branch_site */

	GHashTable *records; /* owns all of the above but the sites */
	GStringChunk *strings;
};

/* `program->index` is NULL without debug info. The result refers to none of the arguments. */
struct analysis *analysis_create(const struct program *program, const GArray *segments,
				 const struct weighted_edges *weighed);
void analysis_destroy(struct analysis *analysis);
