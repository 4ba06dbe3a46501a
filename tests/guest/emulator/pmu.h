/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A performance monitoring unit for QEMU's x86 emulation, with as much as Linux's drivers need to
 * count branches and record them. pmu.c counts and interrupts, while amd.c and intel.c give that
 * their vendor's registers. The layouts are those that arch/x86/events in Linux reads and writes.
 */
#pragma once

#include "qemu/osdep.h"

#include "cpu.h"
#include "hooks.h"

#define PMU_MAX_CPUS 8
#define GENERAL_COUNTERS 8
#define FIXED_COUNTERS 4
#define COUNTER_BITS 48
#define COUNTER_MASK MAKE_64BIT_MASK(0, COUNTER_BITS)
#define MAX_RECORDS 32

/* What both vendors have in common. */
#define SELECT_USER BIT_ULL(16)
#define SELECT_KERNEL BIT_ULL(17)
#define SELECT_INTERRUPT BIT_ULL(20)
#define SELECT_ENABLE BIT_ULL(22)
#define MSR_DEBUG_CONTROL 0x1d9
#define DEBUG_FREEZE_RECORDS BIT_ULL(11)
#define STATUS_RECORDS_FROZEN BIT_ULL(58)

enum ring {
	RING_KERNEL,
	RING_USER,
	RINGS
};

enum event {
	EVENT_UNKNOWN,	    /* counts nothing */
	EVENT_INSTRUCTIONS, /* of the blocks that end in a branch; stands for cycles too */
	EVENT_BRANCHES,
	EVENT_MISPREDICTED,
	EVENT_TAKEN,
	EVENT_NEAR_TAKEN,
	EVENTS,
};

struct branch {
	uint64_t from, to;
	enum branch_kind kind;
	enum ring from_ring, to_ring;
	bool mispredicted;
};

/* One branch, as the vendor's registers show it. */
struct record {
	uint64_t from, to, info;
};

struct counter {
	uint64_t value, select;
	enum event event;
	bool interrupts;
};

struct pmu {
	const struct model *model;
	const struct core *core;

	/* Registers. The fixed counters follow the general ones. */
	struct counter counters[GENERAL_COUNTERS + FIXED_COUNTERS];
	uint64_t global_control, global_status, fixed_control;
	uint64_t debug_control, record_control, record_filter;
	struct record records[MAX_RECORDS];
	uint64_t newest_record;

	/* What the registers mean. The vendor's `decode` works it out after each write. */
	unsigned int running_counters[RINGS]; /* a bit for each counter */
	unsigned int recorded_kinds[RINGS];   /* a bit for each kind, by the ring of its target */

	unsigned int branches_until_interrupt;
	uint64_t predicted_targets[1024];
};

struct vendor {
	const char *name;
	bool masks_interrupt; /* the APIC's entry is masked at each interrupt */
	void (*amend_cpuid)(const struct pmu *pmu, uint32_t leaf, uint32_t subleaf,
			    target_ulong *registers);
	/* Returns the register that keeps what is written to it, or NULL. */
	uint64_t *(*find_register)(struct pmu *pmu, uint32_t msr);
	/* Performs a write that does something else than that. Returns whether this is one. */
	bool (*write_command)(struct pmu *pmu, uint32_t msr, uint64_t value);
	void (*decode)(struct pmu *pmu);
	struct record (*encode)(const struct pmu *pmu, const struct branch *branch);
};

extern const struct vendor vendor_amd, vendor_intel;

struct core {
	uint16_t taken_event;
	uint32_t hybrid_type; /* Intel's CPUID leaf 0x1a */
};

enum records {
	RECORDS_NONE,
	RECORDS_AMD_V2,
	RECORDS_SKYLAKE,
	RECORDS_ARCHITECTURAL
};

struct model {
	const char *name;
	const struct vendor *vendor;
	int family, number;
	enum records records;
	struct core cores[2]; /* a hybrid has both, and its CPUs alternate between them */
};

static inline bool model_is_hybrid(const struct model *model)
{
	return model->cores[1].taken_event;
}

static inline struct record *pmu_record_of_age(struct pmu *pmu, unsigned int age)
{
	return &pmu->records[(pmu->newest_record - age) % MAX_RECORDS];
}

/* For `decode`: starts a counter. `select` says in which rings, and whether it interrupts. */
void pmu_run_counter(struct pmu *pmu, unsigned int index, enum event event, uint64_t select);

/* For `decode`: applies the filter that Skylake and Zen share, whose bits suppress branches. */
void pmu_record_unless_suppressed(struct pmu *pmu);

/* Faults of real machines, as bits. tests/guest/emulator/control describes them. */
enum fault {
	FAULT_TAKEN_EVENT_STANDS = 1,
	FAULT_COUNTERS_STAND = 2,
	FAULT_RECORDS_BLANK = 4,
	FAULT_NEWEST_DOUBLED = 8,
};

void pmu_create(CPUState *cpu, const struct model *model);
void pmu_set_faults(unsigned int faults);
