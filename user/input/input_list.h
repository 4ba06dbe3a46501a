/* The FILE of --inputs-from, for more inputs than a command line holds. */
#pragma once

/*
 * Calls `take` with each line that is not blank, or with each string if they end in zero bytes.
 * "-" is standard input. Logs why it fails.
 */
int input_list_read(const char *path, int (*take)(void *context, char *input), void *context);
