/* What recording must know of the processor. Each architecture has its own implementation. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct cpu {
	char vendor[13];
	unsigned int family;
	unsigned int model;
	char name[49];
	bool is_hybrid; /* it says that it has several kinds of core */
	bool is_virtual;
};

void cpu_identify(struct cpu *cpu);

/*
 * The event that counts taken branches on the PMU of that name, as perf spells it: a raw number, or
 * a name that the PMU may list. NULL if we know none. The caller frees it.
 */
char *cpu_taken_branch_event(const struct cpu *cpu, const char *pmu);

/* Glob patterns for the names of core PMUs in /sys/bus/event_source/devices. NULL ends them. */
extern const char *const cpu_pmu_names[];

/* What the vendors call the taken-branch event. NULL ends them. */
extern const char *const cpu_taken_branch_names[];
