/*
 * A machine's speed drifts by more than the differences between builds. So the builds share one
 * CPU, in turns that are short against the drift, but long against the refilling of the caches.
 */
#pragma once

#include <sched.h>

#include "base/clock.h"
#include "base/error.h"

#define TURN_NS (10 * NS_PER_MS)

/* Processes that start later inherit it. `before` is for turns_leave_this_cpu(). */
bool turns_stay_on_this_cpu(cpu_set_t *before, GError **error);
void turns_leave_this_cpu(const cpu_set_t *before);

/* Puts the numbers below `count` into `order`, at random. */
void turns_shuffle(GRand *random, unsigned int *order, unsigned int count);

/* Calls `give_turn` for each of `count` players, until it has returned false for each. */
void turns_deal(GRand *random, unsigned int count,
		bool (*give_turn)(void *context, unsigned int player), void *context);
