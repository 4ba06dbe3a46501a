/* Adding the count of each link to the graphs. */
#pragma once

#include "gcda/puzzle.h"

void credit_links(const struct puzzle *puzzle);
