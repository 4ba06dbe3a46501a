/*
 * What perf adds to the kernel's records, after tools/perf/Documentation/perf.data-file-format.txt
 * in the Linux sources.
 */
#pragma once

#include <linux/perf_event.h>
#include <string.h>

#include "base/cleanup.h"
#include "base/read.h"
#include "base/reader.h"

#define PERF_MAGIC "PERFILE2"
#define PERF_MAGIC_SWAPPED "2ELIFREP"
#define PERF_MAGIC_OBSOLETE "PERFFILE"
#define PIPE_HEADER_BYTES 16
#define PERF_BUILD_ID_BYTES 20

/* docs/architecture.md lists these. */
#define MAX_SECTION_BYTES (32U << 20)
#define MAX_EVENTS 4096U
#define MAX_EVENT_IDS (1U << 22)
#define MAX_FILES (1U << 18)
#define MAX_PATH_BYTES 4096U
#define MAX_PROCESS_MAPPINGS (1U << 16)
#define MAX_PROCESS_FACTS (1U << 22) /* mappings, processes and threads in memory at once */

struct file_section {
	uint64_t offset;
	uint64_t size;
};

/* A recording that was written to a pipe has only the first two fields. */
struct perf_header {
	char magic[8];
	uint64_t size;
	uint64_t attr_size; /* a perf_event_attr, then the section that holds its ids */
	struct file_section attrs;
	struct file_section data;
	struct file_section unused;
	uint64_t features[4]; /* each set bit has a section, listed after the data */
};

enum tool_record {
	RECORD_ATTR = 64,
	RECORD_TRACING_DATA = 66,
	RECORD_BUILD_ID = 67,
	RECORD_FINISHED_ROUND = 68,
	RECORD_AUXTRACE_INFO = 70,
	RECORD_AUXTRACE = 71,
	RECORD_FEATURE = 80,
	RECORD_COMPRESSED = 81,
	RECORD_COMPRESSED2 = 83,
};

enum feature {
	FEATURE_BUILD_ID = 2,
	FEATURE_HOSTNAME = 3,
	FEATURE_MACHINE = 6,
	FEATURE_CPU_DESCRIPTION = 8,
	FEATURE_CPU_ID = 9,
	FEATURE_EVENT_NAMES = 12,
	FEATURE_DIRECTORY = 24,
	FEATURE_COMPRESSED = 27,
	FEATURE_CLOCK = 29,
	FEATURES = 256,
};

#define MISC_BUILD_ID_SIZE (1U << 15)

/* The text up to the next NUL, which must be there. The reader stays. */
static inline const char *peek_text(struct reader *reader)
{
	if (reader->left && memchr(reader->next, 0, MIN(reader->left, MAX_PATH_BYTES + 1)))
		return (const char *)reader->next;
	reader_fail(reader, "a text has no end");
	return "";
}

struct record {
	struct perf_event_header header;
	struct reader body;
};

/* The reader adds where the damage is, and the remedy. */
#define damaged(error, what) fail_as(error, FAILURE_DAMAGED, "%s", what)

#define past_limit(error, limit, what)                                                  \
	fail_with(error,                                                                \
		  "has more than %u %s, which is the limit; record less at a time, as " \
		  "with perf record --switch-output",                                   \
		  limit, what)
