#include "turns.h"

#include <err.h>
#include <sched.h>
#include <stdio.h>

void turns_stay_on_this_cpu(void)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(sched_getcpu(), &set);
	if (sched_setaffinity(0, sizeof(set), &set))
		err(EXIT_FAILURE, "cannot stay on one CPU");
}

/* In a new order each round, so that none always follows the same one. */
void turns_deal(const char *seed, void *players, size_t player_size, int count,
		bool (*give_turn)(void *player))
{
	g_autoptr(GRand) random = g_rand_new_with_seed(g_str_hash(seed));
	g_autoptr(GPtrArray) playing = g_ptr_array_new();

	for (int i = 0; i < count; i++)
		g_ptr_array_add(playing, (char *)players + i * player_size);
	while (playing->len) {
		g_autoptr(GPtrArray) waiting = g_ptr_array_copy(playing, NULL, NULL);

		while (waiting->len) {
			void *player = g_ptr_array_steal_index_fast(
				waiting, g_rand_int_range(random, 0, (int)waiting->len));

			if (!give_turn(player))
				g_ptr_array_remove(playing, player);
		}
	}
}

void turns_print_result(double cpu_seconds, const char *digest)
{
	printf("{\"seconds\":%.6f,\"digest\":\"%.16s\"}\n", cpu_seconds, digest);
}
