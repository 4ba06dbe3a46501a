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

/* Orders the spans. Where they overlap, the one that starts first wins, then the one added first.
 */
void spans_make_disjoint(GArray *spans);

/* NULL if no span holds the address. */
struct span *spans_find(const GArray *spans, uint64_t address);

/* Covers the stretch between each two neighbours among `boundaries`, a GArray of uint64_t. */
GArray *spans_between(GArray *boundaries);

/*
 * In a GArray whose elements start with a uint64_t address and are ordered by it: the index of the
 * first element at or after `address`, or the array's length.
 */
unsigned int address_lower_bound(const GArray *array, uint64_t address);

/* Orders such elements. */
int address_compare(const void *a, const void *b);
