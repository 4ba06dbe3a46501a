#include "correction/blocks.h"

#include "binary/span.h"
#include "correction/reader.h"

/* Longer stretches are cut, so that no code makes the work quadratic. */
#define MAX_BLOCK_INSTRUCTIONS 256
/* How many blocks deep unseen code is searched for a way back to seen code... */
#define MAX_UNSEEN_DEPTH 12
/* ...and how many blocks that may take: so many for each seen one, and a few more. */
#define UNSEEN_PER_SEEN 1
#define SPARE_UNSEEN 4096
/* A function that was seen this often, and never to return, is taken not to. */
#define SIGHTINGS_OF_NO_RETURN 8

struct search {
	const struct sightings *sightings;
	struct reader *reader;
	GHashTable *starts; /* the addresses that have been queued */
	GHashTable *runtime;
	GArray *queue; /* uint64_t */
	GArray *blocks;
};

static void enqueue(struct search *search, uint64_t elf_vaddr)
{
	if (elf_vaddr != EDGE_OUTSIDE &&
	    g_hash_table_add(search->starts, GSIZE_TO_POINTER(elf_vaddr)))
		g_array_append_val(search->queue, elf_vaddr);
}

static bool is_start(const struct search *search, uint64_t elf_vaddr)
{
	return g_hash_table_contains(search->starts, GSIZE_TO_POINTER(elf_vaddr));
}

static bool has_target(const struct instruction *instruction)
{
	return instruction->kind == INSTRUCTION_CONDITIONAL_JUMP ||
	       instruction->kind == INSTRUCTION_JUMP ||
	       (instruction->kind == INSTRUCTION_CALL && instruction->displacement);
}

/* Finds `last`. False if no instruction starts at `first`. */
static bool decode_block(const struct search *search, struct basic_block *block)
{
	if (!reader_decode(search->reader, block->first, &block->last))
		return false;
	for (int i = 1; i < MAX_BLOCK_INSTRUCTIONS && block->last.kind <= INSTRUCTION_PADDING;
	     i++) {
		uint64_t end = instruction_end(&block->last);

		if (is_start(search, end) || !reader_decode(search->reader, end, &block->last))
			break;
	}
	return true;
}

static void count_ways_on(const struct sightings *sightings, struct basic_block *block)
{
	const GArray *jumps = sightings->jumps;
	uint64_t last = block->last.elf_vaddr, jumped = 0;
	uint64_t reached = sightings_runs_at(sightings, last);
	uint64_t fallen = sightings_runs_past(sightings, last);

	block->first_jump = address_lower_bound(jumps, last);
	block->jump_count = address_lower_bound(jumps, last + 1) - block->first_jump;
	for (uint32_t i = 0; i < block->jump_count; i++)
		jumped += g_array_index(jumps, struct jump, block->first_jump + i).count;
	block->fallen = (double)fallen;
	/*
	 * A run that ends here may be of a walk that was cut before the branch. A jump may be a
	 * walk's first, whose run is not counted, and would not have been had it gone on.
	 */
	block->taken = (double)MIN(reached - fallen, jumped);
	block->count = ((double)sightings_runs_at(sightings, block->first) + (double)reached) / 2;
	if (block->count <= 0)
		block->count = (double)jumped;
}

/* Of a branch that walks have passed, only the ways that they took are of interest. */
static void enqueue_successors(struct search *search, const struct basic_block *block)
{
	const struct instruction *last = &block->last;
	bool is_passed = last->kind == INSTRUCTION_CONDITIONAL_JUMP &&
			 (block->fallen > 0 || block->taken > 0);

	if (instruction_goes_on(last) && !is_passed)
		enqueue(search, instruction_end(last));
	if (has_target(last) && !is_passed)
		enqueue(search, instruction_target(last));
}

/* Makes blocks of the queue, and of all that runs fall into from there. */
static void take_queue(struct search *search)
{
	g_array_sort(search->queue, address_compare);
	for (unsigned int i = 0; i < search->queue->len; i++) {
		struct basic_block block = { g_array_index(search->queue, uint64_t, i) };

		while (decode_block(search, &block)) {
			count_ways_on(search->sightings, &block);
			g_array_append_val(search->blocks, block);
			block.first = instruction_end(&block.last);
			if (block.fallen <= 0 || !instruction_goes_on(&block.last) ||
			    !g_hash_table_add(search->starts, GSIZE_TO_POINTER(block.first)))
				break;
		}
	}
	g_array_set_size(search->queue, 0);
}

static void enqueue_seen(struct search *search)
{
	array_for_each(const struct run_bound, start, search->sightings->starts)
		enqueue(search, start->elf_vaddr);
	array_for_each(const struct jump, jump, search->sightings->jumps) {
		enqueue(search, jump->to);
		if (jump->from != EDGE_OUTSIDE && !sightings_runs_at(search->sightings, jump->from))
			enqueue(search, jump->from);
		/* A walk that starts in a function returns from a call that it never saw. */
		if (jump->call_size &&
		    !sightings_runs_at(search->sightings, jump->to - jump->call_size))
			enqueue(search, jump->to - jump->call_size);
	}
}

static void explore_unseen(struct search *search)
{
	size_t limit = (1 + UNSEEN_PER_SEEN) * (size_t)search->blocks->len + SPARE_UNSEEN, done = 0;

	for (int depth = 0; depth < MAX_UNSEEN_DEPTH; depth++) {
		while (done < search->blocks->len &&
		       search->blocks->len + search->queue->len < limit)
			enqueue_successors(
				search, &g_array_index(search->blocks, struct basic_block, done++));
		take_queue(search);
	}
}

/* A block may have been decoded before a later one was found to start within it. */
static void split_overlaps(struct search *search)
{
	GArray *blocks = search->blocks;

	g_array_sort(blocks, address_compare);
	for (unsigned int i = 0; i + 1 < blocks->len; i++) {
		struct basic_block *block = &g_array_index(blocks, struct basic_block, i);

		if (block[1].first <= block->last.elf_vaddr && decode_block(search, block))
			count_ways_on(search->sightings, block);
	}
}

uint32_t blocks_index(const GArray *blocks, uint64_t elf_vaddr)
{
	unsigned int index = address_lower_bound(blocks, elf_vaddr);

	return index < blocks->len &&
			       g_array_index(blocks, struct basic_block, index).first == elf_vaddr
		       ? index
		       : NO_BLOCK;
}

static void note_arrivals(GArray *blocks, const struct sightings *sightings)
{
	array_for_each(const struct jump, jump, sightings->jumps) {
		uint32_t index = blocks_index(blocks, jump->to);

		if (index == NO_BLOCK)
			continue;

		struct basic_block *block = &g_array_index(blocks, struct basic_block, index);

		block->is_called |= jump->kind == INSTRUCTION_CALL;
		if (jump->call_size)
			block->returned += (double)jump->count;
		/* A walk's last branch has no run. */
		if (block->count <= 0)
			block->count = (double)jump->count;
	}
}

static struct basic_block *block_or_null(GArray *blocks, uint32_t index)
{
	return index == NO_BLOCK ? NULL : &g_array_index(blocks, struct basic_block, index);
}

static void link_blocks(GArray *blocks)
{
	array_for_each(struct basic_block, block, blocks) {
		const struct instruction *last = &block->last;

		block->target = has_target(last) ? blocks_index(blocks, instruction_target(last))
						 : NO_BLOCK;
		block->next = instruction_goes_on(last)
				      ? blocks_index(blocks, instruction_end(last))
				      : NO_BLOCK;
		if (last->kind == INSTRUCTION_CALL && block->target != NO_BLOCK &&
		    block->next != NO_BLOCK && block_or_null(blocks, block->next)->returned > 0)
			block_or_null(blocks, block->target)->has_returned = true;
	}
}

static enum returning returning_at(const struct search *search, uint64_t elf_vaddr)
{
	return GPOINTER_TO_INT(g_hash_table_lookup(search->runtime, GSIZE_TO_POINTER(elf_vaddr)));
}

static enum returning returning_of(const struct search *search, const struct basic_block *call)
{
	const struct basic_block *callee = block_or_null(search->blocks, call->target);
	const struct basic_block *site = block_or_null(search->blocks, call->next);

	if (!callee)
		return returning_at(search,
				    reader_slot_of(search->reader, call->first, &call->last));
	/* Walks can miss every return of a function, but then they also miss the code after it. */
	if (site && site->count > 0 && !callee->has_returned &&
	    callee->count >= SIGHTINGS_OF_NO_RETURN * search->sightings->unit)
		return RETURNS_NEVER;
	if (returning_at(search, callee->first) != RETURNS_ONCE ||
	    callee->last.kind != INSTRUCTION_INDIRECT_JUMP)
		return returning_at(search, callee->first);
	return returning_at(search, reader_slot_of(search->reader, callee->first, &callee->last));
}

/* What follows a call that never returns is some other code, or the next function. */
static void unlink_dead_ends(const struct search *search)
{
	array_for_each(struct basic_block, block, search->blocks) {
		const struct basic_block *next = block_or_null(search->blocks, block->next);

		if (block->last.kind == INSTRUCTION_CALL)
			block->returning = returning_of(search, block);
		if (block->returning == RETURNS_NEVER ||
		    (next && next->is_called && block->fallen <= 0 && next->returned <= 0))
			block->next = NO_BLOCK;
	}
}

static bool is_at_distance(const GArray *blocks, uint32_t index, uint32_t distance)
{
	return index != NO_BLOCK &&
	       g_array_index(blocks, struct basic_block, index).distance == distance;
}

static void measure_distances(GArray *blocks)
{
	array_for_each(struct basic_block, block, blocks)
		block->distance = block->count > 0 ? 0 : UNREACHABLE;
	for (uint32_t distance = 0; distance < MAX_UNSEEN_DEPTH; distance++) {
		array_for_each(struct basic_block, block, blocks) {
			if (block->distance == UNREACHABLE &&
			    (is_at_distance(blocks, block->next, distance) ||
			     (block->last.kind != INSTRUCTION_CALL &&
			      is_at_distance(blocks, block->target, distance))))
				block->distance = distance + 1;
		}
	}
}

GArray *blocks_find(const struct sightings *sightings, const struct binary *binary)
{
	g_autofree struct reader *reader = reader_create(binary);
	g_autoptr(GHashTable) starts = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) runtime = runtime_find_functions(binary);
	g_autoptr(GArray) queue = array_create(uint64_t);
	GArray *blocks = array_create(struct basic_block);
	struct search search = { sightings, reader, starts, runtime, queue, blocks };

	enqueue_seen(&search);
	take_queue(&search);
	explore_unseen(&search);
	split_overlaps(&search);
	note_arrivals(blocks, sightings);
	link_blocks(blocks);
	unlink_dead_ends(&search);
	measure_distances(blocks);
	return blocks;
}
