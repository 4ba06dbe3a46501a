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

/* From the kernel's table of x86-64 system calls, and linux/time.h. */
#define CALL_GETTIMEOFDAY 96
#define CALL_CLOCK_GETTIME 228
#define CLOCK_ID_REALTIME 0
#define CLOCK_ID_MONOTONIC 1

/*
 * From include/vdso/datapage.h. The mode follows a 4-byte sequence number, at the start of the
 * page, or 128 bytes in before Linux 6.13. The other of the two places then holds 0. So does the
 * mode of a time namespace's own page, or it is INT_MAX, so walks there read on, into memory that
 * they refuse.
 */
#define CLOCK_MODE_OFFSET 4
#define CLOCK_OLDER_DATA_OFFSET 128
#define CLOCK_MODE_LAST 3 /* after the TSC, KVM's and Xen's page, comes Hyper-V's */

#define NS_PER_S 1000000000ULL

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

/*
 * Leaves the time in LANE_CONTROL and where it goes in LANE_ADDRESS, for the next micro-operation
 * to store. Any other system call ends the walk.
 */
GLOBAL int system_call(struct machine *m)
{
	if (!m || !m->answers_clock_calls)
		return WALK_SYSTEM_CALL;

	__u64 number = m->bits[LANE_RAX], first = m->bits[LANE_RDI], second = m->bits[LANE_RSI];
	bool gives_ns = number == CALL_CLOCK_GETTIME && (__u32)first <= CLOCK_ID_MONOTONIC;
	bool gives_us = number == CALL_GETTIMEOFDAY && first && !second;

	if (m->unknown[LANE_RAX] | m->unknown[LANE_RDI] | m->unknown[LANE_RSI] ||
	    !(gives_ns || gives_us))
		return WALK_SYSTEM_CALL;

	/* Afresh each time: the walk may have loaded a time that another thread has read since. */
	__u64 ns = platform_clock_ns(gives_ns && (__u32)first == CLOCK_ID_MONOTONIC);

	lane_write(m, LANE_CONTROL, known(ns / NS_PER_S));
	lane_write(m, LANE_CONTROL + 1, known(ns % NS_PER_S / (gives_ns ? 1 : 1000)));
	lane_write(m, LANE_ADDRESS, known(gives_ns ? second : first));
	lane_write(m, LANE_RAX, known(0));
	lane_write(m, LANE_RCX, unknown_value());
	lane_write(m, LANE_R11, unknown_value());
	return WALK_GOES_ON;
}
