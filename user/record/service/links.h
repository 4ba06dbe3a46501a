/* Which build of a program its link in the output directory leads to. */
#pragma once

#include "record/service/build_table.h"

/* Points the link at the account's profile, if that is now the one to use. `last` ends the run. */
void links_update(const struct ledger *ledger, struct account *account, bool last);
