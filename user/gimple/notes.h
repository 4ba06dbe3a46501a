/* A .gcno file: which functions a unit has, and which arcs of each GCC wants counted. */
#pragma once

#include <stdint.h>

#include "base/cleanup.h"
#include "base/error.h"

#define NOTED_ENTRY 0
#define NOTED_EXIT 1

/* From this release on, lengths are in bytes rather than words, and the header has a checksum. */
#define FIRST_GCC_WITH_BYTE_LENGTHS 12

#define GCOV_TAG_FUNCTION 0x01000000

struct noted_arc {
	uint32_t from;
	uint32_t to;
	bool is_counted; /* GCC derives the others, which form a spanning tree */
	bool is_fake;	 /* for a call that may not return, or an abnormal jump */
};

struct noted_function {
	uint32_t id;
	uint32_t line_checksum;
	uint32_t graph_checksum;
	char *name;
	char *path;
	uint64_t start; /* places */
	uint64_t end;
	uint32_t blocks;
	uint32_t listed_blocks; /* whose arcs were read */
	uint32_t counters;
	GArray *arcs; /* struct noted_arc; the counted ones are in the order of their counters */
};

struct notes {
	uint32_t version; /* as the file has it */
	unsigned int gcc_version;
	GPtrArray *functions; /* struct noted_function */
};

/* Refuses the releases that were not tested. A failure reads on from the file's name. */
bool notes_parse(GBytes *bytes, struct notes **notes, GError **error);
void notes_destroy(struct notes *notes);
DEFINE_AUTO_PTR(notes)

/* The id of a function that is visible outside its unit. That of any other depends on paths. */
uint32_t notes_public_id(const char *symbol);

/* The count of each arc, as GCC derives it from `counters`. The caller frees them. */
int64_t *noted_function_solve(const struct noted_function *function, const int64_t *counters);
