/* Summing the line profiles of several builds: releases of one binary, and different binaries. */
#pragma once

#include <jansson.h>

#include "export/options.h"
#include "input/build.h"
#include "profile/symbolize.h"

/* `builds` are all that may be added. The arguments outlive the result. */
struct collection *collection_create(const GPtrArray *builds, const struct export_options *options,
				     const struct listener *listener);
void collection_destroy(struct collection *collection);
DEFINE_AUTO_PTR(collection)

/*
 * Later releases of a binary follow the lines of the first that was added for their architecture.
 * The first of all decides whether pseudo-probes are counted; if so, a build without them fails
 * with FAILURE_NO_PROBES.
 */
bool collection_add(struct collection *collection, const struct build *build,
		    struct symbolizer *symbolizer, struct compiler reader, GError **error);

/*
 * Before the sum: moves the counts to the lines of the options' new binaries, if there are any, and
 * joins the architectures of each binary.
 */
bool collection_follow(struct collection *collection, struct compiler reader, GError **error);

/* Once, at the end. NULL if nothing was added. Appends to `shapes` if the options want them. */
struct profile *collection_sum(struct collection *collection, json_t *shapes);
