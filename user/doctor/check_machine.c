/* The last check is the recorder's own set-up. Those before it only explain its result. */
#include <fcntl.h>
#include <string.h>
#include <sys/utsname.h>

#include "base/sysfs.h"
#include "doctor/steps.h"
#include "record/broker/privilege.h"
#include "record/sample/sampler.h"

#define OLDEST_KERNEL "6.1"
#define KERNEL_BTF "/sys/kernel/btf/vmlinux"
#define CONTAINER_FLAGS                                                                   \
	"--cap-add BPF --cap-add PERFMON --cap-add SYS_PTRACE --cap-add DAC_READ_SEARCH " \
	"--cap-add CHECKPOINT_RESTORE"

static void check_kernel(struct diagnosis *diagnosis)
{
	struct utsname system;

	uname(&system);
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

/* Having none is no fault: it is what look-ahead is for. */
static void check_branch_hardware(struct diagnosis *diagnosis)
{
	uint32_t depth;
	struct pmus pmus;
	struct cpu cpu;

	cpu_identify(&cpu);
	pmus_find(&pmus, PMU_DIRECTORY);
	depth = pmus_depth(&pmus);
	if (depth)
		diagnosis_add(diagnosis, "branch-hardware", FINDING_OK,
			      "The processor (%s) records its last %u branches.", cpu.name, depth);
	else
		diagnosis_add(diagnosis, "branch-hardware", FINDING_OK,
			      "The processor (%s) shows %s, which only the lbr source needs.",
			      cpu.name, pmus.count ? "no branch records" : "no PMU");
}

static void check_source(struct diagnosis *diagnosis, enum source source)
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
		diagnosis, "source", is_last_resort ? FINDING_WARNING : FINDING_OK,
		"The source %s loads, on the event %s%s%s.", source_name(sampler->ops->source),
		sampler->event, sampler->reason ? ", and would be used: " : "",
		sampler->reason ?: "");

	if (is_last_resort)
		finding_fix_by_command(finding,
				       "It sees no branches, so its profiles are estimates. See "
				       "what stops a better one",
				       "%senv SPGO_BPF_DEBUG=1 spgo-bpf doctor", steps_sudo());
	json_object_set_new(diagnosis->facts, "source",
			    json_string(source_name(sampler->ops->source)));
}

void check_machine(struct diagnosis *diagnosis, enum source source)
{
	json_object_set_new(diagnosis->facts, "source", json_null());
	check_kernel(diagnosis);
	check_btf(diagnosis);

	bool may_record = check_privileges(diagnosis);

	may_record &= check_perf_events(diagnosis);
	check_lockdown(diagnosis);
	check_branch_hardware(diagnosis);
	if (may_record)
		check_source(diagnosis, source);
}
