/*
 * A made-up program, as x86-64 code, with its exact counts and the biased ones that look-ahead
 * would give: many walks start after a system call, and all end at one. The same seed gives the
 * same counts.
 */
#pragma once

#include "binary/binary.h"
#include "counts/weigh.h"

enum step_kind {
	STEP_WORK,
	STEP_SYSTEM_CALL,
	STEP_IF,	/* goes to `target` at `odds` */
	STEP_OPAQUE_IF, /* likewise, but no walk gets past it */
	STEP_JUMP,
	STEP_CALL,
	STEP_CALL_ANY, /* one of the steps after a STEP_RETURN: the earlier, the more often */
	STEP_RETURN,
	STEP_THROW, /* leaves all calls, for `target` */
};

/* A program is an array of these. It starts at the first, and never ends. */
struct step {
	enum step_kind kind;
	uint32_t target;
	double odds;
};

struct simulation {
	struct binary *binary;
	struct counts *counts;
	size_t step_count;
	uint64_t *exact; /* for each step */
};

/* Runs for `duration` steps. */
struct simulation *simulation_create(const struct step *steps, size_t count, uint64_t duration,
				     uint32_t seed);
void simulation_destroy(struct simulation *simulation);
DEFINE_AUTO_PTR(simulation)

/* A GArray of struct step: a loop that calls functions, which branch, loop and call any other. */
GArray *simulation_random_steps(unsigned int functions, uint32_t seed);

/* The count that the edges give to each step. The caller frees it. */
double *simulation_step_counts(const struct simulation *simulation,
			       const struct weighted_edges *weighed);

/* The overlap of those with the exact counts, from 0 to 1. */
double simulation_overlap(const struct simulation *simulation,
			  const struct weighted_edges *weighed);
