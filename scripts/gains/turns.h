/*
 * A machine's speed drifts by more than the differences between builds. So the builds share one
 * CPU, in turns that are short against the drift, but long against the refilling of the caches.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Processes that start later inherit it. */
void turns_stay_on_this_cpu(void);

/* Calls `give_turn` for each of an array's `count` players, until it has returned false for each.
 */
void turns_deal(const char *seed, void *players, size_t player_size, int count,
		bool (*give_turn)(void *player));

/* One player's line of JSON. `digest` is of what it produced. */
void turns_print_result(double cpu_seconds, const char *digest);
