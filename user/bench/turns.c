#include "bench/turns.h"

#include <errno.h>

bool turns_stay_on_this_cpu(cpu_set_t *before, GError **error)
{
	int cpu = sched_getcpu();
	cpu_set_t only;

	CPU_ZERO(&only);
	if (cpu >= 0)
		CPU_SET(cpu, &only);
	if (sched_getaffinity(0, sizeof(*before), before) ||
	    sched_setaffinity(0, sizeof(only), &only))
		return fail_with(error, "cannot stay on one CPU: %s", g_strerror(errno));
	return true;
}

void turns_leave_this_cpu(const cpu_set_t *before)
{
	sched_setaffinity(0, sizeof(*before), before);
}

void turns_shuffle(GRand *random, unsigned int *order, unsigned int count)
{
	for (unsigned int i = 0; i < count; i++) {
		unsigned int place = g_rand_int_range(random, 0, (int)i + 1);

		order[i] = i;
		order[i] = order[place];
		order[place] = i;
	}
}

/* In a new order each time round, so that none always follows the same one. */
void turns_deal(GRand *random, unsigned int count,
		bool (*give_turn)(void *context, unsigned int player), void *context)
{
	g_autofree unsigned int *order = g_new(unsigned int, count);
	g_autofree bool *is_done = g_new0(bool, count);

	for (unsigned int playing = count; playing;) {
		turns_shuffle(random, order, count);
		for (unsigned int i = 0; i < count; i++) {
			if (is_done[order[i]] || give_turn(context, order[i]))
				continue;
			is_done[order[i]] = true;
			playing--;
		}
	}
}
