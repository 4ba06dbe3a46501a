/* All the checks of one binary, and of its profile. */
#pragma once

#include "doctor/diagnosis.h"
#include "input/options.h"

/*
 * The only operand in `options`, if there is one, is the profile. `gcc_version` is that of the next
 * build, or 0. It fails only if there is no such binary.
 */
bool examine_binary(struct diagnosis *diagnosis, const char *name,
		    const struct input_options *options, unsigned int gcc_version,
		    const struct listener *listener, GError **error);
