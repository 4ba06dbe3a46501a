/* Which steps an anchor may stand for, by its place, its inline stack and what it tests or calls.
 */
#pragma once

#include "gcda/puzzle.h"

/* Creates the puzzle's junctions. */
void labels_list(struct puzzle *puzzle);

/* Appends a label for each way in which the anchor can be read as this state. */
void labels_add_readings(GArray *labels, const struct anchor *anchor, struct state *state,
			 double cost);
