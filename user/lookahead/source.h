/* The recorder's half of the `lookahead` source: it decodes what walks ask for. */
#pragma once

#include <bpf/libbpf.h>

#include "base/cleanup.h"
#include "walk.h"

#define LOOKAHEAD_ONE_PROGRAM_ARENA_BYTES (16 << 20)
#define LOOKAHEAD_DEFAULT_DEPTH WALK_MAX_BRANCHES
/* A walk overruns this by at most one round of steps, and then has its branches to count. */
#define LOOKAHEAD_DEFAULT_TIME_NS 100000

/* In hardware events. Any shorter, and a thread would spend most of its time being walked. */
#define LOOKAHEAD_SHORTEST_PERIOD 50000

struct lookahead;
struct table_config;

/* `chosen`, with defaults in place of its zeros. */
struct walk_limits lookahead_limits(struct walk_limits chosen);

/* Setting up takes privilege: create, load the skeleton, then connect. The rest takes none. */
int lookahead_create(const struct walk_limits *limits, struct lookahead **lookahead);
struct bpf_object_skeleton *lookahead_skeleton(struct lookahead *lookahead);
volatile struct table_config *lookahead_table_config(struct lookahead *lookahead);
int lookahead_connect(struct lookahead *lookahead);
void lookahead_destroy(struct lookahead *lookahead);
DEFINE_AUTO_DESTROY(lookahead)

/* Readable while walks wait for code. Each call of lookahead_decode() serves a few of them. */
int lookahead_request_fd(const struct lookahead *lookahead);
void lookahead_decode(struct lookahead *lookahead);

/* Summed over all CPUs. */
struct walk_statistics lookahead_statistics(const struct lookahead *lookahead);
