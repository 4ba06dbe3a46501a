/* The writers, one to a file. Each appends a whole profile to `out`; equal input gives equal bytes.
 */
#pragma once

#include "profile/flow.h"
#include "profile/profile.h"
#include "profile/stacks.h"

void write_llvm_binary(const struct profile *profile, GString *out);
void write_llvm_text(const struct profile *profile, GString *out);

/* `gcc_version` is the major version of the GCC that will read the file. */
void write_gcc(const struct profile *profile, unsigned int gcc_version, GString *out);

/* The version of the file that this release reads: 1, 2 or 3. */
unsigned int gcc_file_version(unsigned int gcc_version);

/* Sorts `binaries`, which holds at least one struct stacks. Returns the number of functions. */
size_t write_pprof(GPtrArray *binaries, GString *out);

void write_counts(const struct flow *flow, GString *out);

/* `segments` and `code` are those of the binary that the edges are in. */
void write_bolt(const struct weighted_edges *weighed, const GArray *segments, struct code *code,
		GString *out);
