/* The events of a recording, whose attributes say how its records are laid out. */
#pragma once

#include "counts/counts.h"
#include "perfdata/layout.h"

#define TIME_UNKNOWN UINT64_MAX

#define OBJECTION_TO_MISHAPS                                                                    \
	"samples caches, misses or stalls, which do not tell how often code runs; record with " \
	"perf record -b, or -e cycles"

/*
 * In frequency mode the kernel keeps changing the period. Samples whose periods lie within half an
 * octave form a band, and the bands are counted apart, so that each can get its weight.
 */
#define BAND_BITS 7

struct band {
	uint64_t samples;
	double period_sum;
};

struct event {
	struct perf_event_attr attr;
	uint32_t index;
	char *name;
	enum source source;
	char *objection;  /* why its samples make no profile, with the remedy; NULL if they do */
	bool is_doubtful; /* we do not know what it counts */

	/* Of its samples so far. */
	uint64_t samples;
	struct band bands[1 << BAND_BITS];
	uint32_t depth;
};

struct events {
	GPtrArray *all; /* struct event */
	GHashTable *by_id;
	bool any_runs_backward; /* perf record --overwrite */
};

struct sample {
	struct event *event;
	uint64_t ip;
	uint32_t pid;
	uint64_t time_ns; /* or TIME_UNKNOWN */
	uint64_t period;
	unsigned int band;
	bool counts_kernel; /* rather than user space */
	uint64_t depth;
	const uint8_t *branches; /* struct perf_branch_entry, newest first, unaligned */
};

void events_init(struct events *events);
void events_deinit(struct events *events);

bool events_add(struct events *events, struct reader attr, struct reader ids, GError **error);

/* Fails with the first objection if no event's samples can be used. */
bool events_check(const struct events *events, GError **error);

/* Whether they record branches, and none in user space. */
bool events_are_of_kernel(const struct events *events);

bool events_parse_sample(const struct events *events, struct reader body, struct sample *sample,
			 GError **error);

/* The time at the end of any other record of the kernel's, or TIME_UNKNOWN. */
uint64_t events_record_time(const struct events *events, struct reader body);

/* The fixed period, or else the band's mean, coarsened so that like recordings share a stratum. */
uint64_t event_period(const struct event *event, unsigned int band);

/* The CPU time that one sample stands for; 0 if the recording does not tell. */
uint64_t event_sample_ns(const struct event *event);
