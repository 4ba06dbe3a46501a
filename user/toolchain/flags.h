/* Which of a recipe's flags a command gets. */
#pragma once

#include "toolchain/invocation.h"
#include "toolchain/supply.h"

/* Appends copies of those that go after the command's own. `profile` is NULL to build for
 * recording. */
void flags_add(GPtrArray *flags, const struct invocation *invocation,
	       const struct served_profile *profile);

/* The one that goes before the command's own, so that those can override it; or NULL. */
const char *flags_build_id(const struct invocation *invocation);

/* The one that turns on link-time optimization; NULL if the command is to do without. */
const char *flags_lto(const struct invocation *invocation);

/* Why the command must do without a profile, in whole sentences; or NULL. */
const char *flags_objection(const struct invocation *invocation,
			    const struct served_profile *profile);
