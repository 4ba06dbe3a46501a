/*
 * Giving GCC's units their .gcda files. The driver is given the AutoFDO profile, by which a
 * compiler's cache tells profiles apart. Each cc1 that it starts is held, while a worker gets the
 * unit's graphs and writes its file. It then gets that in place of the profile.
 */
#pragma once

#include "process/tracer.h"
#include "toolchain/ledger.h"

struct synthesis *synthesis_create(struct ledger *ledger, const struct listener *listener);

/* Waits for any worker that is left, and ends the compiler that was held for it. */
void synthesis_destroy(struct synthesis *synthesis);
DEFINE_AUTO_PTR(synthesis)

/* For each process below a driver that was given `profile`, which outlives the synthesis. */
enum tracing synthesis_meet(struct synthesis *synthesis, struct newborn *newborn,
			    const struct invocation *invocation,
			    const struct served_profile *profile);

/* For every process that the tracer sees end. */
void synthesis_see_end(struct synthesis *synthesis, pid_t pid, bool succeeded);
