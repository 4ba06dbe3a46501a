/* Which stored counts a command uses, and how much each weighs. docs/exporting.md has the rules. */
#pragma once

#include "base/listener.h"
#include "store/catalog.h"

struct time_bound {
	char *text;	  /* as it was typed; NULL if there is no bound */
	bool is_relative; /* `ns` counts back from the newest data, and not on from 1970 */
	int64_t ns;
};

/* Owns all that it points to. Labels are in the form of catalog_label(). */
struct filter {
	struct time_bound since;
	struct time_bound until; /* the first moment that is left out */
	GPtrArray *labels;
	GPtrArray *cpu_models;
	GPtrArray *programs; /* base names or paths */
	uint64_t half_life_ns;
	GTree *path_weights;  /* absolute path to double */
	GTree *label_weights; /* label to double */
	/* Not owned. If set, it collects the weights that apply, and the others get no warning. */
	GHashTable *applied_weights;
};

/* Selects everything, at a weight of 1. */
void filter_init(struct filter *filter);
void filter_deinit(struct filter *filter);

/* Whether it selects or weighs at all. */
bool filter_is_set(const struct filter *filter);
bool filter_has_weights(const struct filter *filter);

/* Whether a value of --program is the base name of that path, or leads to it. */
bool filter_names_program(const char *typed, const char *recorded_path);

/*
 * Removes from `entries`, which does not own them, those that are not selected, and sets the weight
 * of the others. If none is left, it fails and lists what there was.
 */
bool filter_apply(const struct filter *filter, GPtrArray *entries, const struct listener *listener,
		  GError **error);

/* For a caller that set `applied_weights`, after its last filter_apply(). */
void filter_warn_of_idle_weights(const struct filter *filter, GHashTable *applied,
				 const struct listener *listener);
