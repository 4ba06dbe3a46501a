/* What people bring along from `perf record`. */
#pragma once

/* The value of -j. It must ask for what we record anyway: any branch, in user space. Logs. */
int check_branch_filter(const char *filters);

/* Cuts the first period=N out of an -e value and returns N's text, which the caller frees; or NULL.
 */
char *cut_period_term(char *event);
