/* Event numbers and models are those of the kernel's tools/perf/pmu-events/arch/x86. */
#include "arch/cpu.h"

#include <cpuid.h>
#include <glib.h>
#include <inttypes.h>
#include <string.h>

#define CPUID_BRAND_LEAF 0x80000002
#define CPUID_FEATURES_LEAF 7
#define HYBRID_FLAG (1U << 15)	   /* in its EDX */
#define HYPERVISOR_FLAG (1U << 31) /* in ECX of leaf 1 */
#define AMD_ZEN_FAMILY 0x17
#define AMD_TAKEN_BRANCHES 0xc4 /* the one event that Zen 3's BRS accepts, too */

const char *const cpu_pmu_names[] = { "cpu", "cpu_core", "cpu_atom", "cpu_lowpower", NULL };

const char *const cpu_taken_branch_names[] = {
	"br_inst_retired.near_taken",	      "br_inst_retired:near_taken",
	"br_inst_retired.all_taken_branches", "ex_ret_brn_tkn",
	"retired_taken_branch_instructions",  NULL,
};

/* The same number counts something else on other models, so none is guessed. */
static const struct {
	uint64_t config;
	uint64_t efficiency_core_config;
	uint8_t models[40]; /* of family 6 */
} intel_events[] = {
	/* Sandy Bridge to Granite Rapids */
	{ 0x20c4, 0, { 0x2a, 0x2d, 0x3a, 0x3e, 0x3c, 0x3f, 0x45, 0x46, 0x3d, 0x47,
		       0x4f, 0x56, 0x4e, 0x5e, 0x8e, 0x9e, 0xa5, 0xa6, 0x55, 0x6a,
		       0x6c, 0x7d, 0x7e, 0x8c, 0x8d, 0xa7, 0x8f, 0xcf, 0xad, 0xae } },
	/* Alder, Raptor, Meteor, Arrow and Lunar Lake */
	{ 0x20c4, 0xc0c4, { 0x97, 0x9a, 0xb7, 0xba, 0xbf, 0xaa, 0xac, 0xb5, 0xc5, 0xc6, 0xbd } },
	/* Alder Lake N, Sierra Forest and Grand Ridge, which have only efficiency cores */
	{ 0xc0c4, 0xc0c4, { 0xbe, 0xaf, 0xb6 } },
	/* Silvermont and Goldmont */
	{ 0x80c4, 0, { 0x37, 0x4a, 0x4c, 0x4d, 0x5a, 0x5c, 0x5f, 0x7a } },
	/* Panther Lake and Clearwater Forest */
	{ 0xfbc4, 0xfbc4, { 0xcc, 0xd5, 0xe5, 0xdd } },
};

void cpu_identify(struct cpu *cpu)
{
	uint32_t vendor[3], brand[3][4] = { 0 }, signature, flags, unused[3];

	*cpu = (struct cpu){ 0 };
	__cpuid(0, unused[0], vendor[0], vendor[2], vendor[1]);
	memcpy(cpu->vendor, vendor, sizeof(vendor));

	cpu->is_hybrid = __get_cpuid_count(CPUID_FEATURES_LEAF, 0, &unused[0], &unused[1],
					   &unused[2], &flags) &&
			 flags & HYBRID_FLAG;

	__cpuid(1, signature, unused[0], flags, unused[1]);
	cpu->is_virtual = flags & HYPERVISOR_FLAG;
	cpu->family = signature >> 8 & 0xf;
	cpu->model = signature >> 4 & 0xf;
	if (cpu->family >= 6)
		cpu->model |= signature >> 12 & 0xf0;
	if (cpu->family == 0xf)
		cpu->family += signature >> 20 & 0xff;

	for (int i = 0; i < 3; i++)
		__get_cpuid(CPUID_BRAND_LEAF + i, &brand[i][0], &brand[i][1], &brand[i][2],
			    &brand[i][3]);
	memcpy(cpu->name, brand, sizeof(brand));
	g_strstrip(cpu->name);
}

char *cpu_taken_branch_event(const struct cpu *cpu, const char *pmu)
{
	if (!strcmp(cpu->vendor, "AuthenticAMD") && cpu->family >= AMD_ZEN_FAMILY)
		return g_strdup_printf("r%x", AMD_TAKEN_BRANCHES);
	if (strcmp(cpu->vendor, "GenuineIntel") != 0 || cpu->family != 6 || !cpu->model)
		return NULL;
	for (size_t i = 0; i < G_N_ELEMENTS(intel_events); i++) {
		uint64_t large = intel_events[i].config;
		uint64_t small = intel_events[i].efficiency_core_config;
		uint64_t found = !strcmp(pmu, "cpu") || !strcmp(pmu, "cpu_core") ? large : small;

		if (!memchr(intel_events[i].models, (int)cpu->model,
			    sizeof(intel_events[i].models)))
			continue;
		/* A kernel that is older than a hybrid model shows one PMU for all its cores. */
		if (!found || (cpu->is_hybrid && !strcmp(pmu, "cpu") && large != small))
			return NULL;
		return g_strdup_printf("r%" PRIx64, found);
	}
	return NULL;
}
