/* The run's figures, for the status file, the terminal and rate control. */
#pragma once

#include <stdint.h>

/* The unit is a sample or a table entry, which is a branch or an instruction pointer. */
enum loss {
	LOSS_TABLE_FULL,      /* entries */
	LOSS_TOO_MANY_FILES,  /* entries */
	LOSS_EMPTY_STACK,     /* samples */
	LOSS_UNKNOWN_MAPPING, /* entries */
	LOSS_UNREADABLE_FILE, /* entries */
	LOSS_NEW_CPU,	      /* samples */
	LOSS_BUILD_ID_CLASH,  /* entries */
	LOSS_NOT_SAVED,	      /* entries that could be neither saved nor kept */
	LOSS_THROTTLED,	      /* samples that were never taken, as estimated */
	LOSS_MULTIPLEXED,     /* likewise */
	LOSSES,
};

/* Code that ran, but that no profile could or should improve. This is not loss. */
enum elsewhere {
	ELSEWHERE_GENERATED,
	ELSEWHERE_VDSO,
	ELSEWHERE_KERNEL,
	ELSEWHERE_GUEST,
	ELSEWHERE_EXCLUDED,
	ELSEWHERES,
};

/* The keys of "lost" and "elsewhere" in the status. */
extern const char *const loss_names[LOSSES];
extern const char *const elsewhere_names[ELSEWHERES];

struct totals {
	uint64_t samples;
	uint64_t outsider_ticks;
	uint64_t counted_events; /* by a counter, in all programs */
	uint64_t entries;
	uint64_t lost[LOSSES];
	uint64_t elsewhere[ELSEWHERES]; /* samples */
	uint64_t drains;
	uint64_t target_cpu_ns;
	uint64_t counted_ns;   /* the part of it in which a counter was meant to count */
	uint64_t sampling_ns;  /* interrupts and BPF, which the targets pay for */
	uint64_t outsider_ns;  /* our interrupts of other programs */
	uint64_t switching_ns; /* what branch hardware adds to the machine's context switches */
	uint64_t upkeep_ns; /* following forks, execs and exits, and the clock beside a counter */
	uint64_t idle_ns;   /* interrupts of CPUs that had nothing to do, so no program pays */
	uint64_t daemon_ns; /* the recorder, the broker and the refreshing children */
};

/* All that programs pay in the kernel, be they targets or not. */
static inline uint64_t totals_kernel_ns(const struct totals *totals)
{
	return totals->sampling_ns + totals->outsider_ns + totals->switching_ns + totals->upkeep_ns;
}

static inline double totals_overhead_percent(const struct totals *totals)
{
	if (totals->target_cpu_ns <= totals->sampling_ns)
		return 0;
	/* The kernel charges the targets for our interrupts, which is not their own work. */
	return 100.0 * (double)(totals_kernel_ns(totals) + totals->daemon_ns) /
	       (double)(totals->target_cpu_ns - totals->sampling_ns);
}
