/* A loop whose branch odds are known, in two equal copies. */
#pragma once

#include <stdint.h>

#define KNOWN_LOOP_COPIES 2

#define KNOWN_FIRST_COPY_PERCENT 75 /* of all iterations */
#define KNOWN_SKIP_PERCENT 90
#define KNOWN_CALL_PERCENT 25

enum known_branch {
	KNOWN_SKIP,    /* over the instruction at `skipped` */
	KNOWN_NO_CALL, /* over the call */
	KNOWN_CALL,
	KNOWN_RETURN,
	KNOWN_REPEAT,
	KNOWN_BRANCHES,
};

/* Addresses in this process. Only branches that start in [start, end) count as the loop's. */
struct known_loop {
	uint64_t start;
	uint64_t end;
	uint64_t skipped;
	struct {
		uint64_t from;
		uint64_t to;
	} branches[KNOWN_BRANCHES];
};

extern const struct known_loop known_loops[KNOWN_LOOP_COPIES];

void known_loop_run(uint64_t cpu_time_ns);
