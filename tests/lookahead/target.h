/* The memory that a machine walks in an ordinary process: another process's, or this one's. */
#pragma once

#include <glib.h>
#include <sys/types.h>

#include "base/cleanup.h"
#include "lookahead/platform.h"
#include "lookahead/value.h"

struct native_target {
	pid_t pid;	 /* 0 for this process */
	GArray *regions; /* struct region */
};

/* What the platform functions serve. */
extern struct native_target native_target;

/* Starts with this process, and no regions. */
void native_target_init(void);

/* Replaces the regions with the mappings of `pid`. */
void native_attach(pid_t pid);

bool native_find_region(__u64 address, struct region *region);
bool native_read(void *bytes, __u32 size, __u64 address);

INLINE bool platform_find_region(__u64 address, struct region *region)
{
	return native_find_region(address, region);
}

INLINE bool platform_read(void *bytes, __u32 size, __u64 address)
{
	return native_read(bytes, size, address);
}

/* Whether `actual` has all the bytes that `expected` claims to know. */
static inline bool value_matches(struct value expected, __u64 actual)
{
	if (expected.bits == actual)
		return true;
	for (int byte = 0; byte < 8; byte++) {
		if (!(expected.unknown >> byte & 1) && (__u8)((expected.bits ^ actual) >> 8 * byte))
			return false;
	}
	return true;
}
