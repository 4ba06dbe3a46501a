/* The run's figures, for the status file, the terminal and rate control. */
#pragma once

#include <stdint.h>

/* The unit is a sample or a table entry, which is a branch or an instruction pointer. */
enum loss {
	LOSS_TABLE_FULL,      /* entries */
	LOSS_TOO_MANY_IMAGES, /* samples */
	LOSS_EMPTY_STACK,     /* samples */
	LOSS_UNKNOWN_PROCESS, /* entries, as are the next three */
	LOSS_UNKNOWN_MAPPING,
	LOSS_REMAPPED,
	LOSS_UNREADABLE_FILE,
	LOSS_SIDEBAND,	     /* reports of forks, execs and mappings */
	LOSS_NEW_CPU,	     /* samples */
	LOSS_BUILD_ID_CLASH, /* entries */
	LOSSES,
};

/* Code that ran, but that no profile could or should improve. This is not loss. */
enum elsewhere {
	ELSEWHERE_GENERATED,
	ELSEWHERE_VDSO,
	ELSEWHERE_KERNEL,
	ELSEWHERE_GUEST,
	ELSEWHERE_MOVED_TEXT,
	ELSEWHERE_EXCLUDED,
	ELSEWHERES,
};

/* The keys of "lost" and "elsewhere" in the status. */
extern const char *const loss_names[LOSSES];
extern const char *const elsewhere_names[ELSEWHERES];

struct totals {
	uint64_t samples;
	uint64_t entries;
	uint64_t lost[LOSSES];
	uint64_t elsewhere[ELSEWHERES]; /* samples */
	uint64_t drains;
	uint64_t target_cpu_ns;
	uint64_t sampling_ns; /* interrupts and BPF, which the targets pay for */
	uint64_t daemon_ns;   /* the recorder, the broker and the refreshing children */
	uint64_t decoding_ns; /* the part of daemon_ns that walks asked for */
};

static inline double totals_overhead_percent(const struct totals *totals)
{
	if (totals->target_cpu_ns <= totals->sampling_ns)
		return 0;
	/* The kernel charges the targets for our interrupts, which is not their own work. */
	return 100.0 * (double)(totals->sampling_ns + totals->daemon_ns) /
	       (double)(totals->target_cpu_ns - totals->sampling_ns);
}
