/* Asking an AArch64 processor for its traits. */
#pragma once

#include "bpf/a64_traits.h"

static inline struct a64_traits a64_traits_here(void)
{
	const __u64 user_half = (1ULL << 55) - 1;
	struct a64_traits traits;
	__u64 stripped;

	/* The hint is xpaclri, which does nothing on a CPU without signatures. */
	__asm__("mov x30, %1; hint #7; mov %0, x30" : "=r"(stripped) : "r"(user_half) : "x30");
	__asm__("mrs %0, dczid_el0" : "=r"(traits.zero_block_id));
	traits.signature_mask = user_half ^ stripped;
	return traits;
}
