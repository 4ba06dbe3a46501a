/* What code needs to get past the verifier. Tests also compile some of it as an ordinary process.
 */
#pragma once

#include <linux/types.h>

#define INLINE static inline __attribute__((always_inline))

#ifdef __bpf__

/*
 * The verifier checks a global function once, rather than at every call. In return, such a
 * function yields only a number, and must test each pointer that it gets for NULL.
 */
#define GLOBAL __attribute__((noinline))
#define NO_UNROLL _Pragma("nounroll")

/* The compiler would drop or move a mask that it can prove needless; the verifier needs it. */
#define MASKED(value, mask)                                                    \
	({                                                                     \
		__u64 masked = (value);                                        \
		if (__builtin_constant_p(masked))                              \
			masked &= (mask);                                      \
		else                                                           \
			asm volatile("%0 &= %1" : "+r"(masked) : "i"((mask))); \
		masked;                                                        \
	})

/* x86 kernels allow unaligned access. If told of it, clang would go byte by byte. */
typedef __u64 __attribute__((may_alias)) unaligned_u64;

#else

#define GLOBAL static __attribute__((unused))
#define NO_UNROLL
#define MASKED(value, mask) ((__u64)(value) & (mask))
typedef __u64 __attribute__((may_alias, aligned(1))) unaligned_u64;

#endif

/* Hides a value from the optimizer, which would turn arithmetic on it back into branches. */
#define OPAQUE(variable) __asm__ volatile("" : "+r"(variable))
