/* Faults of branch hardware. They matter on every host, since recordings come from anywhere. */
#pragma once

#include <string.h>

#include "arch/cpu.h"

/*
 * From Skylake to Comet Lake, a stack's newest entry is sometimes a copy of the one before. A real
 * loop looks the same, so only leaving out the newest entry of every stack is without bias.
 */
static inline bool cpu_doubles_newest_branch(const struct cpu *cpu)
{
	static const uint8_t models[] = { 0x4e, 0x55, 0x5e, 0x8e, 0x9e, 0xa5, 0xa6 };

	return !strcmp(cpu->vendor, "GenuineIntel") && cpu->family == 6 &&
	       cpu->model <= UINT8_MAX && memchr(models, (int)cpu->model, sizeof(models));
}
