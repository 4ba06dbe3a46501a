/* Whether a source file still holds the text that a binary was compiled from. */
#pragma once

#include "report/analysis.h"

/* What a binary tells of the files that its analysis names. */
struct provenance *provenance_read(const struct binary *binary, const struct analysis *analysis);
void provenance_destroy(struct provenance *provenance);

/* A source file as it is now. */
struct source_text {
	GPtrArray *lines;
	char *md5;
	char *plain_md5; /* with LF alone between the lines, and no byte-order mark */
	int64_t modified_unix_ns;
};

enum source_state {
	SOURCE_IS_SAME,
	SOURCE_IS_UNCHECKED, /* there is no checksum, and no sign of a change */
	SOURCE_IS_DOUBTFUL,
	SOURCE_IS_CHANGED,
};

struct source_finding {
	enum source_state state;
	const char *problem; /* NULL unless it is doubtful or changed */
};

/* `lines` are those that `routine` has in the file, in order. */
struct source_finding source_check(const struct provenance *provenance,
				   const struct source_text *text, const struct routine *routine,
				   const struct routine_line *const *lines, size_t count);

/* As in a report's JSON. */
const char *source_state_name(enum source_state state);
