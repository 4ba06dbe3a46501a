/* Where each line of a function stands in another build, whose source may have been edited. */
#pragma once

#include "profile/outline.h"

#define LINE_IS_GONE (-1)

struct alignment {
	/* Whether both outlines have columns. If not, many an edit goes unnoticed. */
	bool is_reliable;
	GArray *places; /* for each old line, in order; NULL if none has moved or gone */
};

/* `new_outline` tells which callees were renamed, and may be NULL. */
struct alignment *alignment_create(const struct outlined *old, const struct outlined *new,
				   const struct outline *new_outline);
void alignment_destroy(struct alignment *alignment);
DEFINE_AUTO_PTR(alignment)

/* The new offset of the statement at an old one, or LINE_IS_GONE. */
int alignment_find(const struct alignment *alignment, uint16_t line_offset);

/* Remembers the alignment of each function that it is asked for. The outlines outlive it. */
struct aligner {
	const struct outline *old;
	const struct outline *new;
	GHashTable *done; /* by the old struct outlined; NULL at first */
};

/* NULL if either outline lacks the function. */
const struct alignment *aligner_get(struct aligner *aligner, const char *name);
void aligner_deinit(struct aligner *aligner);
