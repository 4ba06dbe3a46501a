/* Which build of a program its link in the output directory leads to. */
#pragma once

#include "record/service/build_table.h"

/* Points the link at the build's profile, if that is now the one to use. `last` ends the run. */
void links_update(const struct build_table *builds, struct recorded_build *build, bool last);
