/*
 * Usage: block_overlap BINARY COUNTS <EXACT
 *
 * Prints how much the recorded counts of a binary's basic blocks overlap with exact ones, in
 * percent: the sum over all blocks of the smaller of the two shares. EXACT has a line for each
 * instruction that ran, with its ELF virtual address in hex and its count.
 */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "counts/inputs.h"
#include "profile/flow.h"

#define LONGEST_INSTRUCTION 15

struct site {
	uint64_t elf_vaddr;
	uint64_t exact;
	bool starts_block;
	double sampled;
};

static int compare_sites(const void *a, const void *b)
{
	return COMPARE(((const struct site *)a)->elf_vaddr, ((const struct site *)b)->elf_vaddr);
}

/* A block ends at a branch, at a gap, or where the count changes. */
static void mark_blocks(GArray *sites, const struct binary *binary)
{
	struct instruction last = { 0 };
	uint64_t last_count = 0;

	array_for_each(struct site, site, sites) {
		uint8_t bytes[LONGEST_INSTRUCTION];
		uint64_t offset;

		site->starts_block = last.kind > INSTRUCTION_PADDING || site->exact != last_count ||
				     instruction_end(&last) != site->elf_vaddr;
		last_count = site->exact;
		if (!segments_find_offset(binary->segments, site->elf_vaddr, &offset) ||
		    binary_read(binary, offset, bytes, sizeof(bytes)) ||
		    !instruction_decode(bytes, sizeof(bytes), site->elf_vaddr, &last))
			errx(EXIT_FAILURE, "no instruction at %lx", site->elf_vaddr);
	}
}

static GArray *read_sites(const struct binary *binary)
{
	GArray *sites = g_array_new(false, false, sizeof(struct site));
	char line[64];

	while (fgets(line, sizeof(line), stdin)) {
		char *rest;
		struct site site = { .elf_vaddr = strtoull(line, &rest, 16) };

		site.exact = strtoull(rest, NULL, 10);
		g_array_append_val(sites, site);
	}
	g_array_sort(sites, compare_sites);
	mark_blocks(sites, binary);
	return sites;
}

static void count_sites(GArray *sites, const struct flow *flow)
{
	struct site *first = (struct site *)(void *)sites->data, *end = first + sites->len;

	array_for_each(struct site, site, sites)
		site->sampled = 0;
	array_for_each(const struct flow_count, run, flow->runs) {
		while (first < end && first->elf_vaddr < run->from)
			first++;
		for (struct site *site = first; site < end && site->elf_vaddr <= run->to; site++)
			site->sampled += (double)run->count;
	}
}

static double overlap_percent(GArray *sites, const struct weighed *weighed, const GArray *segments)
{
	auto_destroy(flow) struct flow *flow = flow_from_edges(weighed, segments);
	g_autoptr(GArray) blocks = g_array_new(false, false, sizeof(struct site));
	double exact_sum = 0, sampled_sum = 0, overlap = 0, length = 0;

	count_sites(sites, flow);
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

int main(int argc, char **argv)
{
	auto_destroy(binary) struct binary *binary = NULL;
	g_autoptr(GPtrArray) sums = NULL;

	if (argc != 3)
		errx(2, "usage: block_overlap BINARY COUNTS <EXACT");
	if (binary_open(argv[1], &binary) ||
	    inputs_read((const char *[]){ argv[2], NULL }, NULL, &sums))
		return EXIT_FAILURE;
	for (size_t i = 0; i < sums->len; i++) {
		const struct counts *counts = sums->pdata[i];

		if (strcmp(counts->build_id, binary->build_id) != 0)
			continue;

		g_autoptr(GArray) sites = read_sites(binary);
		auto_destroy(weighed) struct weighed *weighed =
			counts_weigh(counts, WEIGH_BOTH_HALVES);

		printf("%.1f\n", overlap_percent(sites, weighed, binary->segments));
		return EXIT_SUCCESS;
	}
	errx(EXIT_FAILURE, "%s has no counts of %s", argv[2], argv[1]);
}
