/*
 * A place in the source as one number, which orders by file, line and column. 0 is no place. Two
 * builds need not spell a path alike, so a file is known by a hash of its base name.
 */
#pragma once

#include <stdint.h>
#include <string.h>

#include "base/cleanup.h"
#include "binary/span.h"

#define PLACE_COLUMN_BITS 16
#define PLACE_LINE_BITS 24
#define PLACE_MAX_COLUMN ((1U << PLACE_COLUMN_BITS) - 1)
#define PLACE_MAX_LINE ((1U << PLACE_LINE_BITS) - 1)

static inline uint32_t place_file_of_path(const char *path, size_t length)
{
	const char *slash = memrchr(path, '/', length);
	uint32_t hash = 2166136261U;

	for (const char *at = slash ? slash + 1 : path; at < path + length; at++)
		hash = (hash ^ (uint8_t)*at) * 16777619U;
	return hash % PLACE_MAX_LINE;
}

static inline uint64_t place_at(uint32_t file, uint64_t line, uint64_t column)
{
	return ((uint64_t)file << PLACE_LINE_BITS | MIN(line, PLACE_MAX_LINE))
		       << PLACE_COLUMN_BITS |
	       MIN(column, PLACE_MAX_COLUMN);
}

/* `path` may be NULL. */
static inline uint64_t place_in(const char *path, uint64_t line, uint64_t column)
{
	return path && line ? place_at(place_file_of_path(path, strlen(path)), line, column) : 0;
}

static inline uint32_t place_file(uint64_t place)
{
	return place >> (PLACE_LINE_BITS + PLACE_COLUMN_BITS);
}

static inline uint32_t place_line(uint64_t place)
{
	return place >> PLACE_COLUMN_BITS & PLACE_MAX_LINE;
}

static inline uint32_t place_column(uint64_t place)
{
	return place & PLACE_MAX_COLUMN;
}

/* The start of its line. */
static inline uint64_t place_row(uint64_t place)
{
	return place - place_column(place);
}

/* A set of places is a GArray of uint64_t. Order it after the last addition. */
static inline void places_add(GArray *places, uint64_t place)
{
	if (place && (!places->len || g_array_index(places, uint64_t, places->len - 1) != place))
		g_array_append_val(places, place);
}

static inline void places_order(GArray *places)
{
	uint64_t *all = (uint64_t *)(void *)places->data;
	unsigned int kept = 0;

	g_array_sort(places, address_compare);
	for (unsigned int i = 0; i < places->len; i++) {
		if (!kept || all[i] != all[kept - 1])
			all[kept++] = all[i];
	}
	g_array_set_size(places, kept);
}

static inline bool places_have(const GArray *places, uint64_t place)
{
	unsigned int index = address_lower_bound(places, place);

	return index < places->len && g_array_index(places, uint64_t, index) == place;
}
