/* Where the profile of the judged build is, and how to build with it. */
#pragma once

#include <jansson.h>

#include "export/recipe.h"

/* What its debug info says of a binary. */
struct toolchain {
	const struct recipe *recipe; /* NULL if no profile can be made of the binary */
	struct profile_kind kind;
	bool is_kernel; /* which Kbuild rebuilds, with clang's recipe */
};

/* Adds "profile", "next" and "build_with" to `verdict`. `link` is NULL if no profile has its
 * counts. */
void usage_describe(const char *link, struct toolchain toolchain, json_t *verdict);
