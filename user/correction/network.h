/*
 * The blocks as a network that conserves flow. Each node has at most two arms, which keeps the
 * equations sparse; a branch with more targets is a tree of nodes.
 */
#pragma once

#include "correction/blocks.h"

#define NO_NODE UINT32_MAX

/* Counts are in sightings: units of one pass of one walk. */
struct node {
	uint32_t arms[2]; /* the nodes that it feeds, or NO_NODE */
	/*
	 * How often each arm was seen to be chosen. If both are 0 there is no choice, and each arm
	 * gets the whole flow, as a callee and the return site do.
	 */
	double chosen[2];
	bool is_call;	/* then the second arm leads to the callee */
	double returns; /* of a call: how often it returns, usually 1. It multiplies the first arm
			 */
	double raw;	/* 0 if there is no count to stay close to */

	/* A first guess, and then the result of the fit. */
	double flow;
	double inflow; /* 0 if nothing feeds it */
	double odds;   /* the share of the flow that takes the second arm of a choice */
};

struct arc {
	uint32_t head;
	uint32_t tail;
	uint32_t arm;
};

/* A taken branch, whose count is a share of what flows along an arm. */
struct transfer {
	uint64_t to;
	uint64_t from;
	uint32_t node;
	uint32_t arm;
	double share;
};

struct network {
	GArray *nodes;	       /* struct node */
	GArray *arcs;	       /* struct arc: each arm that leads to a node, ordered by head */
	GArray *transfers;     /* struct transfer */
	uint32_t *block_nodes; /* for each block, its node or NO_NODE. Arm 0 leads to `next` */
};

struct network *network_create(const GArray *blocks, const struct sightings *sightings);
void network_destroy(struct network *network);
DEFINE_AUTO_PTR(network)

static inline bool node_is_choice(const struct node *node)
{
	return node->chosen[0] > 0;
}

static inline double node_arm_flow(const struct node *node, unsigned int arm)
{
	if (!node_is_choice(node))
		return arm ? node->flow : node->flow * node->returns;
	return node->flow * (arm ? node->odds : 1 - node->odds);
}
