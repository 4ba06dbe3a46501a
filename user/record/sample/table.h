/* The recorder's side of the kernel table, which include/bpf/table.h lays out. */
#pragma once

#include <bpf/libbpf.h>

#include "base/cleanup.h"
#include "bpf/table.h"

#define TABLE_MIN_SLOTS 64
#define TABLE_MAX_SLOTS (1 << 20)

struct table;

/* Setting up takes privilege: create, prepare an opened object, load it, then connect. */
int table_create(uint32_t slots_or_zero, struct table **table);
int table_prepare(struct table *table, struct bpf_object *object,
		  volatile struct table_config *config);
int table_connect(struct table *table, struct bpf_object *object);
void table_destroy(struct table *table);
DEFINE_AUTO_PTR(table)

/* One more than the highest CPU that has a slice. */
uint32_t table_cpus(const struct table *table);

/* Becomes readable when BPF asks for a drain, and stays so until the next flip or dismissal. */
int table_request_fd(const struct table *table);

/* Discards the requests so far. False if a slice is half full, and so still needs its drain. */
bool table_dismiss_requests(struct table *table);

/*
 * Turns BPF to the other buffer, and waits until no program uses this one. `*totals` sums the
 * slices' headers. table_consume() must follow before the next flip.
 */
int table_flip(struct table *table, struct table_header *totals);

/* The samples since the last flip, give or take those being counted now. */
uint64_t table_pending_samples(const struct table *table);

/* Of the whole run: those of CPUs that were added after the table was made. */
uint64_t table_sliceless_samples(const struct table *table);

/* Of one CPU, in the buffer that the last flip closed. */
uint64_t table_closed_samples(const struct table *table, uint32_t cpu);

typedef void table_visitor(const struct table_slot *slot, uint32_t cpu, void *context);

/* Visits each used slot of the buffer that the last flip closed, and clears it. */
void table_consume(struct table *table, table_visitor *visit, void *context);

/* The same for the open buffer, while no event is enabled. That saves the wait of a flip. */
void table_consume_at_rest(struct table *table, table_visitor *visit, void *context);
