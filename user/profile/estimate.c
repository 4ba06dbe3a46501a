/*
 * All instructions of a basic block run equally often, so its samples divided by its instructions
 * are a first estimate of its count. That is noisy for short blocks, and wrong for slow ones. But
 * what enters a block also leaves it, so each estimate is drawn towards the flow that the block's
 * neighbours send and take, and the flows are then fitted to the new estimates, in rounds.
 *
 * The arithmetic is in integers, which gives the same result on every machine.
 */
#include "profile/estimate.h"

#include "binary/span.h"
#include "profile/profile.h"

#define ROUNDS 192
/* One sample per instruction, while the rounds run. */
#define FIXED_ONE (UINT64_C(1) << 20)

struct block {
	uint64_t first;
	const struct instruction *last;
	uint64_t instructions; /* without padding */
	uint64_t samples;
	bool has_predecessor;
	bool is_fallen_into;
	uint64_t count;
	uint64_t inflow;
	uint64_t outflow;
};

/* An end is NULL where it lies outside the function, or is not known. */
struct arc {
	struct block *source;
	struct block *sink;
	uint64_t flow;
};

static bool jumps_directly(const struct instruction *instruction)
{
	return instruction->kind == INSTRUCTION_JUMP ||
	       instruction->kind == INSTRUCTION_CONDITIONAL_JUMP;
}

static bool stays_in_block(const struct instruction *instruction)
{
	return instruction->kind == INSTRUCTION_PLAIN || instruction->kind == INSTRUCTION_PADDING ||
	       instruction->kind == INSTRUCTION_CALL;
}

static void *find_exactly(const GArray *array, uint64_t address)
{
	size_t index = address_lower_bound(array, address);

	if (index == array->len)
		return NULL;

	void *element = array->data + index * g_array_get_element_size((GArray *)array);

	return address_compare(element, &address) ? NULL : element;
}

static GArray *find_jump_targets(struct code *code, const GArray *ranges)
{
	GArray *targets = array_create(uint64_t);

	array_for_each(const struct span, range, ranges) {
		code_for_each(instruction, code, range->start, range->end) {
			uint64_t target = instruction_target(instruction);

			if (jumps_directly(instruction))
				g_array_append_val(targets, target);
		}
	}
	g_array_sort(targets, address_compare);
	return targets;
}

static GArray *find_blocks(struct code *code, const GArray *ranges, const struct flow *samples)
{
	g_autoptr(GArray) targets = find_jump_targets(code, ranges);
	GArray *blocks = g_array_new(false, true, sizeof(struct block));

	array_for_each(const struct span, range, ranges) {
		struct block *block = NULL;

		code_for_each(instruction, code, range->start, range->end) {
			uint64_t address = instruction->elf_vaddr;
			const struct flow_count *hits = find_exactly(samples->runs, address);

			if (!block || !stays_in_block(block->last) ||
			    find_exactly(targets, address)) {
				g_array_set_size(blocks, blocks->len + 1);
				block = &g_array_index(blocks, struct block, blocks->len - 1);
				block->first = address;
			}
			block->last = instruction;
			block->instructions += instruction->kind != INSTRUCTION_PADDING;
			block->samples += hits ? hits->count : 0;
		}
	}
	g_array_sort(blocks, address_compare);
	return blocks;
}

static void add_arc(GArray *arcs, struct block *source, struct block *sink)
{
	struct arc arc = { source, sink };

	if (sink)
		sink->has_predecessor = true;
	g_array_append_val(arcs, arc);
}

static GArray *find_arcs(const GArray *blocks, const struct block *entry)
{
	GArray *arcs = array_create(struct arc);
	bool has_jump_table = false;

	array_for_each(struct block, block, blocks) {
		const struct instruction *last = block->last;
		struct block *next = find_exactly(blocks, instruction_end(last));

		/* The padding after a jump is never run, and leads nowhere. */
		if (!block->instructions && !block->samples && !block->has_predecessor)
			continue;
		has_jump_table |= last->kind == INSTRUCTION_INDIRECT_JUMP;
		if (jumps_directly(last))
			add_arc(arcs, block, find_exactly(blocks, instruction_target(last)));
		if (instruction_goes_on(last)) {
			add_arc(arcs, block, next);
			if (next)
				next->is_fallen_into = true;
		} else if (last->kind != INSTRUCTION_JUMP) {
			add_arc(arcs, block, NULL);
		}
	}
	/* Jump tables and exception tables are not read, so their targets take what they need. */
	array_for_each(struct block, block, blocks) {
		if (block == entry || !block->has_predecessor ||
		    (has_jump_table && !block->is_fallen_into))
			add_arc(arcs, NULL, block);
	}
	return arcs;
}

static void sum_flows(GArray *blocks, const GArray *arcs)
{
	array_for_each(struct block, block, blocks) {
		block->inflow = 0;
		block->outflow = 0;
	}
	array_for_each(const struct arc, arc, arcs) {
		if (arc->source)
			add_count(&arc->source->outflow, arc->flow);
		if (arc->sink)
			add_count(&arc->sink->inflow, arc->flow);
	}
}

/* The part of `count` that `flow` is of `all`. */
static uint64_t share(uint64_t count, uint64_t flow, uint64_t all)
{
	return all ? (uint64_t)((unsigned __int128)count * flow / all) : 0;
}

static void fit_flows(GArray *blocks, GArray *arcs)
{
	array_for_each(struct arc, arc, arcs) {
		const struct block *source = arc->source, *sink = arc->sink;
		uint64_t sent = source ? share(source->count, arc->flow, source->outflow) : 0;
		uint64_t taken = sink ? share(sink->count, arc->flow, sink->inflow) : 0;

		/* Never zero, from which a share could not grow again. */
		arc->flow = (source && sink ? (sent + taken) / 2 : sent + taken) + 1;
	}
	sum_flows(blocks, arcs);
}

/* The flow through a block weighs as much as `weight` of its own instructions. */
static void draw_counts_to_flows(GArray *blocks, uint64_t weight)
{
	array_for_each(struct block, block, blocks) {
		unsigned __int128 flows = (unsigned __int128)block->inflow + block->outflow;
		unsigned __int128 evidence =
			(unsigned __int128)block->samples * FIXED_ONE + flows * weight / 2;

		block->count = (uint64_t)(evidence / (block->instructions + weight));
	}
}

static void smooth(GArray *blocks, GArray *arcs)
{
	array_for_each(struct block, block, blocks)
		block->count = block->samples * FIXED_ONE / MAX(block->instructions, 1);
	array_for_each(struct arc, arc, arcs)
		arc->flow = 1;
	sum_flows(blocks, arcs);
	/* The flows start as mere guesses, and earn their weight round by round. */
	for (unsigned int round = 1; round <= ROUNDS; round++) {
		fit_flows(blocks, arcs);
		draw_counts_to_flows(blocks, round);
	}
}

static uint64_t final_count(const struct block *block)
{
	uint64_t count = block->count / (FIXED_ONE / ESTIMATE_UNIT);

	return block->samples ? MAX(count, 1) : count;
}

void estimate_function(struct code *code, const GArray *ranges, const struct flow *samples,
		       struct flow *estimate)
{
	g_autoptr(GArray) blocks = find_blocks(code, ranges, samples);
	const struct block *entry =
		find_exactly(blocks, g_array_index(ranges, struct span, 0).start);
	g_autoptr(GArray) arcs = find_arcs(blocks, entry);

	smooth(blocks, arcs);
	array_for_each(const struct block, block, blocks) {
		if (final_count(block))
			flow_append(estimate->runs, block->first, block->last->elf_vaddr,
				    final_count(block));
	}
	if (entry && final_count(entry))
		flow_append(estimate->branches, EDGE_OUTSIDE, entry->first, final_count(entry));
}
