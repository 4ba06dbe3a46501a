// SPDX-License-Identifier: GPL-2.0-or-later
/* Counts and records the branches that translated code reports, and raises the interrupt. */
#include "pmu.h"

#include "edges.h"
#include "exec/helper-proto.h"
#include "hw/i386/apic_internal.h"
#include "qemu/main-loop.h"

/*
 * An interrupt arrives this many branches after its overflow. It is late on real processors too,
 * which is why their records freeze, and why a sample of user code can find the CPU in the kernel.
 */
#define SKID_BRANCHES 4

#define FIRST_FIXED_STATUS_BIT 32
#define RDPMC_FIXED BIT(30)

static struct pmu pmus[PMU_MAX_CPUS];
static unsigned int faults;

static struct pmu *pmu_of(CPUX86State *env)
{
	return &pmus[env_cpu(env)->cpu_index];
}

static enum ring ring_of(int privilege_level)
{
	return privilege_level ? RING_USER : RING_KERNEL;
}

static enum ring current_ring(const CPUX86State *env)
{
	return ring_of(env->hflags & HF_CPL_MASK);
}

void pmu_create(CPUState *cpu, const struct model *model)
{
	pmus[cpu->cpu_index] = (struct pmu){
		.model = model,
		.core = &model->cores[model_is_hybrid(model) ? cpu->cpu_index % 2 : 0],
	};
}

void pmu_set_faults(unsigned int chosen)
{
	qatomic_set(&faults, chosen);
}

void pmu_amend_cpuid(CPUX86State *env, uint32_t leaf, uint32_t subleaf)
{
	struct pmu *pmu = pmu_of(env);

	pmu->model->vendor->amend_cpuid(pmu, leaf, subleaf, env->regs);
}

bool pmu_read_msr(CPUX86State *env, uint32_t msr, uint64_t *value)
{
	struct pmu *pmu = pmu_of(env);
	uint64_t *found = pmu->model->vendor->find_register(pmu, msr);

	if (found)
		*value = *found;
	return found;
}

bool pmu_write_msr(CPUX86State *env, uint32_t msr, uint64_t value)
{
	struct pmu *pmu = pmu_of(env);
	const struct vendor *vendor = pmu->model->vendor;

	if (!vendor->write_command(pmu, msr, value)) {
		uint64_t *found = vendor->find_register(pmu, msr);

		if (!found)
			return false;
		*found = value;
	}
	memset(pmu->running_counters, 0, sizeof(pmu->running_counters));
	memset(pmu->recorded_kinds, 0, sizeof(pmu->recorded_kinds));
	vendor->decode(pmu);
	return true;
}

void pmu_rdpmc(CPUX86State *env)
{
	uint32_t number = env->regs[R_ECX];
	unsigned int index = number & RDPMC_FIXED ? GENERAL_COUNTERS + number % FIXED_COUNTERS
						  : number % GENERAL_COUNTERS;
	uint64_t value = pmu_of(env)->counters[index].value & COUNTER_MASK;

	env->regs[R_EAX] = (uint32_t)value;
	env->regs[R_EDX] = value >> 32;
}

static uint64_t global_bit(unsigned int counter)
{
	return BIT_ULL(counter < GENERAL_COUNTERS
			       ? counter
			       : FIRST_FIXED_STATUS_BIT + counter - GENERAL_COUNTERS);
}

void pmu_run_counter(struct pmu *pmu, unsigned int index, enum event event, uint64_t select)
{
	if (!(select & SELECT_ENABLE) || !(pmu->global_control & global_bit(index)))
		return;
	pmu->counters[index].event = event;
	pmu->counters[index].interrupts = select & SELECT_INTERRUPT;
	if (select & SELECT_KERNEL)
		pmu->running_counters[RING_KERNEL] |= BIT(index);
	if (select & SELECT_USER)
		pmu->running_counters[RING_USER] |= BIT(index);
}

void pmu_record_unless_suppressed(struct pmu *pmu)
{
	static const int suppressing_bit[] = {
		[BRANCH_CONDITIONAL] = 2, [BRANCH_CALL] = 3,	      [BRANCH_INDIRECT_CALL] = 4,
		[BRANCH_RETURN] = 5,	  [BRANCH_INDIRECT_JUMP] = 6, [BRANCH_JUMP] = 7,
		[BRANCH_FAR] = 8,
	};

	for (enum ring ring = 0; ring < RINGS; ring++) {
		for (enum branch_kind kind = 0; kind <= BRANCH_FAR; kind++) {
			if (!(pmu->record_filter & (BIT(ring) | BIT(suppressing_bit[kind]))))
				pmu->recorded_kinds[ring] |= BIT(kind);
		}
	}
}

static void push_record(struct pmu *pmu, struct record record)
{
	pmu->newest_record = (pmu->newest_record + 1) % MAX_RECORDS;
	pmu->records[pmu->newest_record] = record;
}

static bool is_recording(const struct pmu *pmu)
{
	return !(pmu->global_status & STATUS_RECORDS_FROZEN);
}

static void overflow(struct pmu *pmu, unsigned int counter)
{
	pmu->global_status |= global_bit(counter);
	if (!pmu->counters[counter].interrupts)
		return;
	if (faults & FAULT_RECORDS_BLANK)
		memset(pmu->records, 0, sizeof(pmu->records));
	if (faults & FAULT_NEWEST_DOUBLED && is_recording(pmu))
		push_record(pmu, *pmu_record_of_age(pmu, 0));
	if (pmu->debug_control & DEBUG_FREEZE_RECORDS)
		pmu->global_status |= STATUS_RECORDS_FROZEN;
	if (!pmu->branches_until_interrupt)
		pmu->branches_until_interrupt = SKID_BRANCHES;
}

static void count(struct pmu *pmu, const struct branch *branch, unsigned int instructions)
{
	bool taken = branch->kind != BRANCH_NOT_TAKEN && !(faults & FAULT_TAKEN_EVENT_STANDS);
	const unsigned int amounts[EVENTS] = {
		[EVENT_INSTRUCTIONS] = instructions,
		[EVENT_BRANCHES] = 1,
		[EVENT_MISPREDICTED] = branch->mispredicted,
		[EVENT_TAKEN] = taken,
		[EVENT_NEAR_TAKEN] = taken && branch->kind != BRANCH_FAR,
	};

	for (unsigned int left = pmu->running_counters[branch->from_ring]; left; left &= left - 1) {
		struct counter *counter = &pmu->counters[ctz32(left)];
		uint64_t sum = (counter->value & COUNTER_MASK) + amounts[counter->event];

		counter->value = sum & COUNTER_MASK;
		if (sum > COUNTER_MASK)
			overflow(pmu, ctz32(left));
	}
}

/* Linux always asks the APIC to deliver this interrupt as an NMI. */
static void interrupt(CPUX86State *env)
{
	uint32_t *entry = &APIC_COMMON(env_archcpu(env)->apic_state)->lvt[APIC_LVT_PERFORM];

	if (*entry & APIC_LVT_MASKED || extract32(*entry, 8, 3) != APIC_DM_NMI)
		return;
	if (pmu_of(env)->model->vendor->masks_interrupt)
		*entry |= APIC_LVT_MASKED;

	bool locked = qemu_mutex_iothread_locked();

	if (!locked)
		qemu_mutex_lock_iothread();
	cpu_interrupt(env_cpu(env), CPU_INTERRUPT_NMI);
	if (!locked)
		qemu_mutex_unlock_iothread();
}

static void retire(CPUX86State *env, const struct branch *branch, unsigned int instructions)
{
	struct pmu *pmu = pmu_of(env);

	if (pmu->branches_until_interrupt && !--pmu->branches_until_interrupt)
		interrupt(env);
	if (pmu->recorded_kinds[branch->to_ring] & BIT(branch->kind) && is_recording(pmu))
		push_record(pmu, pmu->model->vendor->encode(pmu, branch));
	if (!(faults & FAULT_COUNTERS_STAND))
		count(pmu, branch, instructions);
}

/* A branch is predicted to go where it went the last time. */
static bool mispredicts(struct pmu *pmu, uint64_t from, uint64_t to)
{
	uint64_t *predicted = &pmu->predicted_targets[from % ARRAY_SIZE(pmu->predicted_targets)];
	bool wrong = *predicted != to;

	*predicted = to;
	return wrong;
}

void helper_pmu_branch(CPUX86State *env, target_ulong from, target_ulong to, uint32_t kind,
		       uint32_t instructions)
{
	enum ring ring = current_ring(env);
	struct branch branch = { from, to, kind, ring, ring, mispredicts(pmu_of(env), from, to) };

	if (kind != BRANCH_NOT_TAKEN && edges_traced_rings & BIT(ring))
		edges_add(env_cpu(env), from, to);
	retire(env, &branch, instructions);
}

static void retire_far(CPUX86State *env, uint64_t from, int privilege_level)
{
	struct branch branch = { from, env->eip, BRANCH_FAR, ring_of(privilege_level),
				 current_ring(env) };

	retire(env, &branch, 1);
}

void pmu_interrupted(CPUX86State *env, uint64_t from, uint64_t stack_pointer, int privilege_level)
{
	if (edges_traced_rings)
		edges_suspend(env_cpu(env), from, stack_pointer);
	retire_far(env, from, privilege_level);
}

void helper_pmu_system_call(CPUX86State *env, target_ulong from, uint32_t privilege_level)
{
	pmu_interrupted(env, from, env->regs[R_ESP], privilege_level);
}

void helper_pmu_resumed(CPUX86State *env, target_ulong from, uint32_t privilege_level)
{
	if (edges_traced_rings)
		edges_resume(env_cpu(env), env->eip, env->regs[R_ESP]);
	retire_far(env, from, privilege_level);
}
