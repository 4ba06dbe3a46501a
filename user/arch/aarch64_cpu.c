/* The numbers are those of the kernel's arch/arm64/include/asm/cputype.h. */
#include "arch/cpu.h"

#include "base/sysfs.h"

/* Cores of several kinds may share a machine, so it is named after its first. */
#define IDENTITY "/sys/devices/system/cpu/cpu0/regs/identification/midr_el1"

/* As in armv8_pmuv3_0, from ACPI, and armv9_neoverse_n2, from a device tree. */
const char *const cpu_pmu_names[] = { "armv[89]_*", "apple_*_pmu", NULL };

const char *const cpu_taken_branch_names[] = { "pc_write_retired", NULL };

static const char *const implementers[256] = {
	[0x41] = "Arm",	      [0x42] = "Broadcom", [0x43] = "Cavium",	[0x46] = "Fujitsu",
	[0x48] = "HiSilicon", [0x4e] = "NVIDIA",   [0x51] = "Qualcomm", [0x61] = "Apple",
	[0x6d] = "Microsoft", [0xc0] = "Ampere",
};

/* Those of servers and of common boards. Any other is named by its numbers. */
static const struct {
	uint8_t implementer;
	uint16_t part;
	const char *name;
} cores[] = {
	{ 0x41, 0xd03, "Cortex-A53" },
	{ 0x41, 0xd05, "Cortex-A55" },
	{ 0x41, 0xd07, "Cortex-A57" },
	{ 0x41, 0xd08, "Cortex-A72" },
	{ 0x41, 0xd0b, "Cortex-A76" },
	{ 0x41, 0xd41, "Cortex-A78" },
	{ 0x41, 0xd46, "Cortex-A510" },
	{ 0x41, 0xd80, "Cortex-A520" },
	{ 0x41, 0xd47, "Cortex-A710" },
	{ 0x41, 0xd81, "Cortex-A720" },
	{ 0x41, 0xd87, "Cortex-A725" },
	{ 0x41, 0xd85, "Cortex-X925" },
	{ 0x41, 0xd0c, "Neoverse N1" },
	{ 0x41, 0xd49, "Neoverse N2" },
	{ 0x41, 0xd8e, "Neoverse N3" },
	{ 0x41, 0xd40, "Neoverse V1" },
	{ 0x41, 0xd4f, "Neoverse V2" },
	{ 0x41, 0xd84, "Neoverse V3" },
	{ 0x41, 0xd83, "Neoverse V3AE" },
	{ 0x43, 0x0af, "ThunderX2" },
	{ 0x46, 0x001, "A64FX" },
	{ 0x48, 0xd01, "TSV110" },
	{ 0x4e, 0x010, "Olympus" },
	{ 0x51, 0x001, "Oryon" },
	{ 0x6d, 0xd49, "Azure Cobalt 100" },
	{ 0xc0, 0xac3, "AmpereOne" },
	{ 0xc0, 0xac4, "AmpereOne AC04" },
};

/* The family is the implementer's number, and the model the part's. */
void cpu_identify(struct cpu *cpu)
{
	g_autofree char *text = sysfs_text(IDENTITY);
	uint64_t identity = text ? g_ascii_strtoull(text, NULL, 16) : 0;

	*cpu = (struct cpu){ .family = identity >> 24 & 0xff, .model = identity >> 4 & 0xfff };
	g_strlcpy(cpu->vendor, implementers[cpu->family] ?: "AArch64", sizeof(cpu->vendor));
	g_snprintf(cpu->name, sizeof(cpu->name), "%s 0x%02x/0x%03x", cpu->vendor, cpu->family,
		   cpu->model);
	for (size_t i = 0; i < G_N_ELEMENTS(cores); i++) {
		if (cores[i].implementer == cpu->family && cores[i].part == cpu->model)
			g_snprintf(cpu->name, sizeof(cpu->name), "%s %s", cpu->vendor,
				   cores[i].name);
	}
}

/* The architecture defines it, and the kernel lists it for just the cores that have it. */
char *cpu_taken_branch_event(const struct cpu *cpu, const char *pmu)
{
	return g_strdup(cpu_taken_branch_names[0]);
}
