/*
 * Usage: block_overlap BINARY EXACT <COUNTS
 *
 * Compares COUNTS, from `export --format counts`, with exact ones. EXACT has a line for each
 * instruction that ran: its ELF virtual address in hex, its count, and how often it was called.
 * Prints four figures:
 *
 *	overlap		the sum over all basic blocks of the smaller of the two shares, in percent
 *	spread		the highest count over the lowest, among functions that run equally often
 *	inner spread	the same, without the highest and the lowest tenth of them
 *	functions	how many those are
 */
#include <err.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../../tests/lib/tool.h"
#include "profile/flow.h"

#define LONGEST_INSTRUCTION 15
/* Functions run equally often if their exact counts are within this ratio. */
#define EQUAL_RATIO 1.01

struct site {
	uint64_t elf_vaddr;
	uint64_t exact;
	bool is_called;
	bool starts_block;
	enum instruction_kind kind;
	double sampled;
};

static int compare_sites(const void *a, const void *b)
{
	return COMPARE(((const struct site *)a)->elf_vaddr, ((const struct site *)b)->elf_vaddr);
}

/* MOVS, CMPS, STOS, LODS or SCAS under REP. */
static bool repeats(const uint8_t *bytes, unsigned int size)
{
	uint8_t opcode = bytes[size - 1];

	return size <= 4 && (memchr(bytes, 0xf3, size - 1) || memchr(bytes, 0xf2, size - 1)) &&
	       (bytes[0] == 0x66 || bytes[0] >= 0xf2) && !memchr(bytes, 0x0f, size) &&
	       opcode >= 0xa4 && opcode <= 0xaf;
}

/* A block ends at a branch, at a gap, or where the count changes. */
static void mark_blocks(GArray *sites, const struct binary *binary)
{
	struct instruction last = { 0 };
	uint64_t last_count = 0;

	array_for_each(struct site, site, sites) {
		uint8_t bytes[LONGEST_INSTRUCTION];
		uint64_t offset;

		site->starts_block = last.kind > INSTRUCTION_PADDING ||
				     instruction_end(&last) != site->elf_vaddr;
		if (!segments_find_offset(binary->segments, site->elf_vaddr, &offset) ||
		    binary_read(binary, offset, bytes, sizeof(bytes)) ||
		    !binary->arch->decode(bytes, sizeof(bytes), site->elf_vaddr, &last))
			errx(EXIT_FAILURE, "no instruction at %lx", site->elf_vaddr);
		site->kind = last.kind;
		/* Callgrind counts each round, but the block runs only as often as it is left. */
		if (binary->arch == &arch_x86_64 && repeats(bytes, last.size) &&
		    site + 1 < (struct site *)sites->data + sites->len)
			site->exact = MIN(site->exact, site[1].exact);
		site->starts_block |= site->exact != last_count;
		last_count = site->exact;
	}
}

static GArray *read_sites(const char *path, const struct binary *binary)
{
	GArray *sites = array_create(struct site);
	FILE *file = fopen(path, "re");
	char line[64];

	if (!file)
		err(EXIT_FAILURE, "cannot open %s", path);
	while (fgets(line, sizeof(line), file)) {
		char *rest;
		struct site site = { .elf_vaddr = strtoull(line, &rest, 16) };

		site.exact = strtoull(rest, &rest, 10);
		site.is_called = strtoull(rest, NULL, 10);
		g_array_append_val(sites, site);
	}
	fclose(file);
	g_array_sort(sites, compare_sites);
	mark_blocks(sites, binary);
	return sites;
}

/* The text starts with the number of runs, and a line of FROM-TO:COUNT for each. */
static struct flow *read_runs(void)
{
	struct flow *flow = flow_create();
	char line[64], *rest;
	uint64_t left = fgets(line, sizeof(line), stdin) ? strtoull(line, NULL, 10) : 0;

	if (!left)
		errx(EXIT_FAILURE, "the counts have no runs");
	for (; left; left--) {
		if (!fgets(line, sizeof(line), stdin) || !strchr(line, '-') || !strchr(line, ':'))
			errx(EXIT_FAILURE, "the counts have fewer runs than they say");

		uint64_t from = strtoull(line, &rest, 16), to = strtoull(rest + 1, &rest, 16);

		flow_append(flow->runs, from, to, strtoull(rest + 1, NULL, 10));
	}
	flow_order(flow);
	return flow;
}

static void count_sites(GArray *sites, const struct flow *flow)
{
	struct site *first = (struct site *)(void *)sites->data, *end = first + sites->len;

	array_for_each(const struct flow_count, run, flow->runs) {
		while (first < end && first->elf_vaddr < run->from)
			first++;
		for (struct site *site = first; site < end && site->elf_vaddr <= run->to; site++)
			site->sampled += (double)run->count;
	}
}

static double overlap_percent(const GArray *sites)
{
	g_autoptr(GArray) blocks = array_create(struct site);
	double exact_sum = 0, sampled_sum = 0, overlap = 0, length = 0;

	/* A block's count is the mean of its instructions'. */
	array_for_each(const struct site, site, sites) {
		if (site->starts_block) {
			g_array_append_val(blocks, *site);
			length = 0;
		}

		struct site *block = &g_array_index(blocks, struct site, blocks->len - 1);

		block->sampled += (site->sampled - block->sampled) / ++length;
	}
	array_for_each(const struct site, block, blocks) {
		exact_sum += (double)block->exact;
		sampled_sum += block->sampled;
	}
	array_for_each(const struct site, block, blocks)
		overlap += MIN((double)block->exact / exact_sum, block->sampled / sampled_sum);
	return 100 * overlap;
}

static int compare_exact(const void *a, const void *b)
{
	return COMPARE(((const struct site *)a)->exact, ((const struct site *)b)->exact);
}

static int compare_sampled(const void *a, const void *b)
{
	return COMPARE(((const struct site *)a)->sampled, ((const struct site *)b)->sampled);
}

/* Their first instructions. A stub that only jumps through a pointer, as in the PLT, is none. */
static GArray *find_functions(const GArray *sites)
{
	GArray *functions = array_create(struct site);

	array_for_each(const struct site, site, sites) {
		if (site->is_called && site->kind != INSTRUCTION_INDIRECT_JUMP)
			g_array_append_val(functions, *site);
	}
	return functions;
}

/* Of the groups of several functions that run equally often, keeps the one with the most calls. */
static void keep_equal_functions(GArray *functions)
{
	const struct site *sorted = (const struct site *)(void *)functions->data;
	unsigned int best_first = 0, best_end = 0;
	uint64_t most_calls = 0;

	g_array_sort(functions, compare_exact);
	for (unsigned int first = 0, end = 0; first < functions->len; first++) {
		while (end < functions->len &&
		       (double)sorted[end].exact <= EQUAL_RATIO * (double)sorted[first].exact)
			end++;

		uint64_t calls = (end - first) * sorted[first].exact;

		if (end - first > 1 && calls > most_calls) {
			most_calls = calls;
			best_first = first;
			best_end = end;
		}
	}
	g_array_set_size(functions, best_end);
	g_array_remove_range(functions, 0, best_first);
}

/* `functions` are ordered by their sampled counts. Infinite if one of them was never seen. */
static double spread(const GArray *functions, unsigned int left_out)
{
	if (!functions->len)
		return NAN;

	double lowest = g_array_index(functions, struct site, left_out).sampled;
	double highest =
		g_array_index(functions, struct site, functions->len - 1 - left_out).sampled;

	return lowest > 0 ? highest / lowest : INFINITY;
}

int main(int argc, char **argv)
{
	auto_ptr(binary) binary = NULL;

	if (argc != 3)
		errx(2, "usage: block_overlap BINARY EXACT <COUNTS");
	must(binary_open, argv[1], &binary);
	must(binary_check_arch, binary);

	g_autoptr(GArray) sites = read_sites(argv[2], binary);
	auto_ptr(flow) flow = read_runs();

	count_sites(sites, flow);

	g_autoptr(GArray) functions = find_functions(sites);

	keep_equal_functions(functions);
	g_array_sort(functions, compare_sampled);
	printf("%.1f %.1f %.1f %u\n", overlap_percent(sites), spread(functions, 0),
	       spread(functions, functions->len / 10), functions->len);
	return EXIT_SUCCESS;
}
