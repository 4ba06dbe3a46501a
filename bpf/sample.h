/*
 * Counting one sample in the table. A source calls sample_begin(), then sample_count() for each
 * branch, then sample_end(). The kernel never nests these programs on one CPU.
 */
#pragma once

#include "bpf/table.h"
#include "kernel.h"

const volatile struct table_config config;

/* At the half load that asks for a drain, 32 probes all fail once in four billion times. */
#define TABLE_PROBES 32

/* Its one entry is the active buffer. An update returns only when no program uses the old one. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY_OF_MAPS);
	__uint(max_entries, 1);
	__uint(key_size, sizeof(__u32));
	__uint(value_size, sizeof(__u32));
} active_buffer SEC(".maps");

/* Wakes the recorder when a slice is half full, or the kernel throttles an event. */
struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, 4096);
} drain_requests SEC(".maps");

/* Counts the samples of CPUs that were added after the table was sized. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, __u64);
} sliceless SEC(".maps");

struct sample {
	struct table_slice *slice;
	__u64 start_ns;
	__u32 half;
	__u32 weight; /* what each branch adds to its count; 1 unless the source changes it */
};

static __always_inline bool sample_begin(struct sample *sample)
{
	__u32 zero = 0;
	__u32 cpu = bpf_get_smp_processor_id();
	void *buffer = bpf_map_lookup_elem(&active_buffer, &zero);

	sample->start_ns = bpf_ktime_get_ns();
	sample->slice = buffer ? bpf_map_lookup_elem(buffer, &cpu) : NULL;
	if (!sample->slice) {
		__u64 *lost = bpf_map_lookup_elem(&sliceless, &zero);

		if (lost)
			__sync_fetch_and_add(lost, 1);
		return false;
	}
	sample->slice->header.samples++;
	sample->weight = 1;
	sample->half = bpf_get_prandom_u32() & 1;
	return true;
}

/* `from` and `to` are places. `mispredicted` is 0 or 1. */
static __always_inline void sample_count(const struct sample *sample, __u64 from, __u64 to,
					 __u32 run, __u32 mispredicted)
{
	struct table_slice *slice = sample->slice;
	__u64 hash = (from * 0x9e3779b97f4a7c15 ^ to ^ (__u64)run << 32) * 0xd6e8feb86659fd93;
	/* Double hashing: linear probing builds clusters that would overflow at half load. */
	__u64 stride = hash >> 24 | 1;
	/* A sample's branches are near each other. So are their first slots, to share pages. */
	__u64 position = to / 8 + (hash >> 61) + (to >> PLACE_OFFSET_BITS) * 0x9e3779b1;

#pragma nounroll
	for (int probe = 0; probe < TABLE_PROBES; probe++, position += stride) {
		struct table_slot *slot = &slice->slots[position & (config.slots - 1)];
		__u64 difference = (slot->from ^ from) | (slot->to ^ to) | (slot->run ^ run);

		/* One comparison rather than three, for the verifier's sake. */
		barrier_var(difference);
		if (difference) {
			if (slot->run != TABLE_RUN_EMPTY)
				continue;
			slot->from = from;
			slot->to = to;
			slot->run = run;
			slice->header.used_slots++;
		}
		slot->count[0] += sample->weight * (sample->half ^ 1);
		slot->count[1] += sample->weight * sample->half;
		slot->mispredicts += mispredicted;
		return;
	}
	slice->header.lost += sample->weight;
}

/* False if the ring's lock is busy, as it can be in an NMI. */
static __always_inline bool request_drain(void)
{
	__u64 nothing = 0;

	return !bpf_ringbuf_output(&drain_requests, &nothing, sizeof(nothing), BPF_RB_FORCE_WAKEUP);
}

static __always_inline void sample_end(const struct sample *sample)
{
	struct table_header *header = &sample->slice->header;

	if (header->used_slots >= config.slots / 2 && !header->drain_requested)
		header->drain_requested = request_drain();
	header->busy_ns += bpf_ktime_get_ns() - sample->start_ns;
}
