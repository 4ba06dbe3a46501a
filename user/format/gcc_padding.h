/*
 * GCC 11 and 12 give a count of 0 to a block whose lines the profile lacks, and divide by it when
 * they vectorize the loop around it. An edit moves statements to lines that had no code, so their
 * files also have a count for those lines.
 */
#pragma once

#include "profile/profile.h"

/* These releases ignore discriminators, so this one marks such a line for our own reader. */
#define PADDING_DISCRIMINATOR 0xffff

/* The struct line to write besides the instance's own. The caller frees the array. */
GArray *gcc_padding(const struct instance *instance, bool is_inlined);
