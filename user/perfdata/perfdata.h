/* perf.data as an input. docs/guides/perf.md describes what is read, and what is refused. */
#pragma once

#include "base/listener.h"
#include "counts/counts.h"

#define PERFDATA_MAGIC_BYTES 8
/* The file with the header, in a directory that perf record --threads wrote. */
#define PERFDATA_DIRECTORY_MEMBER "data"

bool perfdata_recognizes(const uint8_t magic[PERFDATA_MAGIC_BYTES]);

/* Reads on after the magic, and adds a struct counts for each binary. Failures lack the name. */
bool perfdata_import(int fd, const char *name, const uint8_t magic[PERFDATA_MAGIC_BYTES],
		     const struct listener *listener, GPtrArray *imported, GError **error);
