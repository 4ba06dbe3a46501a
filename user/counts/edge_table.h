/* A stratum's edges: a dense array, found through an open-addressed index of 4-byte slots. */
#pragma once

#include "base/saturating.h"
#include "counts/counts.h"

struct edge_table {
	GArray *entries; /* struct edge_count, in order of arrival */
	uint64_t total;	 /* of all counts in both halves; it sticks at UINT64_MAX */
	uint32_t *slots; /* 1 + an index into `entries`, or 0; NULL until a look-up needs it */
	unsigned int slot_bits;
	uint64_t seed;
};

struct edge_table *edge_table_create(void);
void edge_table_destroy(struct edge_table *table);

/* An addend of all zeros makes no entry. */
void edge_table_add(struct edge_table *table, const struct edge_count *addend);

/* Adds all of another table. It is fastest if most edges are there, and came in the same order. */
void edge_table_add_all(struct edge_table *table, const struct edge_table *addend);

/* Adds edges that the table does not hold, without the cost of an index. */
void edge_table_append(struct edge_table *table, const struct edge_count *entries, size_t count);
