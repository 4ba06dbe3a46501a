/* The last check is the recorder's own set-up. Those before it only explain its result. */
#include <fcntl.h>
#include <string.h>
#include <sys/utsname.h>

#include "base/clock.h"
#include "base/json.h"
#include "base/sysfs.h"
#include "doctor/steps.h"
#include "record/broker/privilege.h"
#include "record/sample/cost.h"
#include "record/sample/sampler.h"

#define OLDEST_KERNEL "6.1"
#define KERNEL_BTF "/sys/kernel/btf/vmlinux"
#define CONTAINER_FLAGS                                                                   \
	"--cap-add BPF --cap-add PERFMON --cap-add SYS_PTRACE --cap-add DAC_READ_SEARCH " \
	"--cap-add CHECKPOINT_RESTORE"

static void set_fact(struct diagnosis *diagnosis, const char *key, json_t *value)
{
	json_object_set_new(diagnosis->facts, key, value);
}

static void check_kernel(struct diagnosis *diagnosis)
{
	struct utsname system;

	uname(&system);

	const struct json_member kernel[] = {
		{ "release", json_text(system.release) },
		{ "architecture", json_text(system.machine) },
		{ "max_sample_rate", json_count((uint64_t)most_samples_per_second()) },
		{ 0 },
	};

	set_fact(diagnosis, "kernel", json_object_of(kernel));
	if (strverscmp(system.release, OLDEST_KERNEL) >= 0)
		diagnosis_add(diagnosis, "kernel", FINDING_OK, "The kernel is Linux %s.",
			      system.release);
	else
		diagnosis_add(diagnosis, "kernel", FINDING_WARNING,
			      "The kernel is Linux %s, older than any that is tested.",
			      system.release)
			->remedy = g_strdup("Boot Linux " OLDEST_KERNEL " or later");
}

static void check_btf(struct diagnosis *diagnosis)
{
	auto_fd int fd = open(KERNEL_BTF, O_RDONLY | O_CLOEXEC);

	if (fd >= 0) {
		diagnosis_add(diagnosis, "btf", FINDING_OK, "It describes its types in BTF.");
		return;
	}

	struct finding *finding =
		diagnosis_add(diagnosis, "btf", FINDING_WARNING, KERNEL_BTF " cannot be read: %s.",
			      g_strerror(errno));

	if (g_file_test("/sys/kernel", G_FILE_TEST_IS_DIR))
		finding->remedy = g_strdup("Boot a kernel built with CONFIG_DEBUG_INFO_BTF=y");
	else
		finding_fix_by_command(finding, "Mount sysfs", "%smount -t sysfs sysfs /sys",
				       geteuid() ? "sudo " : "");
}

static void fix_by_privilege(struct finding *finding)
{
	if (geteuid())
		finding_fix_by_command(finding, "Run it as root", "sudo spgo-bpf doctor");
	else
		finding_fix_by_command(finding,
				       "Run it on the host, or in a container that has the host's "
				       "user namespace and these capabilities",
				       "docker run " CONTAINER_FLAGS " IMAGE");
}

static bool check_privileges(struct diagnosis *diagnosis)
{
	bool may_record = privilege_check(NULL);

	if (!may_record)
		fix_by_privilege(diagnosis_add(diagnosis, "privileges", FINDING_ERROR,
					       "Recording takes CAP_BPF and CAP_PERFMON, which "
					       "this process lacks, so no source was tried."));
	else if (!has_capability(CAP_SYS_PTRACE) || !has_capability(CAP_DAC_READ_SEARCH))
		fix_by_privilege(diagnosis_add(diagnosis, "privileges", FINDING_WARNING,
					       "Without CAP_SYS_PTRACE and CAP_DAC_READ_SEARCH, "
					       "only this user's processes can be recorded."));
	else
		diagnosis_add(diagnosis, "privileges", FINDING_OK,
			      "This process has the capabilities to record.");
	return may_record;
}

static bool check_perf_events(struct diagnosis *diagnosis)
{
	const struct perf_event_attr clock = { .size = sizeof(clock),
					       .type = PERF_TYPE_SOFTWARE,
					       .config = PERF_COUNT_SW_CPU_CLOCK,
					       .disabled = true,
					       .exclude_kernel = true };
	auto_fd int fd = perf_event_open(&clock, 0, -1);
	int paranoia = (int)sysfs_number(0, "/proc/sys/kernel/perf_event_paranoid");

	if (fd >= 0) {
		diagnosis_add(diagnosis, "perf-events", FINDING_OK,
			      "Perf events open; kernel.perf_event_paranoid is %d.", paranoia);
		return true;
	}

	struct finding *finding =
		diagnosis_add(diagnosis, "perf-events", FINDING_ERROR,
			      "A perf event does not open: %s. kernel.perf_event_paranoid is %d.",
			      g_strerror(-fd), paranoia);

	if (fd == -EACCES && privilege_events_need_admin())
		finding_fix_by_command(
			finding, "Above 2 it takes CAP_SYS_ADMIN. Have that, or lower it",
			"%ssysctl kernel.perf_event_paranoid=2", geteuid() ? "sudo " : "");
	else
		fix_by_privilege(finding);
	return false;
}

static void check_lockdown(struct diagnosis *diagnosis)
{
	g_autofree char *modes = sysfs_text("/sys/kernel/security/lockdown");

	if (modes && strstr(modes, "[confidentiality]"))
		diagnosis_add(diagnosis, "lockdown", FINDING_WARNING,
			      "The kernel is locked down for confidentiality, which forbids reads "
			      "that every source needs.")
			->remedy = g_strdup("Boot with lockdown=integrity");
	else
		diagnosis_add(diagnosis, "lockdown", FINDING_OK,
			      modes ? "Kernel lockdown is not in the way."
				    : "The kernel shows no lockdown.");
}

static json_t *describe_pmus(const struct pmus *pmus)
{
	json_t *list = json_array();

	for (const struct pmu *pmu = pmus->pmus; pmu < pmus->pmus + pmus->count; pmu++) {
		const struct json_member members[] = {
			{ "name", json_text(pmu->name) },
			{ "cpus", json_count(pmu->serves_all_cpus ? sysconf(_SC_NPROCESSORS_ONLN)
								  : CPU_COUNT(&pmu->cpus)) },
			{ "depth", json_count(pmu->depth) },
			{ 0 },
		};

		json_array_append_new(list, json_object_of(members));
	}
	return list;
}

static json_t *describe_cpu(const struct cpu *cpu, const struct pmus *pmus)
{
	const struct json_member members[] = {
		{ "name", json_text(cpu->name) },
		{ "vendor", json_text(cpu->vendor) },
		{ "family", json_count(cpu->family) },
		{ "model", json_count(cpu->model) },
		{ "cpus", json_count(sysconf(_SC_NPROCESSORS_ONLN)) },
		{ "hypervisor", json_boolean(cpu->is_virtual) },
		{ "pmus", describe_pmus(pmus) },
		{ 0 },
	};

	return json_object_of(members);
}

/* Having none is no fault: it is what look-ahead is for. */
static void check_branch_hardware(struct diagnosis *diagnosis)
{
	uint32_t depth;
	struct pmus pmus;
	struct cpu cpu;

	cpu_identify(&cpu);
	pmus_find(&pmus, PMU_DIRECTORY);
	depth = pmus_depth(&pmus);
	set_fact(diagnosis, "cpu", describe_cpu(&cpu, &pmus));
	if (depth)
		diagnosis_add(diagnosis, "branch-hardware", FINDING_OK,
			      "The processor (%s) records its last %u branches.", cpu.name, depth);
	else
		diagnosis_add(diagnosis, "branch-hardware", FINDING_OK,
			      "The processor (%s) shows %s, which only the lbr source needs.",
			      cpu.name, pmus.count ? "no branch records" : "no PMU");
}

/* The costliest kind of core counts, as it does for the recorder. */
static bool measure_switches(const struct sampler *sampler, struct switch_cost *worst)
{
	bool is_known = false;

	for (size_t i = 0; i < sampler_sampling_events(sampler); i++) {
		auto_visit struct visit visit = { 0 };
		struct switch_cost cost;

		if (!sampler_visit_event(sampler, i, &visit) ||
		    !switch_cost_measure(&sampler->events[i].attr, &cost))
			continue;
		if (!is_known || cost.added_ns > worst->added_ns)
			*worst = cost;
		is_known = true;
	}
	return is_known;
}

static void check_cost(struct diagnosis *diagnosis, const struct sampler *sampler)
{
	struct switch_cost cost = { 0 };
	bool is_known = measure_switches(sampler, &cost);
	const struct json_member members[] = {
		{ "switch_ns", is_known ? json_count(cost.added_ns) : json_null() },
		{ "plain_switch_ns", is_known ? json_count(cost.plain_ns) : json_null() },
		{ "interrupt_ns",
		  sampler->is_interrupt_assumed ? json_null() : json_count(sampler->interrupt_ns) },
		{ "sample_ns", json_null() },
		{ 0 },
	};

	set_fact(diagnosis, "cost", json_object_of(members));
	if (is_known)
		diagnosis_add(diagnosis, "cost", FINDING_OK,
			      "Its event adds %.2f µs to a context switch of %.2f µs, and its "
			      "interrupt %s %.1f µs.",
			      (double)cost.added_ns / NS_PER_US, (double)cost.plain_ns / NS_PER_US,
			      sampler->is_interrupt_assumed ? "is assumed to take" : "takes",
			      (double)sampler->interrupt_ns / NS_PER_US);
	else
		diagnosis_add(diagnosis, "cost", FINDING_WARNING,
			      "What its event adds to a context switch cannot be measured.")
			->remedy = g_strdup("Let the sandbox allow threads and sched_setaffinity");
}

static void check_source(struct diagnosis *diagnosis, enum source source, bool measures_cost)
{
	g_autoptr(GArray) pids = array_create(pid_t);
	g_autoptr(GPtrArray) events = g_ptr_array_new();
	const struct target_options target = { pids };
	const struct sampling_options options = { source, events };
	auto_ptr(sampler) sampler = NULL;
	g_autoptr(GError) error = NULL;

	if (!sampler_create(&options, &target, &sampler, &error)) {
		struct finding *finding =
			diagnosis_add(diagnosis, "source", FINDING_ERROR,
				      "No recording can start: %s", error->message);

		if (error_is(error, FAILURE_DENIED))
			fix_by_privilege(finding);
		else
			finding_fix_by_command(finding,
					       source ? "See which source works"
						      : "See what the kernel says",
					       source ? "%sspgo-bpf doctor"
						      : "%senv SPGO_BPF_DEBUG=1 spgo-bpf doctor",
					       steps_sudo());
		return;
	}

	bool is_last_resort = !source && sampler->ops->source == SOURCE_IP;
	struct finding *finding = diagnosis_add(
		diagnosis, "source", sampler->is_fallback ? FINDING_WARNING : FINDING_OK,
		"The source %s takes samples, on the event %s%s%s.",
		source_name(sampler->ops->source), sampler->event,
		sampler->reason ? ", and would be used: " : "", sampler->reason ?: "");

	if (is_last_resort)
		finding_fix_by_command(finding,
				       "It sees no branches, so its profiles are estimates. See "
				       "what stops a better one",
				       "%senv SPGO_BPF_DEBUG=1 spgo-bpf doctor", steps_sudo());
	set_fact(diagnosis, "source", json_text(source_name(sampler->ops->source)));
	set_fact(diagnosis, "source_reason", json_text(sampler->reason));
	set_fact(diagnosis, "event", json_text(sampler->event));
	set_fact(diagnosis, "depth", json_count(sampler->depth));
	if (measures_cost)
		check_cost(diagnosis, sampler);
}

void check_machine(struct diagnosis *diagnosis, enum source source, bool measures_cost)
{
	static const char *const keys[] = { "cpu",   "kernel", "source",    "source_reason",
					    "event", "depth",  "exactness", "cost" };

	/* A report has the same keys however far the checks get. */
	set_fact(diagnosis, "version", json_text(SPGO_VERSION));
	for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
		set_fact(diagnosis, keys[i], json_null());
	check_kernel(diagnosis);
	check_btf(diagnosis);

	bool may_record = check_privileges(diagnosis);

	may_record &= check_perf_events(diagnosis);
	check_lockdown(diagnosis);
	check_branch_hardware(diagnosis);
	if (may_record)
		check_source(diagnosis, source, measures_cost);
}
