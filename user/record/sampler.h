/* A source, ready to use: its BPF program, the table that it fills, and the events it runs on. */
#pragma once

#include "broker/broker.h"
#include "lookahead/source.h"
#include "record/options.h"
#include "record/pmu.h"
#include "record/table.h"

struct sampler {
	enum source source;
	char *reason; /* why this source; NULL if the user named it */
	char *event;
	bool on_timer; /* periods are nanoseconds, rather than hardware events */
	uint32_t depth;
	struct cpu cpu;

	/* Every thread gets each of these: one for each kind of core. They start disabled. */
	struct broker_event events[MAX_PMUS];
	size_t event_count;

	uint64_t interrupt_ns; /* what a sample costs the target, apart from the program */
	uint64_t program_ns;   /* a first guess at the program's share */
	struct table *table;
	struct lookahead *lookahead; /* NULL for other sources */
	void *skeleton;
	GDestroyNotify skeleton_destroy;
};

/*
 * Loads the source that `options` names or, for SOURCE_AUTO, the best that works. Takes privilege.
 * Logs why it fails.
 */
int sampler_create(const struct record_options *options, struct sampler **sampler);
void sampler_destroy(struct sampler *sampler);
DEFINE_AUTO_DESTROY(sampler)
