/* From builds to the files of a profile, in any format. */
#pragma once

#include <jansson.h>

#include "export/options.h"
#include "format/profile_file.h"
#include "input/build.h"

struct export_result {
	const struct format *format;
	const char *extension;	  /* such as "prof" or "afdo" */
	const char *compiler;	  /* such as "clang"; NULL if no tool takes the format */
	char *caveat;		  /* if that compiler gains little; or NULL */
	const char *use_flag;	  /* such as "-fprofile-sample-use="; the file's path follows it */
	unsigned int gcc_version; /* of the GCC that it is for; or 0 */
	bool has_probes;	  /* it counts pseudo-probes rather than lines */
	bool is_for_kbuild;	  /* it is of the kernel, and clang reads it */
	size_t functions;
	GPtrArray *files; /* struct format_file */
	GPtrArray *used;  /* the struct counts that went into it */
	json_t *shapes;	  /* see shapes.h; an empty list unless they were asked for */
};

/*
 * Sums the profiles of different builds, function by function. Each weighs as counts_balance()
 * says. The defaults follow the first that is used, and later builds of one name follow the lines
 * of the first of that name. A format of addresses takes only one.
 */
bool export_builds(const GPtrArray *builds, const struct export_options *options,
		   const struct listener *listener, struct export_result **result, GError **error);
void export_result_destroy(struct export_result *result);
DEFINE_AUTO_PTR(export_result)

/* Appends the struct weighted_edges of each build: corrected for bias, and weighed as above. */
bool export_weigh(const GPtrArray *builds, const struct export_options *options,
		  const struct listener *listener, GPtrArray *edges, GError **error);

static inline const GString *export_result_profile(const struct export_result *result)
{
	return ((const struct format_file *)result->files->pdata[0])->contents;
}

/* The same profile read back, and so exactly what a compiler is given. The format holds lines.
 * `shapes` may be NULL. */
bool export_and_parse(const GPtrArray *builds, const struct export_options *options,
		      const struct listener *listener, struct profile_file **file, json_t **shapes,
		      GError **error);
