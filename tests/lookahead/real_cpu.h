/* Runs one instruction on the real CPU, from any state, by way of signal contexts and the trap
 * flag. */
#pragma once

#include <linux/types.h>
#include <stdbool.h>

#define CPU_GENERAL_REGISTERS 16
#define CPU_VECTOR_REGISTERS 32
#define CPU_VECTOR_LANES 8
#define CPU_MASK_REGISTERS 8

struct cpu_state {
	__u64 general[CPU_GENERAL_REGISTERS]; /* in the order of their encoding */
	__u64 ip;
	__u64 rflags;
	/* What this CPU lacks of these is ignored, and comes back as it was. */
	__u64 vectors[CPU_VECTOR_REGISTERS][CPU_VECTOR_LANES];
	__u64 masks[CPU_MASK_REGISTERS];
	__u32 mxcsr;
};

/* The CPU must have AVX. */
void real_cpu_init(void);

/* The parts that every server with AVX-512 has: F, BW, DQ and VL. */
bool real_cpu_has_avx512(void);

/* False if the instruction faulted. `repeats` says that it is a string instruction. */
bool real_cpu_step(struct cpu_state *state, bool repeats);
