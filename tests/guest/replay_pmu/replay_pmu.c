// SPDX-License-Identifier: GPL-2.0
/*
 * A PMU for throwaway guests, which delivers exactly the branch stacks that a test chooses.
 * Whatever depends on counting or on a real driver is for tests/guest/emulator.
 *
 * Each stack written to /dev/replay_pmu becomes one overflow, in a real NMI, of every event that
 * is then counting the writer. An event on a thread alone, as in the recorder's trial, also fires
 * on a timer, with a made-up stack. Each opened event is described in the kernel's log.
 *
 * On AArch64 it has the name and the files of Arm's driver with BRBE. That driver's interrupt is an
 * ordinary one, so there the overflow just runs with interrupts off.
 */
#define pr_fmt(format) KBUILD_MODNAME ": " format

#ifdef CONFIG_X86
#include <asm/apic.h>
#include <asm/nmi.h>
#endif
#include <asm/irq_regs.h>
#include <linux/hrtimer.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/perf_event.h>
#include <linux/sched/task_stack.h>
#include <linux/version.h>

#define DEPTH 32
#define TRIAL_GAP_NS (2 * NSEC_PER_MSEC)
#define BEFORE_LINUX_6_12 (LINUX_VERSION_CODE < KERNEL_VERSION(6, 12, 0))

/* What user space writes: struct trace_stack in tests/lib/trace.h. */
struct written_stack {
	u64 depth;
	struct perf_branch_entry branches[DEPTH];
};

struct replay_cpu {
	struct list_head events; /* those scheduled in; changes only with interrupts off */
	bool nmi_expected;
	struct hrtimer trial_timer;
	struct perf_event *on_trial;
	struct pt_regs registers;
	struct perf_branch_stack stack;
	struct perf_branch_entry branches[DEPTH]; /* the room for stack.entries */
};

struct replay_pmu {
	struct pmu pmu;
	const char *name;
	int type; /* -1 lets the kernel choose */
	int cpu;  /* the only one that it serves, or -1 for all */
};

static unsigned long overflow_address;
module_param(overflow_address, ulong, 0);
MODULE_PARM_DESC(overflow_address, "Address of perf_event_overflow(), which is not exported");

static bool hybrid;
module_param(hybrid, bool, 0);
MODULE_PARM_DESC(hybrid, "Register a PMU for each CPU, as Arm's driver does for big.LITTLE");

static DEFINE_PER_CPU(struct replay_cpu, replay_cpus);

static struct replay_pmu uniform_pmus[] = {
#ifdef CONFIG_X86
	{ .name = "cpu", .type = PERF_TYPE_RAW, .cpu = -1 },
#else
	{ .name = "armv8_pmuv3_0", .type = -1, .cpu = -1 },
#endif
	{},
};

static struct replay_pmu hybrid_pmus[] = {
	{ .name = "armv9_cortex_a520", .type = -1, .cpu = 0 },
	{ .name = "armv9_cortex_x4", .type = -1, .cpu = 1 },
	{},
};

static bool pmu_serves(struct pmu *pmu, int cpu)
{
	int served = container_of(pmu, struct replay_pmu, pmu)->cpu;

	return served < 0 || served == cpu;
}

static int event_init(struct perf_event *event)
{
	const struct perf_event_attr *attr = &event->attr;

	if (attr->type != PERF_TYPE_HARDWARE && attr->type != event->pmu->type)
		return -ENOENT;
	if (event->cpu >= 0 && !pmu_serves(event->pmu, event->cpu))
		return -ENOENT;
	if (attr->precise_ip)
		return -EOPNOTSUPP;
	if (!event->parent)
		pr_info("opened pmu=%s cpu=%d type=%u config=%#llx %s=%llu branch_sample_type=%#llx exclude=%s%s%s%s\n",
			event->pmu->name, event->cpu, attr->type, attr->config,
			attr->freq ? "frequency" : "period", attr->sample_period,
			attr->branch_sample_type, attr->exclude_user ? "u" : "",
			attr->exclude_kernel ? "k" : "", attr->exclude_hv ? "h" : "",
			attr->exclude_guest ? "G" : "");
	return 0;
}

static void event_start(struct perf_event *event, int flags)
{
	event->hw.state = 0;
}

static void event_stop(struct perf_event *event, int flags)
{
	event->hw.state = PERF_HES_STOPPED;
}

static int event_add(struct perf_event *event, int flags)
{
	struct replay_cpu *cpu = this_cpu_ptr(&replay_cpus);

	event->hw.state = flags & PERF_EF_START ? 0 : PERF_HES_STOPPED;
	list_add_tail(&event->active_entry, &cpu->events);
	if (event->cpu < 0 && event->prog && pmu_serves(event->pmu, smp_processor_id())) {
		cpu->on_trial = event;
		hrtimer_start(&cpu->trial_timer, TRIAL_GAP_NS / 8, HRTIMER_MODE_REL_PINNED_HARD);
	}
	return 0;
}

static void event_del(struct perf_event *event, int flags)
{
	struct replay_cpu *cpu = this_cpu_ptr(&replay_cpus);

	list_del_init(&event->active_entry);
	if (cpu->on_trial == event) {
		cpu->on_trial = NULL;
		hrtimer_try_to_cancel(&cpu->trial_timer);
	}
}

/* The count moves only at an overflow, so it is always current. */
static void event_read(struct perf_event *event)
{
}

static void event_overflow(struct perf_event *event, struct replay_cpu *cpu)
{
	typeof(perf_event_overflow) *overflow = (void *)overflow_address;
	struct perf_sample_data sample;

	local64_add(event->hw.sample_period, &event->count);
	perf_sample_data_init(&sample, 0, event->hw.sample_period);
	if (has_branch_stack(event)) {
#if BEFORE_LINUX_6_12
		sample.br_stack = &cpu->stack;
		sample.sample_flags |= PERF_SAMPLE_BRANCH_STACK;
#else
		perf_sample_save_brstack(&sample, event, &cpu->stack, NULL);
#endif
	}
	/* A request to throttle is ignored: tests rely on every stack arriving. */
	overflow(event, &sample, &cpu->registers);
}

static enum hrtimer_restart fire_on_trial(struct hrtimer *timer)
{
	struct replay_cpu *cpu = this_cpu_ptr(&replay_cpus);
	struct perf_event *event = cpu->on_trial;
	struct pt_regs *registers = get_irq_regs();

	if (!event)
		return HRTIMER_NORESTART;
	if (registers &&
	    (user_mode(registers) ? !event->attr.exclude_user : !event->attr.exclude_kernel)) {
		cpu->registers = *registers;
		cpu->stack.nr = 2;
		cpu->branches[0] = cpu->branches[1] =
			(struct perf_branch_entry){ .from = instruction_pointer(registers),
						    .to = instruction_pointer(registers) };
		rcu_read_lock();
		event_overflow(event, cpu);
		rcu_read_unlock();
	}
	hrtimer_forward_now(timer, TRIAL_GAP_NS);
	return HRTIMER_RESTART;
}

static void overflow_all(struct replay_cpu *cpu)
{
	struct perf_event *event;

	list_for_each_entry(event, &cpu->events, active_entry) {
		if (!event->hw.state && pmu_serves(event->pmu, smp_processor_id()))
			event_overflow(event, cpu);
	}
}

#ifdef CONFIG_X86

static int handle_nmi(unsigned int type, struct pt_regs *interrupted)
{
	struct replay_cpu *cpu = this_cpu_ptr(&replay_cpus);

	if (!READ_ONCE(cpu->nmi_expected))
		return NMI_DONE;
	overflow_all(cpu);
	WRITE_ONCE(cpu->nmi_expected, false);
	return NMI_HANDLED;
}

static void interrupt_self(struct replay_cpu *cpu)
{
	smp_store_mb(cpu->nmi_expected, true);
#if BEFORE_LINUX_6_12
	apic->send_IPI_mask(cpumask_of(smp_processor_id()), NMI_VECTOR);
#else
	__apic_send_IPI_mask(cpumask_of(smp_processor_id()), NMI_VECTOR);
#endif
	while (READ_ONCE(cpu->nmi_expected))
		cpu_relax();
}

#define claim_interrupt() register_nmi_handler(NMI_LOCAL, handle_nmi, 0, KBUILD_MODNAME)
#define release_interrupt() unregister_nmi_handler(NMI_LOCAL, KBUILD_MODNAME)

#else

static void interrupt_self(struct replay_cpu *cpu)
{
	rcu_read_lock();
	overflow_all(cpu);
	rcu_read_unlock();
}

#define claim_interrupt() 0
#define release_interrupt()

#endif

/* The sample looks as if the writer had been interrupted right after the newest branch. */
static void replay_stack(const struct written_stack *written)
{
	struct replay_cpu *cpu;

	local_irq_disable();
	cpu = this_cpu_ptr(&replay_cpus);
	cpu->stack.nr = written->depth;
	cpu->stack.hw_idx = -1ULL;
	memcpy(cpu->branches, written->branches, sizeof(cpu->branches));
	cpu->registers = *task_pt_regs(current);
	if (written->depth)
		instruction_pointer_set(&cpu->registers, written->branches[0].to);
	interrupt_self(cpu);
	local_irq_enable();
}

static ssize_t device_write(struct file *file, const char __user *bytes, size_t size,
			    loff_t *position)
{
	struct written_stack written;

	if (size != sizeof(written))
		return -EINVAL;
	if (copy_from_user(&written, bytes, size))
		return -EFAULT;
	if (written.depth > DEPTH)
		return -EINVAL;
	replay_stack(&written);
	return size;
}

static const struct file_operations device_operations = {
	.owner = THIS_MODULE,
	.write = device_write,
};

static struct miscdevice replay_device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = KBUILD_MODNAME,
	.fops = &device_operations,
	.mode = 0666,
};

static ssize_t branches_show(struct device *device, struct device_attribute *attribute, char *text)
{
	return sysfs_emit(text, "%d\n", DEPTH);
}

static ssize_t cpus_show(struct device *device, struct device_attribute *attribute, char *text)
{
	struct pmu *pmu = dev_get_drvdata(device);

	return sysfs_emit(text, "%d\n", container_of(pmu, struct replay_pmu, pmu)->cpu);
}

static DEVICE_ATTR_RO(branches);
static DEVICE_ATTR_RO(cpus);

#ifdef CONFIG_X86
PMU_FORMAT_ATTR(event, "config:0-7");
PMU_FORMAT_ATTR(umask, "config:8-15");

static struct attribute *format_files[] = { &format_attr_event.attr, &format_attr_umask.attr,
					    NULL };
static struct attribute *event_files[] = { NULL };
#else
static ssize_t pc_write_retired_show(struct device *device, struct device_attribute *attribute,
				     char *text)
{
	return sysfs_emit(text, "event=0x000c\n");
}

static DEVICE_ATTR_RO(pc_write_retired);
PMU_FORMAT_ATTR(event, "config:0-15");

static struct attribute *format_files[] = { &format_attr_event.attr, NULL };
static struct attribute *event_files[] = { &dev_attr_pc_write_retired.attr, NULL };
#endif

static struct attribute *caps_files[] = { &dev_attr_branches.attr, NULL };
static struct attribute *hybrid_files[] = { &dev_attr_cpus.attr, NULL };

static const struct attribute_group caps_group = { .name = "caps", .attrs = caps_files };
static const struct attribute_group format_group = { .name = "format", .attrs = format_files };
static const struct attribute_group event_group = { .name = "events", .attrs = event_files };
static const struct attribute_group hybrid_group = { .attrs = hybrid_files };

static const struct attribute_group *uniform_groups[] = { &caps_group, &format_group, &event_group,
							  NULL };
static const struct attribute_group *hybrid_groups[] = { &caps_group, &format_group, &event_group,
							 &hybrid_group, NULL };

static int register_pmu(struct replay_pmu *replay)
{
	replay->pmu = (struct pmu){
		.module = THIS_MODULE,
		.task_ctx_nr = perf_hw_context,
		.capabilities = hybrid ? PERF_PMU_CAP_EXTENDED_HW_TYPE : 0,
		.attr_groups = hybrid ? hybrid_groups : uniform_groups,
		.event_init = event_init,
		.add = event_add,
		.del = event_del,
		.start = event_start,
		.stop = event_stop,
		.read = event_read,
	};
#if BEFORE_LINUX_6_12
	/* Otherwise only one hardware PMU may ever register, even after this module is unloaded. */
	replay->pmu.capabilities |= PERF_PMU_CAP_HETEROGENEOUS_CPUS;
#endif
	return perf_pmu_register(&replay->pmu, replay->name, replay->type);
}

static struct replay_pmu *chosen_pmus(void)
{
	return hybrid ? hybrid_pmus : uniform_pmus;
}

/* Unregisters those before `end`, or all of them if it is NULL. */
static void unregister_pmus(const struct replay_pmu *end)
{
	for (struct replay_pmu *replay = chosen_pmus(); replay->name && replay != end; replay++)
		perf_pmu_unregister(&replay->pmu);
}

static int __init replay_init(void)
{
	struct replay_pmu *replay;
	int cpu, error;

	if (!overflow_address) {
		pr_err("overflow_address is missing; use tests/guest/replay_pmu/load\n");
		return -EINVAL;
	}
	for_each_possible_cpu(cpu) {
		struct replay_cpu *state = &per_cpu(replay_cpus, cpu);

		INIT_LIST_HEAD(&state->events);
#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 13, 0)
		hrtimer_init(&state->trial_timer, CLOCK_MONOTONIC, HRTIMER_MODE_REL_PINNED_HARD);
		state->trial_timer.function = fire_on_trial;
#else
		hrtimer_setup(&state->trial_timer, fire_on_trial, CLOCK_MONOTONIC,
			      HRTIMER_MODE_REL_PINNED_HARD);
#endif
	}
	for (replay = chosen_pmus(); replay->name; replay++) {
		error = register_pmu(replay);
		if (error)
			goto undo_pmus;
	}
	error = claim_interrupt();
	if (error)
		goto undo_pmus;
	error = misc_register(&replay_device);
	if (!error)
		return 0;

	release_interrupt();
undo_pmus:
	unregister_pmus(replay);
	return error;
}

static void __exit replay_exit(void)
{
	misc_deregister(&replay_device);
	release_interrupt();
	unregister_pmus(NULL);
}

module_init(replay_init);
module_exit(replay_exit);
MODULE_DESCRIPTION("Replays branch stacks into perf events, for tests");
MODULE_LICENSE("GPL");
