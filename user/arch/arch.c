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
