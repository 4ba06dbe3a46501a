/* Whether a file that the user names for an output is ours to replace. */
#pragma once

#include "input/options.h"

struct output_kind {
	const char *noun;   /* such as "a profile" */
	const char *remedy; /* a sentence without its full stop */
	bool (*starts_like_one)(GBytes *start);
	/* Under such a name, text like a Git LFS pointer stands in for one. May be NULL. */
	bool (*is_named_like_one)(const char *path);
};

/*
 * Allows a new or empty file, an earlier output of this kind, and streams. Refuses all else, and
 * whatever `input` names.
 */
bool overwrite_check(const struct output_kind *kind, const struct input_options *input,
		     const char *path, GError **error);

/* The refusal, for an input that only the caller knows of. */
bool overwrite_refuse_input(const struct output_kind *kind, const char *path, GError **error);
