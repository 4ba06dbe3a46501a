/* Cutting a function's machine code into anchors and stretches. */
#pragma once

#include "gcda/decoding.h"

/* NULL if the debug info describes none of its code. */
struct routine *cut_routine(const struct quarry *quarry, const struct function *function);
