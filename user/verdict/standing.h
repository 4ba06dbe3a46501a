/* Among the builds of one program, which has the profile that people build with. */
#pragma once

#include "counts/counts.h"
#include "store/store.h"

/* The profiles that the links in some stores lead to. `stores` outlives the result. */
struct links *links_read(const GPtrArray *stores);
void links_destroy(struct links *links);
DEFINE_AUTO_PTR(links)

/* The path of the link to this build's profile, or NULL. */
const char *links_find(const struct links *links, const struct counts *build);

/* The ids of the linked builds whose files are named like this one. The caller frees the array. */
GPtrArray *links_namesakes(const struct links *links, const struct counts *build);

struct standing {
	const struct counts *subject; /* the build to judge; NULL if nothing was counted */
	const char *link;	      /* to its profile; or NULL */
	const struct counts
		*newest; /* the last of the others to run, if that was after it; or NULL */
	unsigned int newer_builds;
	bool has_other_builds;
	double share_without_split_units; /* for the caller to fill in */
};

/* For the program of `hottest`, which is one of `sums` or NULL. It points into the arguments. */
struct standing standing_find(const struct links *links, const GPtrArray *sums,
			      const struct counts *hottest);

/* Whether `build` ran after `other`. */
bool build_is_newer(const struct counts *build, const struct counts *other);

/* The start of a build's id, as messages give it. */
#define SHORT_ID_FORMAT "%.8s"
