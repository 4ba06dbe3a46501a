/* Choosing one label for each junction, so that the paths between them cost least. */
#pragma once

#include "gcda/puzzle.h"

void choose_labels(struct puzzle *puzzle);
