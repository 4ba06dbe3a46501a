/* Runs code on the processor, or its emulator, from any state of the registers. */
#pragma once

#include <linux/types.h>

struct cpu_state {
	__u64 general[32]; /* with sp */
	__u64 ip;
	__u64 pstate;
	__u64 thread_pointer;
	__u64 vectors[32][4]; /* the last two lanes only with SVE of 256 bits */
	__u32 predicates[16];
	__u32 fpcr;
};

/* `scalable_bytes` is the length of SVE's vectors: 0, 16 or 32. */
void real_cpu_init(unsigned int scalable_bytes);

/* Runs until an instruction raises a signal, and returns that. `after` is the state before it. */
int real_cpu_run(const struct cpu_state *before, struct cpu_state *after);
