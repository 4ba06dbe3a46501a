/* The target's live code, which a walk copies in a line at a time, and keeps for no other walk. */
#pragma once

#include "memory.h"

#define REGION_CODE (REGION_READABLE | REGION_EXECUTABLE)

/* Whether the walk may read `address` as code. */
INLINE int code_check(struct machine *m, __u64 address)
{
	int flags = region_flags(m, address);

	if (m->code.may_be_patched && (flags & (REGION_WRITABLE | REGION_SHARED)))
		return WALK_PATCHED_CODE;
	return region_check(flags, REGION_CODE);
}

INLINE struct code_line *code_line_for(struct machine *m, __u64 address)
{
	return &m->code.lines[MASKED(address / CODE_LINE_BYTES ^ address >> 13, CODE_LINES - 1)];
}

/* Whether this walk has the line around LANE_IP. */
INLINE bool code_has_line(struct machine *m)
{
	const struct code_line *line = code_line_for(m, m->bits[LANE_IP]);

	return !((line->start ^ (m->bits[LANE_IP] & -CODE_LINE_BYTES)) | (line->era ^ m->code.era));
}

/* Copies in the line around LANE_IP. */
GLOBAL int code_read_line(struct machine *m)
{
	if (!m)
		return WALK_FAULT;

	__u64 start = m->bits[LANE_IP] & -CODE_LINE_BYTES, tail = start + CODE_LINE_BYTES;
	int end = code_check(m, start);

	if (end)
		return end;

	/* The thread may never read the next page, so only the lock keeps that from becoming a
	 * device. */
	bool has_tail =
		CODE_TAIL_BYTES &&
		(tail % PAGE_BYTES || (!m->memory.mappings_may_change && !code_check(m, tail)));
	struct code_line *line = code_line_for(m, start);

	line->start = start;
	line->era = m->code.era;
	line->size = sizeof(line->bytes);
	if (has_tail && platform_read(line->bytes, sizeof(line->bytes), start))
		return WALK_GOES_ON;
	line->size = CODE_LINE_BYTES;
	return platform_read(line->bytes, CODE_LINE_BYTES, start) ? WALK_GOES_ON : WALK_FAULT;
}
