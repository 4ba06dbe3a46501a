/*
 * Built twice, with different build ids and the same layout. Each copy runs only one of the two
 * functions, so a count in the other shows that it was given its twin's.
 */
#include "work.h"

void plugin_run(long which, long cpu_ms);

__attribute__((noinline)) static void first_only(long cpu_ms)
{
	work(cpu_ms);
}

__attribute__((noinline)) static void second_only(long cpu_ms)
{
	work(cpu_ms + 1);
}

void plugin_run(long which, long cpu_ms)
{
	if (which)
		second_only(cpu_ms);
	else
		first_only(cpu_ms);
}
