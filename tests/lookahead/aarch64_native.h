/* The machine for A64, in the AArch64 process whose memory it walks. */
#pragma once

#define __TARGET_ARCH_arm64

#include <string.h>
#include <sys/prctl.h>

#include "base/clock.h"
#include "lookahead/a64/step.h"
#include "record/lookahead/aarch64_traits.h"
#include "target.h"

INLINE __u64 platform_clock_ns(bool is_monotonic)
{
	return clock_ns(is_monotonic ? CLOCK_MONOTONIC : CLOCK_REALTIME);
}

static inline void machine_fit_to_this_thread(struct machine *m)
{
	int length = prctl(PR_SVE_GET_VL);

	m->traits = a64_traits_here();
	m->scalable_bytes = length < 0 ? 0 : length & PR_SVE_VL_LEN_MASK;
	m->bits[LANE_THREAD_POINTER] = (__u64)__builtin_thread_pointer();
}

/* Whether the walk's stores are what has turned `before` into the `size` bytes at `now`. */
static inline bool stores_match(const struct machine *m, const __u8 *before, const __u8 *now,
				size_t size)
{
	g_autofree __u8 *expected = g_memdup2(before, size);

	for (__u32 index = 1; index <= m->memory.line_count && index < DATA_LINES; index++) {
		const struct data_line *line = &m->memory.lines[index];
		size_t start = line->tag - (DATA_LINE_BYTES - 1) - (__u64)now;

		for (size_t i = 0; line->is_dirty && start < size && i < DATA_LINE_BYTES; i++)
			expected[start + i] =
				line->unknown >> i & 1 ? now[start + i] : line->bytes[i];
	}
	return !memcmp(expected, now, size);
}
