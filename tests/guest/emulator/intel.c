// SPDX-License-Identifier: GPL-2.0-or-later
/* Intel's registers: general and fixed counters, with Skylake's LBR or the architectural one. */
#include "pmu.h"

#define MSR_SELECTORS 0x186
#define MSR_COUNTERS 0xc1
#define MSR_WIDE_COUNTERS 0x4c1
#define MSR_FIXED_COUNTERS 0x309
#define MSR_CAPABILITIES 0x345
#define MSR_FIXED_CONTROL 0x38d
#define MSR_GLOBAL_STATUS 0x38e
#define MSR_GLOBAL_CONTROL 0x38f
#define MSR_GLOBAL_STATUS_CLEAR 0x390

/* Skylake's records are a ring. */
#define MSR_SKYLAKE_FILTER 0x1c8
#define MSR_SKYLAKE_NEWEST 0x1c9
#define MSR_SKYLAKE_FROM 0x680
#define MSR_SKYLAKE_TO 0x6c0
#define MSR_SKYLAKE_INFO 0xdc0
#define DEBUG_RECORD BIT_ULL(0)

/* The architectural records are newest first. */
#define MSR_ARCHITECTURAL_CONTROL 0x14ce
#define MSR_ARCHITECTURAL_DEPTH 0x14cf
#define MSR_ARCHITECTURAL_FROM 0x1500
#define MSR_ARCHITECTURAL_TO 0x1600
#define MSR_ARCHITECTURAL_INFO 0x1200
#define RECORD_ENABLE BIT_ULL(0)
#define RECORD_FIRST_RING_BIT 1
#define RECORD_FIRST_KIND_BIT 16 /* they are in the order of enum branch_kind */

#define CAPABLE_SKYLAKE_RECORDS 0x05
#define CAPABLE_ARCHITECTURAL_RECORDS 0x3f
#define CAPABLE_WIDE_WRITES BIT_ULL(13)
#define CPUID_HYBRID BIT(15)
#define CPUID_ARCHITECTURAL_EVENTS 7
#define INFO_MISPREDICTED BIT_ULL(63)
#define INFO_TYPE_SHIFT 56

static bool is_architectural(const struct pmu *pmu)
{
	return pmu->model->records == RECORDS_ARCHITECTURAL;
}

/* A hybrid announces what its small cores have. Linux knows that the others have more. */
static void describe_counters(const struct pmu *pmu, target_ulong *registers)
{
	bool skylake = !is_architectural(pmu), hybrid = model_is_hybrid(pmu->model);
	unsigned int version = skylake ? 4 : 5;
	unsigned int general = skylake ? 4 : hybrid ? 6 : GENERAL_COUNTERS;
	unsigned int fixed = skylake || hybrid ? 3 : FIXED_COUNTERS;

	registers[R_EAX] =
		version | general << 8 | COUNTER_BITS << 16 | CPUID_ARCHITECTURAL_EVENTS << 24;
	registers[R_EBX] = 0;
	registers[R_ECX] = skylake ? 0 : MAKE_64BIT_MASK(0, fixed);
	registers[R_EDX] = fixed | COUNTER_BITS << 5;
}

static void amend_cpuid(const struct pmu *pmu, uint32_t leaf, uint32_t subleaf,
			target_ulong *registers)
{
	if (leaf == 1)
		registers[R_ECX] |= CPUID_EXT_PDCM;
	if (leaf == 7 && subleaf == 0 && is_architectural(pmu))
		registers[R_EDX] |= CPUID_7_0_EDX_ARCH_LBR;
	if (leaf == 7 && subleaf == 0 && model_is_hybrid(pmu->model))
		registers[R_EDX] |= CPUID_HYBRID;
	if (leaf == 0xa)
		describe_counters(pmu, registers);
	if (leaf == 0x1a)
		registers[R_EAX] = pmu->core->hybrid_type;
	if (leaf == 0x1c && is_architectural(pmu)) {
		registers[R_EAX] = BIT(MAX_RECORDS / 8 - 1);
		registers[R_EBX] = BIT(0) | BIT(1); /* filters by ring and by kind */
		registers[R_ECX] = BIT(0) | BIT(2); /* tells mispredictions and kinds */
	}
}

static uint64_t *find_skylake_register(struct pmu *pmu, uint32_t msr)
{
	if (msr - MSR_SKYLAKE_FROM < MAX_RECORDS)
		return &pmu->records[msr - MSR_SKYLAKE_FROM].from;
	if (msr - MSR_SKYLAKE_TO < MAX_RECORDS)
		return &pmu->records[msr - MSR_SKYLAKE_TO].to;
	if (msr - MSR_SKYLAKE_INFO < MAX_RECORDS)
		return &pmu->records[msr - MSR_SKYLAKE_INFO].info;
	if (msr == MSR_SKYLAKE_FILTER)
		return &pmu->record_filter;
	return msr == MSR_SKYLAKE_NEWEST ? &pmu->newest_record : NULL;
}

static uint64_t *find_architectural_register(struct pmu *pmu, uint32_t msr)
{
	if (msr - MSR_ARCHITECTURAL_FROM < MAX_RECORDS)
		return &pmu_record_of_age(pmu, msr - MSR_ARCHITECTURAL_FROM)->from;
	if (msr - MSR_ARCHITECTURAL_TO < MAX_RECORDS)
		return &pmu_record_of_age(pmu, msr - MSR_ARCHITECTURAL_TO)->to;
	if (msr - MSR_ARCHITECTURAL_INFO < MAX_RECORDS)
		return &pmu_record_of_age(pmu, msr - MSR_ARCHITECTURAL_INFO)->info;
	return msr == MSR_ARCHITECTURAL_CONTROL ? &pmu->record_control : NULL;
}

static uint64_t *find_register(struct pmu *pmu, uint32_t msr)
{
	static uint64_t capabilities[] = {
		[RECORDS_SKYLAKE] = CAPABLE_WIDE_WRITES | CAPABLE_SKYLAKE_RECORDS,
		[RECORDS_ARCHITECTURAL] = CAPABLE_WIDE_WRITES | CAPABLE_ARCHITECTURAL_RECORDS,
	};

	if (msr - MSR_SELECTORS < GENERAL_COUNTERS)
		return &pmu->counters[msr - MSR_SELECTORS].select;
	if (msr - MSR_COUNTERS < GENERAL_COUNTERS)
		return &pmu->counters[msr - MSR_COUNTERS].value;
	if (msr - MSR_WIDE_COUNTERS < GENERAL_COUNTERS)
		return &pmu->counters[msr - MSR_WIDE_COUNTERS].value;
	if (msr - MSR_FIXED_COUNTERS < FIXED_COUNTERS)
		return &pmu->counters[GENERAL_COUNTERS + msr - MSR_FIXED_COUNTERS].value;
	switch (msr) {
	case MSR_CAPABILITIES:
		return &capabilities[pmu->model->records];
	case MSR_DEBUG_CONTROL:
		return &pmu->debug_control;
	case MSR_FIXED_CONTROL:
		return &pmu->fixed_control;
	case MSR_GLOBAL_STATUS:
		return &pmu->global_status;
	case MSR_GLOBAL_CONTROL:
		return &pmu->global_control;
	default:
		return is_architectural(pmu) ? find_architectural_register(pmu, msr)
					     : find_skylake_register(pmu, msr);
	}
}

static bool write_command(struct pmu *pmu, uint32_t msr, uint64_t value)
{
	if (msr == MSR_GLOBAL_STATUS_CLEAR)
		pmu->global_status &= ~value;
	else if (msr == MSR_ARCHITECTURAL_DEPTH && is_architectural(pmu))
		memset(pmu->records, 0, sizeof(pmu->records));
	else
		return false;
	return true;
}

static enum event event_of(const struct pmu *pmu, uint16_t number)
{
	switch (number) {
	case 0x3c: /* cycles */
	case 0xc0:
		return EVENT_INSTRUCTIONS;
	case 0xc4:
		return EVENT_BRANCHES;
	case 0xc5:
		return EVENT_MISPREDICTED;
	default:
		return number == pmu->core->taken_event ? EVENT_NEAR_TAKEN : EVENT_UNKNOWN;
	}
}

/* The selector that means the same as a fixed counter's four bits of control. */
static uint64_t fixed_selector(unsigned int control)
{
	return SELECT_ENABLE | (control & BIT(0) ? SELECT_KERNEL : 0) |
	       (control & BIT(1) ? SELECT_USER : 0) | (control & BIT(3) ? SELECT_INTERRUPT : 0);
}

static void decode(struct pmu *pmu)
{
	for (unsigned int i = 0; i < GENERAL_COUNTERS; i++) {
		uint64_t select = pmu->counters[i].select;

		pmu_run_counter(pmu, i, event_of(pmu, select), select);
	}
	for (unsigned int i = 0; i < FIXED_COUNTERS; i++)
		pmu_run_counter(pmu, GENERAL_COUNTERS + i, EVENT_INSTRUCTIONS,
				fixed_selector(extract64(pmu->fixed_control, 4 * i, 4)));

	if (!is_architectural(pmu) && pmu->debug_control & DEBUG_RECORD)
		pmu_record_unless_suppressed(pmu);
	for (enum ring ring = 0; ring < RINGS && pmu->record_control & RECORD_ENABLE; ring++) {
		if (pmu->record_control & BIT(RECORD_FIRST_RING_BIT + ring))
			pmu->recorded_kinds[ring] = extract64(
				pmu->record_control, RECORD_FIRST_KIND_BIT, BRANCH_FAR + 1);
	}
}

static struct record encode(const struct pmu *pmu, const struct branch *branch)
{
	static const uint64_t types[] = {
		[BRANCH_CONDITIONAL] = 0,   [BRANCH_INDIRECT_JUMP] = 1, [BRANCH_JUMP] = 2,
		[BRANCH_INDIRECT_CALL] = 3, [BRANCH_CALL] = 4,		[BRANCH_RETURN] = 5,
		[BRANCH_FAR] = 8,
	};
	struct record record = { branch->from, branch->to,
				 branch->mispredicted ? INFO_MISPREDICTED : 0 };

	if (is_architectural(pmu)) {
		record.info |= types[branch->kind] << INFO_TYPE_SHIFT;
		/* These records hide a source in a ring that is filtered out. */
		if (!pmu->recorded_kinds[branch->from_ring])
			record.from = UINT64_MAX;
	}
	return record;
}

const struct vendor vendor_intel = {
	.name = CPUID_VENDOR_INTEL,
	.masks_interrupt = true,
	.amend_cpuid = amend_cpuid,
	.find_register = find_register,
	.write_command = write_command,
	.decode = decode,
	.encode = encode,
};
