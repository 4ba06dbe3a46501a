/* Whether a file that the user names for an output is ours to replace. */
#pragma once

#include "input/options.h"

struct output_kind {
	const char *noun;   /* such as "a profile" */
	const char *remedy; /* a sentence without its full stop */
	bool (*starts_like_one)(GBytes *start);
	/* Matches the names under which plain text, such as a Git LFS pointer, stands in for one.
	 */
	const char *ending; /* NULL for none */
};

/*
 * Allows a new or empty file, an earlier output of this kind, and streams. Refuses all else, and
 * whatever `reading` names, with a message.
 */
int overwrite_check(const struct output_kind *kind, const struct reading *reading,
		    const char *path);

/* The refusal, for an input that only the caller knows of. */
int overwrite_refuse_input(const struct output_kind *kind, const char *path);
