/* The outlines of a profile's functions, as the list "shapes" of its manifest. */
#pragma once

#include "base/json.h"
#include "profile/outline.h"

/* One element of the list: the functions of a binary that hold nearly all of its profile's counts.
 */
json_t *shapes_describe(const char *binary_name, const struct profile *profile,
			const struct outline *outline);

/* Adds the functions of such an element. */
void shapes_read(const json_t *element, struct outline *outline);
