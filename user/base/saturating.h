/* Arithmetic on counts, which stick at the largest number rather than wrap. */
#pragma once

#include <stdint.h>

static inline uint64_t saturating_add(uint64_t a, uint64_t b)
{
	return a > UINT64_MAX - b ? UINT64_MAX : a + b;
}

static inline void add_count(uint64_t *sum, uint64_t count)
{
	*sum = saturating_add(*sum, count);
}

static inline uint64_t saturating_multiply(uint64_t a, uint64_t b)
{
	uint64_t product;

	return __builtin_mul_overflow(a, b, &product) ? UINT64_MAX : product;
}
