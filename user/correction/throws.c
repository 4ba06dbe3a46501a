#include "correction/throws.h"

/* Each takes a throw up by at least one call. */
#define THROW_SWEEPS 32
/* Flow has a logarithm only while it is positive. */
#define LEAST_RETURNS 0.001

struct hazard {
	const struct basic_block *call; /* NULL if the node is none */
	double seen_returns;		/* for each call */
	double risk; /* the odds that a throw leaves the function, from this node on */
};

static double risk_of(const struct hazard *hazards, uint32_t node)
{
	return node == NO_NODE ? 0 : hazards[node].risk;
}

/* Nothing says where a throw is caught, except that the calls further out return. */
static double thrown_share(const struct hazard *hazards, const struct node *node,
			   const struct hazard *own)
{
	if (own->call->returning == RETURNS_NEVER)
		return 1;
	return CLAMP(1 - own->seen_returns, 0, risk_of(hazards, node->arms[1]));
}

static void update_risk(struct hazard *hazards, const struct node *node, struct hazard *own)
{
	double first = risk_of(hazards, node->arms[0]), second = risk_of(hazards, node->arms[1]);

	if (own->call)
		own->risk = first + (1 - first) * thrown_share(hazards, node, own);
	else if (node_is_choice(node))
		own->risk = first + node->odds * (second - first);
	else
		own->risk = first + second;
}

/* Returns whether any of them never returns. */
static bool find_calls(const struct network *network, const GArray *blocks, struct hazard *hazards)
{
	bool has_throws = false;

	for (uint32_t i = 0; i < blocks->len; i++) {
		const struct basic_block *block = &g_array_index(blocks, struct basic_block, i);
		uint32_t node = network->block_nodes[i];

		if (node == NO_NODE || block->last.kind != INSTRUCTION_CALL)
			continue;
		hazards[node] = (struct hazard){ block, 1 };
		if (block->count > 0 && block->next != NO_BLOCK)
			hazards[node].seen_returns =
				g_array_index(blocks, struct basic_block, block->next).returned /
				block->count;
		has_throws |= block->returning == RETURNS_NEVER;
	}
	return has_throws;
}

void throws_allow_for(struct network *network, const GArray *blocks)
{
	struct node *nodes = (void *)network->nodes->data;
	uint32_t count = network->nodes->len;
	g_autofree struct hazard *hazards = g_new0(struct hazard, count);

	if (!find_calls(network, blocks, hazards))
		return;
	for (int sweep = 0; sweep < THROW_SWEEPS; sweep++) {
		for (uint32_t i = count; i--;)
			update_risk(hazards, &nodes[i], &hazards[i]);
	}
	for (uint32_t i = 0; i < count; i++) {
		const struct hazard *own = &hazards[i];

		if (!own->call || nodes[i].arms[0] == NO_NODE)
			continue;

		/* Each throw from the code after setjmp() comes back as one more return. */
		double most_extra = own->call->returning == RETURNS_AGAIN
					    ? risk_of(hazards, nodes[i].arms[0])
					    : 0;
		double extra = CLAMP(own->seen_returns - 1, 0, most_extra);

		nodes[i].returns =
			MAX(1 - thrown_share(hazards, &nodes[i], own) + extra, LEAST_RETURNS);
	}
}
