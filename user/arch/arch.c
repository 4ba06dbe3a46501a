#include "arch/arch.h"

#include <glib.h>

static const struct arch *const architectures[] = { &arch_x86_64, &arch_aarch64 };

const struct arch *arch_find(uint16_t elf_machine)
{
	for (size_t i = 0; i < G_N_ELEMENTS(architectures); i++) {
		if (architectures[i]->elf_machine == elf_machine)
			return architectures[i];
	}
	return NULL;
}

const struct arch *arch_named(const char *name)
{
	for (size_t i = 0; i < G_N_ELEMENTS(architectures); i++) {
		if (!g_strcmp0(architectures[i]->machine, name) ||
		    !g_strcmp0(architectures[i]->perf_name, name))
			return architectures[i];
	}
	return NULL;
}

const struct arch *arch_host(void)
{
#ifdef __aarch64__
	return &arch_aarch64;
#else
	return &arch_x86_64;
#endif
}
