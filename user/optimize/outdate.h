/*
 * Making a build compile again. No build tool knows that our flags have changed, so the files that
 * we saw the compilers write are made to look outdated.
 */
#pragma once

#include "toolchain/ledger.h"

/* Adds the outputs to the list in `directory`, by which a later `optimize` finds them too. */
bool outdate_note(const char *directory, const struct ledger *ledger, GError **error);

/* Before the first build, so that outdate_note() can fail if the build removes the directory. */
bool outdate_prepare(const char *directory, GError **error);

/* Objects of an earlier build that this one has linked. False if there are none. */
bool outdate_strays(const struct ledger *ledger);

/* Those on the list that nobody has changed since. */
void outdate_noted(const char *directory);
