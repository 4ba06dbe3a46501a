/*
 * perf.data, and the text of perf script, as inputs. docs/guides/perf.md describes what is read,
 * and what is refused.
 */
#pragma once

#include "base/listener.h"
#include "counts/counts.h"

#define PERFDATA_MAGIC_BYTES 8
/* Text has no magic, and may start with a long comment. */
#define PERFDATA_HEAD_BYTES (128U << 10)
/* The file with the header, in a directory that perf record --threads wrote. */
#define PERFDATA_DIRECTORY_MEMBER "data"

/* Looks at no more than PERFDATA_HEAD_BYTES. */
bool perfdata_recognizes(const uint8_t *head, size_t size);

struct perfdata_input {
	int fd;
	const char *name;
	const GByteArray *head; /* what has been read from `fd`; at most PERFDATA_HEAD_BYTES */
	const char *binary;	/* what a text without mappings is about; or NULL */
	/* Instead of user space. A recording that has only the kernel's branches needs no telling.
	 */
	bool wants_kernel;
};

/*
 * Adds a struct counts for each binary. Failures lack the name. `former_run_id` is the one under
 * which release 0.1.0 stored this recording.
 */
bool perfdata_import(const struct perfdata_input *input, const struct listener *listener,
		     GPtrArray *imported, uint8_t former_run_id[RUN_ID_BYTES], GError **error);
