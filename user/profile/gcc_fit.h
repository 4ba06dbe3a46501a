/* Fitting a profile to the ways in which releases of GCC apply it. */
#pragma once

#include "profile/roster.h"

/* GCC strips this from the name of a copy, and our reader knows the copy by it. */
#define GCC_COPY_SUFFIX ".part.9999"

/* No branch marks an inlined call, so it takes the count of its first line that ran. */
uint64_t gcc_estimate_entries(const struct instance *instance);

/* By the next two functions. Releases after 12 gain nothing by them, but for local functions. */
static inline bool gcc_needs_fitting(struct compiler reader)
{
	return reader.kind == COMPILER_GCC && reader.major < FIRST_GCC_WITH_LINE_DISCRIMINATORS;
}

/*
 * GCC applies the profile after its early inliner, which repeats only some of the recorded build's
 * inlining. The counts of the other calls would be lost, so each inlined copy counts for the
 * function on its own too. GCC 16 does that itself. `profile` comes straight from attribute_flow().
 */
void gcc_outline_inlined_calls(struct profile *profile, struct roster *roster);

/*
 * GCC gives a line's one count to all of its blocks. In `if (rare) fail();`, or a macro like it,
 * the call then runs as often as the test, so GCC takes it for certain, even against
 * __builtin_expect. Where that is common, GCC's own guesses are better, and it keeps them only for
 * a function that the profile lacks. Returns the share of the counts that it removed.
 */
double gcc_remove_blurred_functions(struct profile *profile);

/*
 * Later releases repeat the inlining of a call only if the profile has the callee's symbol, which
 * it has not for a constructor or destructor. So each inlined copy counts for that symbol too.
 */
void gcc_copy_inlined_structors(struct profile *profile, struct compiler reader);

/*
 * GCC 16 gives a function's head count to its last block, which it takes for the exit. In an OpenMP
 * region that is any block. Without a head count, it finds the entry's from the lines.
 */
void gcc_clear_heads_of_regions(struct profile *profile);

/*
 * GCC 16 takes a count of 0 for unknown, and guesses the odds of every branch that leads there.
 * GCC 12 divides by it if the line is in a loop that it vectorizes. So such lines get 1, and all
 * other counts are multiplied to stay well above that.
 */
void gcc_spell_out_cold_lines(struct profile *profile);
