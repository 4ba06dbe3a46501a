/* An operand that may be counts, perf.data, a profile file or a binary. */
#pragma once

#include "cli/reading.h"
#include "format/profile_file.h"

enum input_kind {
	INPUT_COUNTS, /* or perf.data */
	INPUT_PROFILE,
	INPUT_BINARY,
};

struct profile_input {
	const char *name; /* for messages */
	enum input_kind kind;
	char *path;		   /* where counts or a binary can be read */
	int copy_fd;		   /* holds what came through a pipe; or -1 */
	struct profile_file *file; /* for counts, after profile_input_symbolize() */
	GPtrArray *binaries;	   /* struct binary: those that the counts were symbolized with */
};

/* Finds out what `operand` is, and reads it if it is a profile. Logs why it fails. */
int profile_input_open(const char *operand, struct profile_input **input);
void profile_input_destroy(struct profile_input *input);
DEFINE_AUTO_DESTROY(profile_input)

/*
 * Makes a profile of counts, as `export` would, for the compiler that reads `like`, which may be
 * NULL. It is for those of reading->binaries that have counts here, or else for the recorded
 * program. Logs why it fails.
 */
int profile_input_symbolize(struct profile_input *input, const struct reading *reading,
			    const struct profile_file *like);

/* An array that owns its struct binary. */
GPtrArray *binaries_create(void);

bool binaries_have(const GPtrArray *binaries, const char *build_id);
