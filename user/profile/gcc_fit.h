/* Fitting a profile to the way in which GCC 11 and 12 apply it. Later releases gain nothing by it.
 */
#pragma once

#include "profile/attribute.h"

/* Changes nothing for another reader. `profile` comes straight from attribute_flow(). */
void gcc_fit(struct profile *profile, const struct program *program, struct producer reader);
