/* perf.data as an input. docs/guides/perf.md describes what is read, and what is refused. */
#pragma once

#include "base/listener.h"
#include "counts/counts.h"

#define PERFDATA_MAGIC_BYTES 8
/* The file with the header, in a directory that perf record --threads wrote. */
#define PERFDATA_DIRECTORY_MEMBER "data"

bool perfdata_recognizes(const uint8_t magic[PERFDATA_MAGIC_BYTES]);

/*
 * Reads on after the magic, and adds a struct counts for each binary. Failures lack the name.
 * `former_run_id` is the one under which release 0.1.0 stored this recording.
 */
bool perfdata_import(int fd, const char *name, const uint8_t magic[PERFDATA_MAGIC_BYTES],
		     const struct listener *listener, GPtrArray *imported,
		     uint8_t former_run_id[RUN_ID_BYTES], GError **error);
