/*
 * The executable mappings of one process image, over time. Samples may come late in a recording, so
 * a mapping that is replaced is remembered until space_forget().
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/cleanup.h"

struct mapping {
	uint64_t start;
	uint64_t end;
	struct recorded_file *file; /* NULL for generated code */
	uint64_t bias;		    /* address - file offset */
	uint64_t mapped_ns;
	uint64_t replaced_ns;
};

struct space {
	GArray *current;  /* struct mapping, ordered and disjoint */
	GArray *replaced; /* struct mapping, in order of `replaced_ns` */
};

/* Starts with the current mappings of `parent`, which may be NULL. */
struct space *space_create(const struct space *parent);
void space_destroy(struct space *space);
DEFINE_AUTO_PTR(space)

/* Mappings must be added in order of time. Returns whether it replaces something else. */
bool space_map_at(struct space *space, const struct mapping *mapping, uint64_t time_ns);

/* NULL if nothing was mapped there. Valid until the space changes. */
const struct mapping *space_find_at(const struct space *space, uint64_t address, uint64_t time_ns);

/* Forgets what had been replaced by that time. */
void space_forget(struct space *space, uint64_t time_ns);
