/* The processor's core PMUs, and the event to sample on each. */
#pragma once

#include "arch/cpu.h"
#include "base/error.h"
#include "record/sample/visit.h"

#define PMU_DIRECTORY "/sys/bus/event_source/devices"
#define MAX_PMUS 4 /* a hybrid processor has one for each kind of core */

#define ALL_BRANCHES "branches"

struct pmu {
	const char *name;
	uint32_t type;
	uint32_t depth; /* of its branch stack; 0 if it keeps none */
	bool serves_all_cpus;
	cpu_set_t cpus; /* otherwise. Empty if its kind of core is missing, or all are offline. */
	/* For struct perf_event_attr, once an event has been chosen. */
	uint32_t event_type;
	uint64_t event_config;
};

struct pmus {
	const char *directory;
	struct pmu pmus[MAX_PMUS];
	size_t count;
};

/* `directory` is PMU_DIRECTORY, except in tests. */
void pmus_find(struct pmus *pmus, const char *directory);

/* Moves the calling thread to the PMU's CPUs. False if we can run on none of them. */
bool pmu_visit(const struct pmu *pmu, struct visit *visit);

/* Of the deepest branch stack that any of them keeps, or 0. */
uint32_t pmus_depth(const struct pmus *pmus);

/*
 * Gives each PMU its event: from `specs`, which are texts in perf's spelling, or else the best that
 * we know. `*name` says what is counted, and the caller frees it. A PMU without CPUs is dropped if
 * it cannot be given the event, and otherwise kept for those that may come online.
 */
bool pmus_choose_event(struct pmus *pmus, const struct cpu *cpu, const GPtrArray *specs,
		       char **name, GError **error);
