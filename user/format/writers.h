/* The writers, one to a file. Each appends a whole profile to `out`; equal input gives equal bytes.
 */
#pragma once

#include "profile/flow.h"
#include "profile/profile.h"

void write_llvm_binary(const struct profile *profile, GString *out);
void write_llvm_text(const struct profile *profile, GString *out);

/* `gcc_version` is the major version of the GCC that will read the file. */
void write_gcc(const struct profile *profile, unsigned int gcc_version, GString *out);

void write_counts(const struct flow *flow, GString *out);
