/* Hints, barriers, system registers and system calls. */
#pragma once

#include "access.h"

/* The instruction `mrs x0, NAME`. Without bit 21, it is `msr NAME, x0`. */
enum system_register {
	SYSTEM_CTR = 0xd53b0020,
	SYSTEM_DCZID = 0xd53b00e0,
	SYSTEM_NZCV = 0xd53b4200,
	SYSTEM_FPCR = 0xd53b4400,
	SYSTEM_FPSR = 0xd53b4420,
	SYSTEM_TPIDR = 0xd53bd040,
	SYSTEM_CNTFRQ = 0xd53be000,
	SYSTEM_CNTVCT = 0xd53be040,
	SYSTEM_CNTVCTSS = 0xd53be0c0,
};

#define SYSTEM_READS (1U << 21)
#define ZERO_BLOCK_OF_64_BYTES 4 /* the DCZID_EL0 of nearly every CPU */

/* Sets of hints, by their numbers. */
#define HINTS(first, last) ((2ULL << (last)) - (1ULL << (first)))
/* nop to dgh; esb to clrbhb; bti. An unknown hint is not assumed to be as harmless. */
#define HINTS_WITHOUT_EFFECT (HINTS(0, 6) | HINTS(16, 20) | 1ULL << 22 | 0x55ULL << 32)
#define HINTS_ON_X17 (0x55ULL << 8)
#define HINT_XPACLRI 7
#define HINTS_ON_LINK (1ULL << HINT_XPACLRI | HINTS(24, 31))
#define HINT_CHKFEAT 40

INLINE int hint(struct machine *m, __u32 number)
{
	__u64 which = number < 64 ? 1ULL << number : 0;
	__u32 lane = which & HINTS_ON_X17 ? LANE_X17 : LANE_LINK;

	if (which & (HINTS_ON_X17 | HINTS_ON_LINK))
		return pointer_convert(m, lane, lane, !(number & 4));
	if (number == HINT_CHKFEAT) /* as in setjmp() */
		m->bits[LANE_X16] &= ~m->checked_features;
	return which & (HINTS_WITHOUT_EFFECT | 1ULL << HINT_CHKFEAT) ? WALK_GOES_ON
								     : WALK_UNSUPPORTED_INSTRUCTION;
}

INLINE int barrier_execute(struct machine *m, __u32 word)
{
	enum {
		CLREX = 2,
		DSB = 4,
		DMB = 5,
		ISB = 6,
		ORDERS_LOADS = 1,
		ORDERS_STORES = 2,
	};
	__u32 kind = field(word, 5, 3), orders = field(word, 8, 2);

	if (kind == CLREX)
		m->exclusive_size = 0;
	/* These leave a later load free to pass an earlier store. */
	if (kind == CLREX || kind == ISB ||
	    (kind == DMB && (orders == ORDERS_LOADS || orders == ORDERS_STORES)))
		return WALK_GOES_ON;
	return kind == DSB || kind == DMB ? memory_synchronize(m) : WALK_UNSUPPORTED_INSTRUCTION;
}

INLINE int system_register_read(struct machine *m, __u32 name, __u32 reg)
{
	switch (name) {
	case SYSTEM_TPIDR:
		return general_write(m, reg, lane_read(m, LANE_THREAD_POINTER), 8);
	case SYSTEM_DCZID:
		return general_write(m, reg, known(m->traits.zero_block_id), 8);
	case SYSTEM_NZCV:
		return general_write(
			m, reg,
			(struct value){ (__u64)m->flags << NZCV_SHIFT, is_nonzero(m->unknown_flags)
									       << NZCV_SHIFT / 8 },
			8);
	case SYSTEM_CTR:
	case SYSTEM_FPCR:
	case SYSTEM_FPSR:
	case SYSTEM_CNTFRQ:
	case SYSTEM_CNTVCT:
	case SYSTEM_CNTVCTSS:
		return general_write(m, reg, unknown_value(), 8);
	default:
		return WALK_UNSUPPORTED_INSTRUCTION;
	}
}

INLINE int system_register_write(struct machine *m, __u32 name, struct value value)
{
	if (name == SYSTEM_NZCV)
		return flags_write(m, value.bits >> NZCV_SHIFT & FLAGS_ALL,
				   value.unknown & 1 << NZCV_SHIFT / 8);
	if (name == SYSTEM_TPIDR)
		lane_write(m, LANE_THREAD_POINTER, value);
	else if (name != SYSTEM_FPCR && name != SYSTEM_FPSR)
		return WALK_UNSUPPORTED_INSTRUCTION;
	return WALK_GOES_ON;
}

/* dc zva, by which memset() clears large areas. */
INLINE int zero_block(struct machine *m, struct value address)
{
	if (m->traits.zero_block_id != ZERO_BLOCK_OF_64_BYTES)
		return WALK_UNSUPPORTED_INSTRUCTION;
	address.bits &= -2ULL * VECTOR_BYTES;
	return access_plan(m, address, ACCESS_STORE, LANE_ZERO * 0x0101, 2, VECTOR_BYTES);
}

/* Only a call for the time, from the vDSO, lets the walk go on. */
INLINE int system_call(struct machine *m)
{
	struct clock_reading reading;

	if (!clock_answer(m, lane_read(m, LANE_X8), lane_read(m, LANE_X0), lane_read(m, LANE_X1),
			  &reading))
		return WALK_SYSTEM_CALL;
	lane_write(m, LANE_TEMP, known(reading.seconds));
	lane_write(m, LANE_TEMP + 1, known(reading.fraction));
	lane_write(m, LANE_X0, known(0));
	return access_plan(m, known(reading.address), ACCESS_STORE, LANE_TEMP, 1, 16);
}

GLOBAL int system_execute(struct machine *m, __u32 word)
{
	__u32 name = (word & ~REGISTER_31) | SYSTEM_READS;

	if (!m)
		return WALK_FAULT;
	if (matches(word, 0xfffff01f, 0xd503201f))
		return hint(m, field(word, 5, 7));
	if (matches(word, 0xfffff01f, 0xd503301f))
		return barrier_execute(m, word);
	if (matches(word, 0xffe0001f, 0xd4000001))
		return system_call(m);
	if (matches(word, 0xffffffe0, 0xd50b7420))
		return zero_block(m, general_read(m, rd(word), 8));
	if (word & SYSTEM_READS)
		return system_register_read(m, name, rd(word));
	return system_register_write(m, name, general_read(m, rd(word), 8));
}
