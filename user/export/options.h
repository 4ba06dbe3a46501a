/* How a profile is to be made. */
#pragma once

#include "format/format.h"

struct export_options {
	const struct format *format;   /* NULL: what the compiler that built the binary reads */
	unsigned int gcc_version;      /* GCC's major version; 0 follows the binary */
	unsigned int gcc_file_version; /* instead: the nearest GCC that reads this version; or 0 */
	char *graphs;		       /* for gcda: the tree that holds GCC's graphs */
	bool symbol_list;	       /* for llvm: also name the functions that never ran */
	bool no_probes;		       /* count lines even if the binary has pseudo-probes */
	bool skip_missing;	       /* leave out what has no debug info */
	bool shares_files;	 /* a --binary or --debug-file may be meant for another input */
	bool wants_shapes;	 /* for a manifest, or to match the profile with another build */
	bool has_weights;	 /* the user has said how much some counts weigh */
	bool keep_raw;		 /* do not correct the bias of look-ahead */
	GPtrArray *new_binaries; /* paths of builds whose lines the counts move to; may be NULL */
	/* The first export opens those, since a build may then remove them. */
	GPtrArray *opened_binaries;
	unsigned int threads; /* 0 is as 1. The result does not depend on it. */
};

/* --format and --gcc-version, for a struct export_options. */
extern const struct option_row export_format_options[];

/* Whether they go together. Fails with FAILURE_USAGE. */
bool export_options_check(const struct export_options *options, GError **error);
