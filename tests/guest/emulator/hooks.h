/* SPDX-License-Identifier: GPL-2.0-or-later */
/* All that QEMU's own files know of the emulated PMU. hooks.patch adds the calls. */
#pragma once

enum branch_kind {
	BRANCH_CONDITIONAL,
	BRANCH_JUMP,
	BRANCH_INDIRECT_JUMP,
	BRANCH_CALL,
	BRANCH_INDIRECT_CALL,
	BRANCH_RETURN,
	BRANCH_FAR, /* a system call, an interrupt, or the return from either */
	BRANCH_NOT_TAKEN,
};

/* Whether the PMU has that register. */
bool pmu_read_msr(CPUX86State *env, uint32_t msr, uint64_t *value);
bool pmu_write_msr(CPUX86State *env, uint32_t msr, uint64_t value);

/* These two work on the CPU's registers, as the instructions do. */
void pmu_amend_cpuid(CPUX86State *env, uint32_t leaf, uint32_t subleaf);
void pmu_rdpmc(CPUX86State *env);

/* The CPU has just entered a handler. The arguments tell where it was before. */
void pmu_interrupted(CPUX86State *env, uint64_t from, uint64_t stack_pointer, int privilege_level);
