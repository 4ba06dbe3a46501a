/* The INPUT arguments of the commands that read counts. */
#pragma once

#include "input/filter.h"

#define IMPORT_MAGIC_BYTES 8

/* Turns files of another format into counts. */
struct importer {
	const char
		*directory_member; /* a directory is one input if this file in it is recognized */
	bool (*recognizes)(const uint8_t magic[IMPORT_MAGIC_BYTES]);
	/* Reads on after the magic, and adds a struct counts for each binary. See problem.h. */
	int (*import)(int fd, const char *name, const uint8_t magic[IMPORT_MAGIC_BYTES],
		      GPtrArray *imported, char **problem);
};

/*
 * Reads output directories, other trees of .spgo files, single files, "-" for standard input, and
 * what `importer` recognizes, unless that is NULL. Each part counts once, in its newest generation.
 * Gives one summed struct counts per build id, ordered by build id, in an array that owns them.
 * Logs why it fails; it is a failure if any file is damaged, or if an input holds no counts.
 */
int inputs_read(const char *const *inputs, const struct importer *importer, GPtrArray **sums);

struct inputs {
	const char *const *names;
	const struct importer *importer; /* may be NULL */
	const struct filter *filter;	 /* likewise */
	unsigned int threads;
};

/* As inputs_read(), for the counts that the filter selects, at their weights and ages. */
int inputs_sum(const struct inputs *inputs, GPtrArray **sums);

/* For working on one build at a time. */
struct inputs_visitor {
	const char *extra_tree; /* taken too, unfiltered, if it is there; it may hold nothing */
	/* Called first, and again whenever files have changed and everything starts anew. */
	void (*start)(void *context);
	/*
	 * Gets a build's struct catalog_entry, after catalog_choose(). On failure it sets
	 * `*problem` and the `*culprit` that this is about, or else logs. -ESTALE starts anew.
	 */
	int (*visit)(GPtrArray *entries, void *context, const char **culprit, char **problem);
	void *context;
};

/* Logs why it fails. */
int inputs_visit(const struct inputs *inputs, const struct inputs_visitor *visitor);
