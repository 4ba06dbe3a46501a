/*
 * Calls that an exception or longjmp() leaves. They return less often than they are made, and
 * setjmp() more often, which is no bias and must not be corrected.
 */
#pragma once

#include "correction/network.h"

/* Sets `returns` of each call to the ratio that walks saw, as far as throws can explain it. */
void throws_allow_for(struct network *network, const GArray *blocks);
