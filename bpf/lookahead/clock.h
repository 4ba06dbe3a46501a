/*
 * Lets a walk return from clock_gettime() and gettimeofday().
 *
 * The vDSO computes the time from the CPU's counter or from a page of the hypervisor's, and a walk
 * has neither. But the kernel's time page says which of them to use, and if it says neither, the
 * vDSO makes a system call. So the walk's copy of that page says so, and the walk answers the call
 * from the kernel's clock. The thread would take this very path if the kernel changed its clock
 * source now.
 */
#pragma once

#include "machine.h"

/* From linux/time.h. */
#define CLOCK_ID_REALTIME 0
#define CLOCK_ID_MONOTONIC 1

/*
 * From include/vdso/datapage.h. The mode follows a 4-byte sequence number, at the start of the
 * page, or 128 bytes in on x86 before Linux 6.13. The other of the two places then holds 0. So does
 * the mode of a time namespace's own page, or it is INT_MAX, so walks there read on, into memory
 * that they refuse.
 */
#define CLOCK_MODE_OFFSET 4
#define CLOCK_OLDER_DATA_OFFSET 128
#define CLOCK_MODE_LAST 3 /* x86 has the TSC and two kinds of hypervisor's page; Arm has 2 */

#define NS_PER_S 1000000000ULL

/* The platform supplies it: the monotonic clock, or the time of day. */
INLINE __u64 platform_clock_ns(bool is_monotonic);

/* For a line of the time page that has just been copied in. */
INLINE void clock_withhold_counter(struct machine *m, struct data_line *line, __u64 start)
{
	__u32 *mode = (__u32 *)&line->bytes[CLOCK_MODE_OFFSET];

	if (start % PAGE_BYTES & ~CLOCK_OLDER_DATA_OFFSET || line->unknown ||
	    *mode - 1 >= CLOCK_MODE_LAST)
		return;
	*mode = 0;
	m->answers_clock_calls = true;
}

/* What a system call for the time stores, and where. It then returns 0. */
struct clock_reading {
	__u64 address;
	__u64 seconds;
	__u64 fraction;
};

/* Takes a system call's number and first two arguments. False for any call that it cannot answer.
 */
INLINE bool clock_answer(const struct machine *m, struct value number, struct value first,
			 struct value second, struct clock_reading *reading)
{
	bool gives_ns =
		number.bits == CALL_CLOCK_GETTIME && (__u32)first.bits <= CLOCK_ID_MONOTONIC;
	bool gives_us = number.bits == CALL_GETTIMEOFDAY && first.bits && !second.bits;

	if (!m->answers_clock_calls || number.unknown | first.unknown | second.unknown ||
	    !(gives_ns || gives_us))
		return false;

	/* Afresh each time: the walk may have loaded a time that another thread has read since. */
	__u64 ns = platform_clock_ns(gives_ns && (__u32)first.bits == CLOCK_ID_MONOTONIC);

	*reading = (struct clock_reading){ gives_ns ? second.bits : first.bits, ns / NS_PER_S,
					   ns % NS_PER_S / (gives_ns ? 1 : 1000) };
	return true;
}
