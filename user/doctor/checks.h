/* The checks of `doctor`. Each adds findings. */
#pragma once

#include "binary/debug_search.h"
#include "doctor/diagnosis.h"
#include "doctor/traits.h"
#include "format/profile_file.h"
#include "input/build.h"

/* The binary that is being checked. */
struct subject {
	const struct binary *binary;
	const struct traits *traits;
	struct compiler reader; /* the compiler of the next build */
	const struct debug_search *debug;
	unsigned int threads;
	const char *output; /* the directory to record into */
	const char *counts; /* counts of this build that were given as its profile, or NULL */
};

/*
 * The only operand in `options`, if there is one, is the profile. `gcc_version` is that of the next
 * build, or 0. It fails only if there is no such binary.
 */
bool examine_binary(struct diagnosis *diagnosis, const char *name,
		    const struct input_options *options, unsigned int gcc_version,
		    const struct listener *listener, GError **error);

/* Tries the recorder's own set-up, with `source` or, if that is 0, the best. */
void check_machine(struct diagnosis *diagnosis, enum source source, bool measures_cost);

void check_binary(struct diagnosis *diagnosis, const struct subject *subject);

/* These need readable debug info to check names. `path` names the file in messages and commands. */
void check_profile(struct diagnosis *diagnosis, const struct subject *subject, const char *path,
		   struct profile_file *file);
void check_go_profile(struct diagnosis *diagnosis, const struct subject *subject, const char *path);

/* `build` has the binary, and gets its counts. Returns whether the input has any. */
bool check_counts(struct diagnosis *diagnosis, const struct subject *subject, const char *path,
		  const struct input *input, struct build *build);

/* Which share of the counts the next build loses. Counts also show what a profile leaves out. */
void check_reach(struct diagnosis *diagnosis, const struct subject *subject,
		 const struct profile *profile);
void check_reach_of_counts(struct diagnosis *diagnosis, const struct subject *subject,
			   const struct counts *counts);

/* The remedy for a profile that is past saving. */
void finding_fix_by_recording(struct finding *finding, const struct subject *subject);
