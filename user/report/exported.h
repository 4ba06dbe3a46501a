/* What is left to name a stripped binary's code by: the functions that it exports. */
#pragma once

#include "binary/symbols.h"

/* A symbol with an empty name marks the end of each, since what follows has lost its name. */
void exported_add_functions(struct symbols *symbols, const struct binary *binary);
