/* Giving one compile its .gcda file, just before it starts. */
#pragma once

#include "gcda/gcda.h"
#include "gimple/proper.h"

/*
 * Gets the graphs, and writes the file where proper_add_use_flags() says for `scratch`. That is an
 * empty directory, and nothing else is left in it. `file` gets no contents, and no functions if no
 * sample is from this unit. A failure reads on from the name of the source, which must be known.
 */
bool gcda_prepare_compile(const struct gcda_source *source, const struct proper *proper,
			  const char *scratch, struct gcda_file *file, GError **error);
