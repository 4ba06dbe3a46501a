/* Reading the flow graphs out of GCC's dump of an instrumented compile. */
#pragma once

#include <stdio.h>

#include "gimple/graph.h"
#include "gimple/sketch.h"

/* The compile that writes the dump, and the .gcno file that goes with it. */
#define DUMP_COUNTER_FLAGS "-fprofile-generate -fprofile-update=single -ftest-coverage"
#define DUMP_FLAG "-fdump-ipa-profile-blocks-lineno-asmname"

/*
 * Appends a struct graph for each function that has counters. Their names go into `names`. A
 * failure reads on from the file's name.
 */
bool dump_read(FILE *file, GStringChunk *names, struct sketch *sketch, GPtrArray *graphs,
	       GError **error);
