/* What people bring along from `perf record`. */
#pragma once

#include "base/error.h"

/* The value of -j, which must ask for any branch. Sets `*names_kernel_mode` if it has a k. */
bool check_branch_filter(const char *filters, bool *names_kernel_mode, GError **error);

/* Cuts the first modifier k out of an -e value. False if there is none. */
bool cut_kernel_modifier(char *event);

/* Cuts the first period=N out of an -e value. Returns N's text, for the caller to free, or NULL. */
char *cut_period_term(char *event);
