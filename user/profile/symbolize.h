/* From one binary's counts to a source-level profile. docs/architecture.md gives the rules. */
#pragma once

#include "base/listener.h"
#include "counts/weigh.h"
#include "dwarf/index.h"
#include "profile/profile.h"

struct flow;
struct program;
struct roster;
struct stacks;
struct symbolizer;

/* Fails with FAILURE_NO_DEBUG_INFO without that. `binary` and `listener` outlive the result. */
bool symbolizer_create(const struct binary *binary, const struct weighted_edges *weighed,
		       unsigned int threads, const struct listener *listener,
		       struct symbolizer **symbolizer, GError **error);
void symbolizer_destroy(struct symbolizer *symbolizer);
DEFINE_AUTO_PTR(symbolizer)

/* The binary as the symbolizer has opened it, with the code that ran decoded and indexed. */
const struct program *symbolizer_program(const struct symbolizer *symbolizer);

/* Says what symbolizer_profile() would say of the debug info, without making a profile. */
bool symbolizer_check(const struct symbolizer *symbolizer, GError **error);

/* With more, a profile is too poor to use, or to replace an earlier one. */
#define MAX_SHARE_WITHOUT_SPLIT_UNITS 0.01

/* The share of the counts, from 0 to 1, that no profile can hold because .dwo files are missing. */
double symbolizer_share_without_split_units(const struct symbolizer *symbolizer);

/* The counts at the binary's addresses; estimated, if they are instruction pointers. */
const struct flow *symbolizer_flow(const struct symbolizer *symbolizer);

/* The compiler that built most of the code that ran. */
struct compiler symbolizer_compiler(const struct symbolizer *symbolizer);

/*
 * The profile, unscaled, with names and locations as the compiler `reader` looks them up. Warns of
 * debug info that makes it poor. Fails if it would be empty.
 */
bool symbolizer_profile(struct symbolizer *symbolizer, struct compiler reader,
			struct profile **profile, GError **error);

/* Whether most of LLVM's code that ran has pseudo-probes. If they are damaged, it is taken to. */
bool symbolizer_has_probes(const struct symbolizer *symbolizer);

/* As symbolizer_profile(), but of pseudo-probes. Fails with FAILURE_NO_PROBES if none ran. */
bool symbolizer_probe_profile(struct symbolizer *symbolizer, struct compiler reader,
			      struct profile **profile, GError **error);

/* Which functions the latest of those calls gave a profile, even if it failed; or NULL. */
const struct roster *symbolizer_roster(const struct symbolizer *symbolizer);

/* As symbolizer_profile(), but as call stacks, for pprof. */
bool symbolizer_stacks(const struct symbolizer *symbolizer, struct stacks **stacks, GError **error);

/* After symbolizer_profile(): adds the functions, whether they ran or not, to the symbol list. */
void symbolizer_list_symbols(struct symbolizer *symbolizer, struct profile *profile);
