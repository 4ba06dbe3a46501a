/* Maps from addresses to objects: a GArray of struct span, ordered and disjoint. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/cleanup.h"

struct span {
	uint64_t start;
	uint64_t end; /* exclusive */
	void *owner;
};

GArray *spans_create(void);
void spans_append(GArray *spans, uint64_t start, uint64_t end, void *owner);

/* Orders the spans. Of overlapping ones, the first to start wins, then the first added. */
void spans_make_disjoint(GArray *spans);

/* NULL if no span holds the address. */
struct span *spans_find(const GArray *spans, uint64_t address);

/* Covers the stretch between each two neighbours among `boundaries`, a GArray of uint64_t. */
GArray *spans_between(GArray *boundaries);

/* In a GArray that is ordered by the uint64_t at `key_offset`: how many have at most `limit`. */
unsigned int array_count_up_to(const GArray *array, size_t key_offset, uint64_t limit);

/* If its elements start with that key, an address: how many lie below `address`. */
unsigned int address_lower_bound(const GArray *array, uint64_t address);

/* Orders such elements. */
int address_compare(const void *a, const void *b);
