/* What INPUT operands hold: the sum of each build's counts, and the stores that they lie in. */
#pragma once

#include "input/options.h"

struct input {
	const struct input_options *options;
	const struct listener *listener;
	GPtrArray *sums;       /* struct counts, one for each build id, in their order */
	GPtrArray *stores;     /* struct store: those above an operand, and those below one */
	GHashTable *copies;    /* binary_copies_list() of those */
	GHashTable *named_ids; /* the build id of each --binary that has been opened, by path */
	GPtrArray *libraries;  /* struct counts of those that ran beside what --program names */
};

/*
 * Sums the counts that the options select, at their weights and ages. `names` are the operands to
 * read: all of the options' own, or others. `options` and `listener` outlive the result.
 */
bool input_open(const struct input_options *options, const GPtrArray *names,
		const struct listener *listener, struct input **result, GError **error);

/* Likewise, for one operand. */
bool input_open_one(const struct input_options *options, const char *name,
		    const struct listener *listener, struct input **result, GError **error);

/* One that has read nothing. It knows only the stores that the options' operands lie in. */
struct input *input_create(const struct input_options *options, const struct listener *listener);

void input_destroy(struct input *input);
DEFINE_AUTO_PTR(input)
