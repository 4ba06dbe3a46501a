/* What people bring along from `perf record`. */
#pragma once

#include "base/error.h"

/* The value of -j. It must ask for what we record anyway: any branch, in user space.  */
bool check_branch_filter(const char *filters, GError **error);

/* Cuts the first period=N out of an -e value. Returns N's text, for the caller to free, or NULL. */
char *cut_period_term(char *event);
