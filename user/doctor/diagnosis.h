/* What `doctor` found, and the commands that come next. */
#pragma once

#include <jansson.h>

#include "base/cleanup.h"

enum finding_status {
	FINDING_OK,
	FINDING_WARNING, /* profiles will work, but less well than they could */
	FINDING_ERROR,	 /* there will be no profile, or it will not help */
};

/* The strings that may be NULL are those from `remedy` on. It owns all but `check`. */
struct finding {
	const char *check;
	enum finding_status status;
	char *message;
	char *remedy;
	char *flags;   /* to add to the build */
	char *command; /* for a shell */
};

enum step {
	STEP_BUILD,
	STEP_RECORD,
	STEP_EXPORT,
	STEP_REBUILD,
	STEPS,
};

struct diagnosis {
	GPtrArray *findings;
	char *commands[STEPS]; /* NULL for a step that is not needed */
	json_t *facts;	       /* further keys of the JSON */
};

struct diagnosis *diagnosis_create(void);
void diagnosis_destroy(struct diagnosis *diagnosis);
DEFINE_AUTO_PTR(diagnosis)

struct finding *diagnosis_add(struct diagnosis *diagnosis, const char *check,
			      enum finding_status status, const char *format, ...)
	G_GNUC_PRINTF(4, 5);

/* `remedy` is a sentence without its end, which `flags` or the command completes. */
void finding_fix_by_flags(struct finding *finding, const char *remedy, const char *flags);
void finding_fix_by_command(struct finding *finding, const char *remedy, const char *format, ...)
	G_GNUC_PRINTF(3, 4);

/* The worst among the findings. */
enum finding_status diagnosis_status(const struct diagnosis *diagnosis);

/* The caller releases these. */
json_t *diagnosis_to_json(const struct diagnosis *diagnosis);
GString *diagnosis_to_text(const struct diagnosis *diagnosis);
