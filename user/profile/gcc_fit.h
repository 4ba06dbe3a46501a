/* Fitting a profile to the way in which GCC before 16 applies it. */
#pragma once

#include "profile/attribute.h"

/* Changes nothing for another reader. `profile` comes straight from attribute_flow(). */
void gcc_fit(struct profile *profile, const struct program *program, struct producer reader);
