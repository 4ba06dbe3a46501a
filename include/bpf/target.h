/* Who is a target, as both BPF and the recorder see it. Pids are those of the recorder's namespace.
 */
#pragma once

#include <linux/types.h>

#include "kernel_path.h"

enum target_kind {
	TARGET_FAMILY,	/* the members, and all that they start */
	TARGET_PROGRAM, /* likewise, and a process becomes a member by executing the program */
	TARGET_CGROUP,
	TARGET_NAMESPACE, /* all that the recorder's PID namespace shows */
	TARGET_MACHINE,	  /* every task, even an idle one, since that handles interrupts */
};

/* Fixed before a program is loaded. */
struct target_config {
	__u32 kind;
	__u32 pid_namespace; /* the inode number of the recorder's; 0 for the root namespace */
	__u32 page_shift;    /* AArch64 kernels have pages of 4, 16 or 64 KB */
	__u32 tick_ns;	     /* of the kernel's own tick */
};

#define TARGET_PID_LIMIT (1 << 22) /* the kernel's PID_MAX_LIMIT */
#define TARGET_PROGRAM_PATHS 2	   /* as it was typed, and without links */

struct target_program {
	__u64 name_length; /* of the file's own name */
	struct kernel_path path;
};

/* The recorder maps this. */
struct target_state {
	__u32 recorder_pid;
	__u32 command_pid; /* or 0 */
	__u64 is_on_trial; /* the only event is on the recorder's own thread, which is the target */
	struct target_program programs[TARGET_PROGRAM_PATHS];
	/* A bit for each pid. Only atomic operations may change it. */
	__u64 members[TARGET_PID_LIMIT / 64];
};

#define PARTS_OF_A_SAMPLE 64

/* Per CPU, since the program was loaded. */
struct target_tally {
	__u64 outsider_ticks;	/* of the sampling event */
	__u64 clock_ticks;	/* of the timer that runs beside a hardware event */
	__u64 user_clock_ticks; /* those of them that were in user mode */
	__u64 outsider_clock_ticks;
	__u64 following_ns; /* spent on forks, execs and exits */
	/* What the kernel's limit on the rate withheld, in parts of a sample. */
	__u64 throttled;
	__u64 outsider_throttled;
	/* At the last tick of the sampling event. */
	__u64 last_tick_ns;
	__u64 interrupts;    /* since the kernel's own last tick */
	__u64 first_tick_ns; /* of those */
};
