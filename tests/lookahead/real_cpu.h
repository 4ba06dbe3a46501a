/* Runs one instruction on the real CPU, from any state, by way of signal contexts and the trap
 * flag. */
#pragma once

#include <linux/types.h>
#include <stdbool.h>

#define CPU_GENERAL_REGISTERS 16
#define CPU_VECTOR_REGISTERS 16

struct cpu_state {
	__u64 general[CPU_GENERAL_REGISTERS]; /* in the order of their encoding */
	__u64 ip;
	__u64 rflags;
	__u64 vectors[CPU_VECTOR_REGISTERS][4];
	__u32 mxcsr;
};

/* The CPU must have AVX. */
void real_cpu_init(void);

/* False if the instruction faulted. `repeats` says that it is a string instruction. */
bool real_cpu_step(struct cpu_state *state, bool repeats);
