/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A part of QEMU's translator: makes translated code report each branch to the PMU. */
#pragma once

#include "pmu/hooks.h"

/* Call it once the instruction can no longer fault, and before it changes the program counter. */
static void gen_pmu_branch(DisasContext *s, enum branch_kind kind, TCGv to)
{
	gen_helper_pmu_branch(cpu_env, eip_cur_tl(s), to, tcg_constant_i32(kind),
			      tcg_constant_i32(s->base.num_insns));
}

static void gen_pmu_relative_branch(DisasContext *s, enum branch_kind kind, int displacement)
{
	TCGv to = tcg_temp_new();

	tcg_gen_addi_tl(to, eip_next_tl(s), displacement);
	gen_pmu_branch(s, kind, to);
	tcg_temp_free(to);
}
