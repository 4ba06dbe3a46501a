/*
 * Synthesizes the .gcda files that an instrumented run would have left, from the samples of an
 * ordinary binary. docs/architecture.md gives the method.
 */
#pragma once

#include "profile/symbolize.h"

/* With less of a unit's counts aligned, it is refused. */
#define MIN_ALIGNED_SHARE 0.5

/* What the recorded binaries tell. It holds no file, and making a unit's file does not change it.
 */
struct gcda_source *gcda_source_create(void);
void gcda_source_destroy(struct gcda_source *source);
DEFINE_AUTO_PTR(gcda_source)

/* The symbolizer's counts must be of branches. False if GCC compiled none of the code that ran. */
bool gcda_source_add(struct gcda_source *source, const struct binary *binary,
		     const struct symbolizer *symbolizer);

/*
 * Whether this source file was recorded, and none of its code ran. Its graphs are then not worth
 * getting. A file of a new name may hold old functions.
 */
bool gcda_source_is_idle(const struct gcda_source *source, const char *path);

struct gcda_file {
	GString *contents;
	size_t functions; /* that have counts */
	double counts;	  /* the unit's part of the source's; 0 if no sample is from it */
	double aligned;	  /* the part of those that found their place */
};

/*
 * From the two files of a compile with the flags of gimple/dump.h. Fails if they are damaged, or
 * from an unknown release of GCC. The caller frees the contents.
 */
bool gcda_synthesize(const struct gcda_source *source, const char *dump_path,
		     const char *notes_path, struct gcda_file *file, GError **error);

/* Refuses a file that holds too little of its unit's counts. It reads on from the unit's name. */
bool gcda_check_share(const struct gcda_file *file, GError **error);
