/* A call on AArch64 reaches 128 MB. Beyond that, the linker sends it through a veneer. */
#pragma once

#include "profile/flow.h"

/* Makes each branch into a veneer lead to where that was seen to jump, and drops those jumps. */
void veneers_bypass(struct flow *flow, const struct symbols *symbols);
