/* Telling whether counts that came without a build id can be those of a binary, from its code. */
#pragma once

#include "binary/binary.h"
#include "counts/counts.h"

/*
 * Why they cannot, as a clause; or NULL. `tables` holds struct edge_table. `mapped` spans the
 * file's executable mappings, and is NULL if those are not known.
 */
const char *misfit_find(const struct binary *binary, const GPtrArray *tables,
			const struct segment *mapped);

/* The same for all strata of `counts`. */
const char *misfit_find_in_counts(const struct binary *binary, const struct counts *counts,
				  const struct segment *mapped);
