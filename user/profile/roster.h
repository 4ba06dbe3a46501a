/*
 * Which functions a profile describes, and under which names. A compiler gives one entry to all
 * functions that it looks up by that name, so different functions must not share one.
 */
#pragma once

#include "profile/attribute.h"

struct roster_entry {
	char *name;	 /* by which the compiler looks it up, and calls it */
	char *own_name;	 /* of its profile; the same, unless a file sets it apart */
	char *file;	 /* the last part of the path of its declaration, if it has namesakes */
	uint64_t weight; /* executed bytes */
	bool is_left_out;
};

struct roster {
	const struct program *program;
	struct compiler reader;
	bool is_for_probes;
	GHashTable *entries; /* struct function * to struct roster_entry */
	GPtrArray *covered;  /* struct function: those that ran, and their other copies */

	/* Of all that ran, from 0 to 1; and the name of the heaviest, or NULL. */
	double share_left_out;
	const char *heaviest_left_out;
	GHashTable *names_left_out; /* those that have no profile at all, as a set */
};

/* `program` outlives the result. */
struct roster *roster_create(const struct program *program, const struct flow *flow,
			     struct compiler reader);

/* Likewise, for a profile of the program's pseudo-probes. */
struct roster *roster_create_for_probes(const struct program *program, const struct flow *flow,
					struct compiler reader);
void roster_destroy(struct roster *roster);
DEFINE_AUTO_PTR(roster)

/* Of any function in the program. */
const struct roster_entry *roster_find(struct roster *roster, const struct function *function);

/* A sentence without its full stop that tells how to keep namesakes apart. */
const char *roster_remedy(const struct roster *roster);
