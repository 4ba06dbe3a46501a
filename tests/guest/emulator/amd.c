// SPDX-License-Identifier: GPL-2.0-or-later
/* AMD's registers: six counters and, from Zen 4 on, global controls and LbrExtV2. */
#include "pmu.h"

#define COUNTERS 6
#define DEPTH 16

#define MSR_RECORD_FILTER 0xc000010e
#define MSR_RECORD_CONTROL 0xc000010f
#define MSR_GLOBAL_STATUS 0xc0000300
#define MSR_GLOBAL_CONTROL 0xc0000301
#define MSR_GLOBAL_STATUS_CLEAR 0xc0000302
#define MSR_COUNTERS 0xc0010200 /* pairs of a selector and a value */
#define MSR_RECORDS 0xc0010300	/* pairs of a source and a target, newest first */

#define CPUID_CORE_COUNTERS BIT(23)
#define CPUID_GLOBAL_CONTROLS BIT(0)
#define CPUID_RECORDS BIT(1)
#define CPUID_FREEZING BIT(2)

#define RECORD_ENABLE BIT_ULL(6)
#define FROM_MISPREDICTED BIT_ULL(63)
#define TO_VALID BIT_ULL(63)

static void amend_cpuid(const struct pmu *pmu, uint32_t leaf, uint32_t subleaf,
			target_ulong *registers)
{
	if (leaf == 0x80000001)
		registers[R_ECX] |= CPUID_CORE_COUNTERS;
	if (leaf == 0x80000022 && pmu->model->records) {
		registers[R_EAX] = CPUID_GLOBAL_CONTROLS | CPUID_RECORDS | CPUID_FREEZING;
		registers[R_EBX] = COUNTERS | DEPTH << 4;
	}
}

static uint64_t *find_register(struct pmu *pmu, uint32_t msr)
{
	if (msr - MSR_COUNTERS < 2 * COUNTERS) {
		struct counter *counter = &pmu->counters[(msr - MSR_COUNTERS) / 2];

		return msr % 2 ? &counter->value : &counter->select;
	}
	if (msr - MSR_RECORDS < 2 * DEPTH) {
		struct record *record = pmu_record_of_age(pmu, (msr - MSR_RECORDS) / 2);

		return msr % 2 ? &record->to : &record->from;
	}
	switch (msr) {
	case MSR_DEBUG_CONTROL:
		return &pmu->debug_control;
	case MSR_RECORD_FILTER:
		return &pmu->record_filter;
	case MSR_RECORD_CONTROL:
		return &pmu->record_control;
	case MSR_GLOBAL_STATUS:
		return &pmu->global_status;
	case MSR_GLOBAL_CONTROL:
		return &pmu->global_control;
	default:
		return NULL;
	}
}

static bool write_command(struct pmu *pmu, uint32_t msr, uint64_t value)
{
	if (msr != MSR_GLOBAL_STATUS_CLEAR)
		return false;
	pmu->global_status &= ~value;
	return true;
}

static enum event event_of(const struct pmu *pmu, uint64_t select)
{
	unsigned int number = extract64(select, 32, 4) << 8 | extract64(select, 0, 8);

	switch (number) {
	case 0x76: /* cycles */
	case 0xc0:
		return EVENT_INSTRUCTIONS;
	case 0xc2:
		return EVENT_BRANCHES;
	case 0xc3:
		return EVENT_MISPREDICTED;
	default:
		return number == pmu->core->taken_event ? EVENT_TAKEN : EVENT_UNKNOWN;
	}
}

static void decode(struct pmu *pmu)
{
	/* The models without records have no global control either. */
	if (!pmu->model->records)
		pmu->global_control = MAKE_64BIT_MASK(0, COUNTERS);
	for (unsigned int i = 0; i < COUNTERS; i++) {
		uint64_t select = pmu->counters[i].select;

		pmu_run_counter(pmu, i, event_of(pmu, select), select);
	}
	if (pmu->record_control & RECORD_ENABLE)
		pmu_record_unless_suppressed(pmu);
}

static struct record encode(const struct pmu *pmu, const struct branch *branch)
{
	return (struct record){
		.from = extract64(branch->from, 0, 63) |
			(branch->mispredicted ? FROM_MISPREDICTED : 0),
		.to = extract64(branch->to, 0, 61) | TO_VALID,
	};
}

const struct vendor vendor_amd = {
	.name = CPUID_VENDOR_AMD,
	.amend_cpuid = amend_cpuid,
	.find_register = find_register,
	.write_command = write_command,
	.decode = decode,
	.encode = encode,
};
