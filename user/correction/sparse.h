/* Solves sparse, symmetric, positive definite systems that share one pattern, in linear time. */
#pragma once

#include <stdint.h>

#include "base/cleanup.h"

struct sparse *sparse_create(uint32_t size);
void sparse_destroy(struct sparse *sparse);
DEFINE_AUTO_PTR(sparse)

/*
 * Adds an entry and its mirror image to the pattern, and returns its index among the values. That
 * of a diagonal entry is its row.
 */
uint32_t sparse_entry(struct sparse *sparse, uint32_t row, uint32_t column);

/* The values, all 0, for the caller to add to before each solution. It ends the pattern. */
double *sparse_clear(struct sparse *sparse);

/* Uses up the values and `right_side`. `solution` holds a first guess. */
void sparse_solve(struct sparse *sparse, double *right_side, double *solution);
