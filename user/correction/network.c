#include "correction/network.h"

#include "correction/loops.h"
#include "correction/throws.h"

/* What an arm counts for that no walk took, but that flow may have. */
#define GUESSED_SIGHTINGS 0.5
/* And the other arm, which leads nowhere. Without it, guesses could close a loop for ever. */
#define DOUBTED_SIGHTINGS 0.2

struct builder {
	struct network *network;
	const GArray *blocks;
	const struct sightings *sightings;
	GArray *pending;   /* uint32_t: blocks whose nodes have no arms yet */
	uint32_t *callers; /* for each block, the node of the call that returns to it, or NO_NODE */
};

static struct node *node_at(const struct builder *builder, uint32_t index)
{
	return &g_array_index(builder->network->nodes, struct node, index);
}

static const struct basic_block *block_at(const struct builder *builder, uint32_t index)
{
	return &g_array_index(builder->blocks, struct basic_block, index);
}

static double in_sightings(const struct builder *builder, double count)
{
	return count / builder->sightings->unit;
}

static uint32_t add_node(struct builder *builder, double raw, double guess)
{
	struct node node = { { NO_NODE, NO_NODE }, .returns = 1, .raw = raw, .flow = guess };

	g_array_append_val(builder->network->nodes, node);
	return builder->network->nodes->len - 1;
}

/* An unseen block gets a node only once flow reaches it, which is then about `guess`. */
static uint32_t node_of_block(struct builder *builder, uint32_t index, double guess)
{
	if (index == NO_BLOCK)
		return NO_NODE;

	uint32_t *node = &builder->network->block_nodes[index];
	double raw = in_sightings(builder, block_at(builder, index)->count);

	if (*node == NO_NODE) {
		*node = add_node(builder, raw, raw > 0 ? raw : guess);
		g_array_append_val(builder->pending, index);
	}
	return *node;
}

/* Adding a node moves the others, so this takes indices. */
static void set_arm(struct builder *builder, uint32_t node, unsigned int arm, uint32_t head)
{
	node_at(builder, node)->arms[arm] = head;
}

static void lead_to_block(struct builder *builder, uint32_t node, unsigned int arm, uint32_t block)
{
	set_arm(builder, node, arm,
		node_of_block(builder, block, node_arm_flow(node_at(builder, node), arm)));
}

static void set_choice(struct builder *builder, uint32_t index, double first, double second)
{
	struct node *node = node_at(builder, index);

	node->chosen[0] = first;
	node->chosen[1] = second;
	node->odds = second / (first + second);
}

static void add_transfer(struct builder *builder, uint64_t from, uint64_t to, uint32_t node,
			 unsigned int arm, double share)
{
	struct transfer transfer = { to, from, node, arm, share };

	g_array_append_val(builder->network->transfers, transfer);
}

static double sum_jumps(const struct builder *builder, const struct jump *jumps, size_t count)
{
	double sum = 0;

	for (size_t i = 0; i < count; i++)
		sum += (double)jumps[i].count;
	return in_sightings(builder, sum);
}

/* Divides an arm's flow among the targets of an indirect branch. */
static void lead_to_targets(struct builder *builder, uint32_t node, unsigned int arm,
			    const struct jump *jumps, size_t count)
{
	if (count == 1) {
		lead_to_block(builder, node, arm, blocks_index(builder->blocks, jumps->to));
		add_transfer(builder, jumps->from, jumps->to, node, arm, 1);
		return;
	}

	size_t half = count / 2;
	uint32_t fork = add_node(builder, 0, node_arm_flow(node_at(builder, node), arm));

	set_arm(builder, node, arm, fork);
	set_choice(builder, fork, sum_jumps(builder, jumps, half),
		   sum_jumps(builder, jumps + half, count - half));
	lead_to_targets(builder, fork, 0, jumps, half);
	lead_to_targets(builder, fork, 1, jumps + half, count - half);
}

static uint32_t distance_of(const struct builder *builder, uint32_t block)
{
	return block == NO_BLOCK ? UNREACHABLE : block_at(builder, block)->distance;
}

/* The sightings of each way on from a conditional jump; 0 for one that is not to be followed. */
static void weigh_ways(const struct builder *builder, const struct basic_block *block,
		       double ways[2])
{
	const uint32_t heads[] = { block->next, block->target };
	uint32_t nearest = MIN(distance_of(builder, heads[0]), distance_of(builder, heads[1]));

	ways[0] = in_sightings(builder, block->fallen);
	ways[1] = in_sightings(builder, block->taken);
	if (ways[0] > 0 || ways[1] > 0)
		return;
	/* No walk got past it, so it is taken to lead to the nearest code that was seen. */
	for (int arm = 0; arm < 2; arm++) {
		if (nearest != UNREACHABLE && distance_of(builder, heads[arm]) == nearest)
			ways[arm] = GUESSED_SIGHTINGS;
	}
}

static void connect_block(struct builder *builder, uint32_t index)
{
	const struct basic_block *block = block_at(builder, index);
	const struct instruction *last = &block->last;
	uint32_t node = builder->network->block_nodes[index];
	/* An unseen block surely ran if flow reached it, but what comes after it may be a guess. */
	double goes_on = block->distance != UNREACHABLE, ways[2] = { goes_on, goes_on };

	node_at(builder, node)->is_call = last->kind == INSTRUCTION_CALL;
	if (last->kind == INSTRUCTION_CONDITIONAL_JUMP) {
		weigh_ways(builder, block, ways);
		if (ways[0] > 0 && ways[1] > 0)
			set_choice(builder, node, ways[0], ways[1]);
		else if (block->fallen + block->taken <= 0 && ways[0] + ways[1] > 0)
			set_choice(builder, node, MAX(ways[0], DOUBTED_SIGHTINGS),
				   MAX(ways[1], DOUBTED_SIGHTINGS));
	}
	if (ways[0] > 0 && block->next != NO_BLOCK) {
		lead_to_block(builder, node, 0, block->next);
		if (last->kind == INSTRUCTION_CALL)
			builder->callers[block->next] = node;
	}
	if (ways[1] > 0 && block->target != NO_BLOCK) {
		lead_to_block(builder, node, 1, block->target);
		add_transfer(builder, last->elf_vaddr, instruction_target(last), node, 1, 1);
	}
	if (!block->jump_count || block->target != NO_BLOCK)
		return;

	const struct jump *jumps =
		&g_array_index(builder->sightings->jumps, struct jump, block->first_jump);
	const struct jump *final = jumps + block->jump_count - 1;

	/* The odds of a return favour the callers that are seen most. So the calls feed their
	 * sites. */
	if (last->kind != INSTRUCTION_RETURN)
		lead_to_targets(builder, node, 1, jumps, block->jump_count);
	else if (final->to == EDGE_OUTSIDE)
		add_transfer(builder, final->from, final->to, node, 1,
			     sum_jumps(builder, final, 1) /
				     sum_jumps(builder, jumps, block->jump_count));
}

static void connect_pending(struct builder *builder)
{
	for (unsigned int i = 0; i < builder->pending->len; i++)
		connect_block(builder, g_array_index(builder->pending, uint32_t, i));
	g_array_set_size(builder->pending, 0);
}

/* A return has the flow of its call. A callback or a landing pad has a source of its own. */
static void connect_arrival(struct builder *builder, const struct jump *jump)
{
	uint32_t index = blocks_index(builder->blocks, jump->to);

	if (index == NO_BLOCK)
		return;

	const struct basic_block *site = block_at(builder, index);

	if (jump->call_size && builder->callers[index] == NO_NODE && index &&
	    site[-1].next == index && site[-1].last.kind == INSTRUCTION_CALL) {
		node_of_block(builder, index - 1, in_sightings(builder, site->returned));
		connect_pending(builder);
	}
	if (jump->call_size && builder->callers[index] != NO_NODE) {
		add_transfer(builder, jump->from, jump->to, builder->callers[index], 0,
			     (double)jump->count / site->returned);
		return;
	}

	double raw = sum_jumps(builder, jump, 1);

	lead_to_targets(builder, add_node(builder, raw, raw), 1, jump, 1);
}

ORDER_VALUES(compare_heads, struct arc, head, RISING)

static GArray *list_arcs(const GArray *nodes)
{
	GArray *arcs = array_create(struct arc);

	for (uint32_t tail = 0; tail < nodes->len; tail++) {
		for (uint32_t arm = 0; arm < 2; arm++) {
			struct arc arc = { g_array_index(nodes, struct node, tail).arms[arm], tail,
					   arm };

			if (arc.head != NO_NODE)
				g_array_append_val(arcs, arc);
		}
	}
	g_array_sort(arcs, compare_heads);
	return arcs;
}

static uint32_t *create_indices(size_t count)
{
	uint32_t *indices = g_new(uint32_t, count);

	for (size_t i = 0; i < count; i++)
		indices[i] = NO_NODE;
	return indices;
}

struct network *network_create(const GArray *blocks, const struct sightings *sightings)
{
	g_autoptr(GArray) pending = array_create(uint32_t);
	g_autofree uint32_t *callers = create_indices(blocks->len);
	struct network *network = g_new(struct network, 1);
	struct builder builder = { network, blocks, sightings, pending, callers };

	network->nodes = array_create(struct node);
	network->transfers = array_create(struct transfer);
	network->block_nodes = create_indices(blocks->len);
	for (uint32_t i = 0; i < blocks->len; i++) {
		if (block_at(&builder, i)->count > 0)
			node_of_block(&builder, i, 0);
	}
	connect_pending(&builder);
	array_for_each(const struct jump, jump, sightings->jumps) {
		if (jump->kind == INSTRUCTION_RETURN)
			connect_arrival(&builder, jump);
	}
	network->arcs = list_arcs(network->nodes);
	throws_allow_for(network, blocks);
	loops_even_out(network);
	return network;
}

void network_destroy(struct network *network)
{
	if (!network)
		return;
	g_array_unref(network->nodes);
	g_array_unref(network->arcs);
	g_array_unref(network->transfers);
	g_free(network->block_nodes);
	g_free(network);
}
