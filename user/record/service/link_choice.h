/* Which link a build's profile belongs under, and whether it is good enough to take it. */
#pragma once

#include "input/build.h"
#include "store/store.h"

struct link_choice {
	unsigned int namesake; /* see profiles_namesake_link() */
	bool is_thin;	       /* beside the build that has the link; the listener is told */
};

/* `profile` is the build's, as profiles_path() gives it. */
struct link_choice link_choose(const struct store *store, const struct build *build,
			       const char *profile);
