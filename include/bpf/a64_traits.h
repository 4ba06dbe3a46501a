/* What A64 leaves to the processor and the kernel, and a walk must know. It holds for all
 * processes. */
#pragma once

#include <linux/types.h>

struct a64_traits {
	__u64 signature_mask; /* the bits of a pointer that signing changes; 0 if the CPU cannot
				 sign */
	__u64 zero_block_id;  /* DCZID_EL0, which says how much `dc zva` clears */
};
