/* Usage: table_designs TRACE. Prints the nanoseconds per sample of each design; see `table`. */
#include <bpf/bpf.h>
#include <err.h>
#include <stdlib.h>
#include <string.h>

#include "../../tests/lib/trace.h"
#include "base/clock.h"
#include "counts/counts.h"
#include "record/sample/table.h"
#include "table_designs.h"

#include "scripts/bench/table_designs.skel.h"

#define ROUNDS 7
#define SAMPLES_PER_ROUND 10000 /* ten seconds at 1 kHz, which is one drain */
#define SAMPLES_PER_RING_READ 500
#define EVICTION_BYTES (2 << 20) /* more than a core's own caches */
#define CACHE_LINE 64

struct bench {
	struct table_designs_bpf *bpf;
	struct table *table;
	struct ring_buffer *ring;
	struct stratum *stratum;
	const struct trace *trace;
	uint64_t counted; /* branches that reached user space */
};

struct cost {
	double interrupt_ns;
	double user_ns;
};

static void add_edge(struct bench *bench, struct edge edge, uint64_t count)
{
	stratum_add(bench->stratum, &(struct edge_count){ .edge = edge, .count = { count } });
	bench->counted += count;
}

static void count_slot(const struct table_slot *slot, uint32_t cpu, void *bench)
{
	add_edge(bench, (struct edge){ slot->from, slot->to, slot->run },
		 slot->count[0] + slot->count[1]);
}

static int count_ring_record(void *bench, void *data, size_t size)
{
	const struct bench_call *call = data;

	for (size_t i = 0; i < call->depth; i++)
		add_edge(bench,
			 (struct edge){ call->entries[i][0], call->entries[i][1],
					i ? call->entries[i - 1][0] : EDGE_NONE },
			 1);
	return 0;
}

/* Returns the CPU time that it took. */
static uint64_t collect(struct bench *bench, enum design design)
{
	uint64_t start_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);

	if (design == DESIGN_TABLE && !table_flip(bench->table, &(struct table_header){ 0 }))
		table_consume(bench->table, count_slot, bench);

	if (design == DESIGN_RING)
		ring_buffer__consume(bench->ring);
	return clock_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns;
}

static void evict_caches(void)
{
	static volatile char filler[EVICTION_BYTES];

	for (size_t i = 0; i < sizeof(filler); i += CACHE_LINE)
		filler[i]++;
}

static struct cost run_round(struct bench *bench, enum design design, bool evict)
{
	const GArray *stacks = bench->trace->stacks;
	struct bench_call *call = &bench->bpf->bss->call;
	uint64_t interrupt_ns = 0, user_ns = 0, branches = 0;

	bench->counted = 0;
	for (size_t i = 0; i < SAMPLES_PER_ROUND; i++) {
		const struct trace_stack *stack =
			&g_array_index(stacks, struct trace_stack, i * 7919 % stacks->len);
		LIBBPF_OPTS(bpf_test_run_opts, options);

		if (evict)
			evict_caches();
		memcpy(call->entries, stack->branches, sizeof(call->entries));
		call->depth = stack->depth;
		call->design = design;
		if (bpf_prog_test_run_opts(bpf_program__fd(bench->bpf->progs.run_design), &options))
			err(EXIT_FAILURE, "cannot run the program");
		interrupt_ns += call->elapsed_ns;
		branches += stack->depth;
		if (design == DESIGN_RING && i % SAMPLES_PER_RING_READ == 0)
			user_ns += collect(bench, design);
	}
	user_ns += collect(bench, design);
	if (design != DESIGN_NOTHING && bench->counted != branches)
		errx(EXIT_FAILURE, "design %d counted %lu of %lu branches", design, bench->counted,
		     branches);
	return (struct cost){ (double)interrupt_ns / SAMPLES_PER_ROUND,
			      (double)user_ns / SAMPLES_PER_ROUND };
}

static int compare_costs(const void *a, const void *b)
{
	return COMPARE(((const struct cost *)a)->interrupt_ns,
		       ((const struct cost *)b)->interrupt_ns);
}

static void report(struct bench *bench, bool evict)
{
	static const char *const names[] = { NULL, "table", "ring buffer" };
	struct cost costs[DESIGNS][ROUNDS];

	for (int round = 0; round < ROUNDS; round++) {
		for (int design = 0; design < DESIGNS; design++)
			costs[design][round] = run_round(bench, design, evict);
	}
	for (int design = 0; design < DESIGNS; design++) {
		qsort(costs[design], ROUNDS, sizeof(struct cost), compare_costs);

		struct cost median = costs[design][ROUNDS / 2];

		median.interrupt_ns -= costs[DESIGN_NOTHING][ROUNDS / 2].interrupt_ns;
		if (names[design])
			printf("%-8s %-14s %10.0f %10.0f %10.0f\n", evict ? "evicted" : "warm",
			       names[design], median.interrupt_ns, median.user_ns,
			       median.interrupt_ns + median.user_ns);
	}
}

int main(int argc, char **argv)
{
	if (argc != 2)
		errx(2, "usage: table_designs TRACE");

	auto_ptr(trace) trace = trace_read(argv[1]);
	auto_ptr(counts) counts = counts_create("00", "");
	struct bench bench = {
		.bpf = table_designs_bpf__open(),
		.stratum = counts_stratum(counts, SOURCE_LBR, "", 1, 1),
		.trace = trace,
	};

	if (!bench.bpf || table_create(0, &bench.table) ||
	    table_prepare(bench.table, bench.bpf->obj, &bench.bpf->rodata->config) ||
	    table_designs_bpf__load(bench.bpf) || table_connect(bench.table, bench.bpf->obj))
		errx(EXIT_FAILURE, "cannot load the BPF program; run as root");
	bench.ring = ring_buffer__new(bpf_map__fd(bench.bpf->maps.ring), count_ring_record, &bench,
				      NULL);

	printf("%-8s %-14s %10s %10s %10s\n", "caches", "design", "interrupt", "user", "total");
	report(&bench, false);
	report(&bench, true);
	ring_buffer__free(bench.ring);
	table_destroy(bench.table);
	table_designs_bpf__destroy(bench.bpf);
	return EXIT_SUCCESS;
}
