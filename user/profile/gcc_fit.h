/* Fitting a profile to the way in which GCC 11 and 12 apply it. Later releases gain nothing by it.
 */
#pragma once

#include "profile/attribute.h"

static inline bool gcc_needs_fitting(struct producer reader)
{
	return reader.compiler == COMPILER_GCC &&
	       reader.gcc_version < FIRST_GCC_WITH_LINE_DISCRIMINATORS;
}

/*
 * GCC applies the profile after its early inliner, which repeats only some of the recorded build's
 * inlining. The counts of the other calls would be lost, so each inlined copy counts for the
 * function on its own too. `profile` comes straight from attribute_flow().
 */
void gcc_outline_inlined_calls(struct profile *profile, const struct program *program);

/*
 * GCC gives a line's one count to all of its blocks. In `if (rare) fail();`, or a macro like it,
 * the call then runs as often as the test, so GCC takes it for certain, even against
 * __builtin_expect. Where that is common, GCC's own guesses are better, and it keeps them only for
 * a function that the profile lacks. Returns how many functions it removed.
 */
unsigned int gcc_remove_blurred_functions(struct profile *profile);
