/*
 * An edge is a branch and the run after it, but the fit says only how often each block and each
 * branch ran. So a sweep through the code opens a run for each branch that arrives, and closes the
 * newest runs for each that leaves. Any pairing gives the same counts, and this one makes few
 * edges.
 */
#include "correction/edges.h"

#include "binary/span.h"

struct sweep {
	const GArray *segments;
	double scale;
	GArray *edges;
	GArray *open; /* struct weighted_edge, at ELF virtual addresses and without `next` */
	uint64_t open_count;
};

/* Any flow gives at least 1, since compilers take 0 for code that is cold. */
static uint64_t count_of(const struct sweep *sweep, double flow)
{
	return flow > 0 ? (uint64_t)MAX(flow * sweep->scale + 0.5, 1) : 0;
}

static uint64_t offset_of(const struct sweep *sweep, uint64_t address)
{
	if (address < EDGE_NONE)
		segments_find_offset(sweep->segments, address, &address);
	return address;
}

static void add_edge(struct sweep *sweep, uint64_t from, uint64_t to, uint64_t next, uint64_t count)
{
	struct weighted_edge item = {
		{ offset_of(sweep, from), offset_of(sweep, to), offset_of(sweep, next) }, count
	};

	if (count)
		g_array_append_val(sweep->edges, item);
}

static void open_run(struct sweep *sweep, uint64_t from, uint64_t to, uint64_t count)
{
	struct weighted_edge run = { { from, to }, count };

	sweep->open_count += count;
	if (count)
		g_array_append_val(sweep->open, run);
}

static void close_runs(struct sweep *sweep, uint64_t last, uint64_t count_to_keep)
{
	while (sweep->open_count > count_to_keep) {
		struct weighted_edge *run =
			&g_array_index(sweep->open, struct weighted_edge, sweep->open->len - 1);
		uint64_t count = MIN(run->count, sweep->open_count - count_to_keep);

		add_edge(sweep, run->edge.from, run->edge.to, last, count);
		sweep->open_count -= count;
		run->count -= count;
		if (!run->count)
			g_array_set_size(sweep->open, sweep->open->len - 1);
	}
}

static double transfer_flow(const struct network *network, const struct transfer *transfer)
{
	const struct node *node = &g_array_index(network->nodes, struct node, transfer->node);

	return transfer->share * node_arm_flow(node, transfer->arm);
}

/* What does not fit into the block's count is a branch without a run. */
static void arrive(struct sweep *sweep, const struct network *network,
		   const struct transfer *transfer, uint64_t room)
{
	uint64_t count = count_of(sweep, transfer_flow(network, transfer));

	open_run(sweep, transfer->from, transfer->to, MIN(count, room));
	add_edge(sweep, transfer->from, transfer->to, EDGE_NONE, count - MIN(count, room));
}

static const struct node *node_of_block(const struct network *network, uint32_t block)
{
	return &g_array_index(network->nodes, struct node, network->block_nodes[block]);
}

static double flow_falling_on(const struct network *network, const GArray *blocks, uint32_t index)
{
	const struct basic_block *block = &g_array_index(blocks, struct basic_block, index);
	const struct node *node = node_of_block(network, index);

	if (node->arms[0] == NO_NODE || block->next != index + 1 ||
	    block->last.kind == INSTRUCTION_CALL)
		return 0;
	return MIN(node_arm_flow(node, 0), node_of_block(network, index + 1)->flow);
}

/* The flow that the edges will stand for: of branches, and of runs that start without one. */
static double flow_of_edges(const struct network *network, const GArray *blocks)
{
	double branched = 0, entered = 0;

	array_for_each(const struct transfer, transfer, network->transfers)
		branched += transfer_flow(network, transfer);
	for (uint32_t i = 0; i < blocks->len; i++) {
		if (network->block_nodes[i] != NO_NODE)
			entered += node_of_block(network, i)->flow -
				   flow_falling_on(network, blocks, i);
	}
	return MAX(branched, entered);
}

GArray *edges_of_network(struct network *network, const GArray *blocks, const GArray *segments,
			 uint64_t total)
{
	g_autoptr(GArray) open = array_create(struct weighted_edge);
	struct sweep sweep = { segments, (double)total / flow_of_edges(network, blocks),
			       array_create(struct weighted_edge), open };
	GArray *transfers = network->transfers;
	unsigned int done = 0;

	g_array_sort(transfers, address_compare);
	for (uint32_t i = 0; i < blocks->len; i++) {
		const struct basic_block *block = &g_array_index(blocks, struct basic_block, i);

		if (network->block_nodes[i] == NO_NODE)
			continue;

		uint64_t count = count_of(&sweep, node_of_block(network, i)->flow);

		for (; done < transfers->len; done++) {
			const struct transfer *transfer =
				&g_array_index(transfers, struct transfer, done);

			if (transfer->to > block->first)
				break;
			arrive(&sweep, network, transfer,
			       transfer->to == block->first ? count - sweep.open_count : 0);
		}
		open_run(&sweep, EDGE_NONE, block->first, count - sweep.open_count);
		close_runs(&sweep, block->last.elf_vaddr,
			   count_of(&sweep, flow_falling_on(network, blocks, i)));
	}
	for (; done < transfers->len; done++)
		arrive(&sweep, network, &g_array_index(transfers, struct transfer, done), 0);
	return sweep.edges;
}
