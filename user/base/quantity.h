/* Values of options, as people type them. Each logs what is wrong, naming `option`. */
#pragma once

#include <glib.h>
#include <stdint.h>

#include "counts/counts.h"

/* Seconds, or with units: 0.5, 250ms, 90s, 5min, 1h30m, 7d. */
int parse_duration_ns(const char *option, const char *text, uint64_t *duration_ns);

/* Likewise, but a unit is required: where older data is dropped, 30 must not mean 30 seconds. */
int parse_age_ns(const char *option, const char *text, uint64_t *age_ns);

/* A number within the bounds. It may end in `unit`, such as "%" or "Hz", or in k or M. */
int parse_number(const char *option, const char *text, const char *unit, double least, double most,
		 double *number);

/* Likewise, and whole. */
int parse_whole_number(const char *option, const char *text, uint64_t least, uint64_t most,
		       uint64_t *number);

/* "auto" gives 0. */
int parse_source(const char *text, enum source *source);

/* Takes "12", and also "12.2.0" as gcc -dumpfullversion prints it. */
int parse_gcc_version(const char *text, unsigned int *version);

/* Appends pids, separated by commas or white space, to a GArray of pid_t. */
int parse_pids(const char *text, GArray *pids);

/* Adds KEY=VALUE to a tree that owns both. */
int parse_label(const char *text, GTree *labels);

/* These check the path, and append its absolute form to an array that frees it. */
int parse_debug_file(const char *path, GPtrArray *files);
int parse_debug_directory(const char *path, GPtrArray *directories);
