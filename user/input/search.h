/*
 * Finding the counts that INPUT operands stand for: stores, other trees of .spgo files, single
 * files, perf.data or its text, and "-" for standard input. Each part counts once, in its newest
 * generation.
 */
#pragma once

#include "input/filter.h"

struct search {
	const GPtrArray *names;
	const struct filter *filter; /* may be NULL */
	const struct listener *listener;
	const GPtrArray *binaries; /* that the user has named; may be NULL */
	bool is_repeated;	/* so pipes and perf.data, which are spent or slow, are refused */
	const char *extra_tree; /* taken too, unfiltered, if it is there; it may hold nothing */
	GPtrArray *stores; /* unless it is NULL, this gets each struct store below an operand */

	/* Called first, and again whenever files have changed and everything starts anew. */
	void (*start)(void *context);
	/* Gets a build's struct catalog_entry, after catalog_choose(). FAILURE_CHANGED restarts. */
	bool (*visit)(void *context, GPtrArray *entries, GError **error);
	void *context;
};

/* Visits the builds in the order of their ids. A damaged file or an empty input is a failure. */
bool search_run(const struct search *search, GError **error);
