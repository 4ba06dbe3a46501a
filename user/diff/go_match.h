/* Go takes a pprof profile, which is matched with a binary by its functions' names. */
#pragma once

#include "profile/outline.h"

struct go_match {
	unsigned int judged;
	unsigned int known;	 /* of those, to the binary */
	bool leaves_out_library; /* Go's own packages were not judged */
};

struct go_match go_match_create(const GPtrArray *names, const struct outline *outline);
