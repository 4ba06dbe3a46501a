/* perf.data as an input. docs/guides/perf.md describes what is read, and what is refused. */
#pragma once

#include "input/search.h"

extern const struct importer perfdata_importer;
