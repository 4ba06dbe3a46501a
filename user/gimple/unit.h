/* All that GCC has told of one source file's functions, in its dump and its .gcno file. */
#pragma once

#include <stdio.h>

#include "gimple/graph.h"
#include "gimple/sketch.h"

struct gimple_unit {
	struct notes *notes;
	GPtrArray *graphs; /* struct graph, each with its noted function */
	GArray *markers;   /* the places of all markers */
	struct sketch sketch;
	GHashTable *paths; /* of its source files, by their stems */
	GHashTable *by_name;
	GHashTable *by_row;
	GStringChunk *names;
};

/* Fails unless both files are whole, and from one compile. */
bool gimple_unit_open(const char *dump_path, const char *notes_path, struct gimple_unit **unit,
		      GError **error);

/* Likewise. It takes `notes`, and a failure reads on from the dump's name. */
bool gimple_unit_read(FILE *dump, struct notes *notes, struct gimple_unit **unit, GError **error);

void gimple_unit_destroy(struct gimple_unit *unit);
DEFINE_AUTO_PTR(gimple_unit)

/* Any variant of a constructor or destructor finds the one that has the body. Or NULL. */
struct graph *gimple_unit_find(const struct gimple_unit *unit, const char *symbol);

/* The only function that is declared in the line of this place, or NULL. */
struct graph *gimple_unit_find_declared(const struct gimple_unit *unit, uint64_t place);

/* Whether both name one function, but for such variants and the suffixes of clones. */
bool symbols_are_akin(const char *a, const char *b);

/* A file's base name up to its first dot, which its object has too. The caller frees it. */
char *file_stem(const char *path);
