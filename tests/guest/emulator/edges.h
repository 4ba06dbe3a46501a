/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The exact trace, which depends on none of the PMU's registers. It counts edges: a taken branch
 * together with the straight run that leads from its target to the next taken branch.
 */
#pragma once

#include "pmu.h"

/* A bit for each enum ring. Call the functions for branches only while it is not 0. */
extern unsigned int edges_traced_rings;

void edges_start(unsigned int rings);

/*
 * Ends the trace, and writes a line "FROM TO END COUNT" for each edge, with addresses in hex. END
 * is the source of the next branch. FROM and TO are 0 where the run's start was not seen.
 */
void edges_stop(const char *path);

void edges_add(CPUState *cpu, uint64_t from, uint64_t to);

/* A run goes on after an interrupt or a system call, on whichever CPU its thread resumes. */
void edges_suspend(CPUState *cpu, uint64_t address, uint64_t stack_pointer);
void edges_resume(CPUState *cpu, uint64_t address, uint64_t stack_pointer);
