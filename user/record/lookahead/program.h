/* Loading look-ahead's BPF program, and reading its statistics. */
#pragma once

#include <bpf/libbpf.h>

#include "base/cleanup.h"
#include "bpf/walk.h"

#define LOOKAHEAD_DEFAULT_DEPTH WALK_MAX_BRANCHES
/* A walk overruns this by a few dozen steps, and then has its branches to count. */
#define LOOKAHEAD_DEFAULT_TIME_NS 100000

/* In hardware events. Any shorter, and a thread would spend most of its time being walked. */
#define LOOKAHEAD_SHORTEST_PERIOD 50000

struct lookahead {
	struct lookahead_bpf *bpf;
	/* These three are in that, for loading it. */
	struct bpf_object_skeleton *skeleton;
	volatile struct table_config *table_config;
	volatile struct target_config *target_config;
	uint32_t cpus;
	struct walk_statistics *statistics; /* by CPU */
};

/* Generous: ordinary code takes a branch every five to fifteen steps. */
#define LOOKAHEAD_STEPS_PER_BRANCH 48
#define LOOKAHEAD_FEWEST_STEPS 1024

/* `chosen`, with defaults in place of its zeros. */
static inline struct walk_limits lookahead_limits(struct walk_limits chosen)
{
	chosen.depth = chosen.depth ?: LOOKAHEAD_DEFAULT_DEPTH;
	chosen.steps =
		chosen.steps
			?: MAX(chosen.depth * LOOKAHEAD_STEPS_PER_BRANCH, LOOKAHEAD_FEWEST_STEPS);
	chosen.time_ns = chosen.time_ns ?: LOOKAHEAD_DEFAULT_TIME_NS;
	return chosen;
}

/* Setting up takes privilege: create, load the skeleton, then connect. The rest takes none. */
int lookahead_create(const struct walk_limits *limits, uint32_t cpus, struct lookahead **lookahead);

int lookahead_connect(struct lookahead *lookahead);
void lookahead_destroy(struct lookahead *lookahead);
DEFINE_AUTO_PTR(lookahead)

/* Call it now and then, since a time service may tell the kernel of leap seconds at any moment. */
void lookahead_follow_clock(struct lookahead *lookahead);

/* Summed over all CPUs. */
struct walk_statistics lookahead_statistics(const struct lookahead *lookahead);
