/* One-line files below /sys and /proc. Paths are printf formats. */
#pragma once

#include <glib.h>
#include <stdint.h>

/* Without surrounding white space; NULL if it cannot be read. The caller frees it. */
char *sysfs_text(const char *format, ...) G_GNUC_PRINTF(1, 2);

int64_t sysfs_number(int64_t if_absent, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* The numbers in a list like "0-3,8", as a GArray of int; NULL if it is malformed. */
GArray *sysfs_parse_list(const char *list);
