/* Successive shortest paths, from each node with a surplus to the nearest one that lacks flow. */
#include "gcda/circulation.h"

#include <math.h>

#include "gcda/queue.h"

/* Whole costs keep the sums exact. */
#define COST_RESOLUTION 1e9

#define NO_END UINT32_MAX

/* An end is twice the index of a pipe, plus 1 if it is used against its direction. */
struct node {
	int64_t surplus;
	double potential;
	double distance;
	uint32_t first_end;
	uint32_t reached_by;
	uint32_t stamp;
};

struct solver {
	struct pipe *pipes;
	struct node *nodes;
	uint32_t *next_ends;
	GArray *queue;
	GArray *settled; /* uint32_t */
	uint32_t stamp;
};

static uint32_t origin_of(const struct solver *solver, uint32_t end)
{
	return end % 2 ? solver->pipes[end / 2].to : solver->pipes[end / 2].from;
}

/* How much more can flow at one cost, which `*cost` gets. */
static int64_t room_of(const struct solver *solver, uint32_t end, double *cost)
{
	const struct pipe *pipe = &solver->pipes[end / 2];
	int64_t excess = pipe->flow - pipe->wanted;

	if (end % 2) {
		*cost = excess > 0 ? -pipe->cost_of_more : pipe->cost_of_less;
		return excess > 0 ? excess : pipe->flow;
	}
	*cost = excess < 0 ? -pipe->cost_of_less : pipe->cost_of_more;
	return excess < 0 ? -excess : INT64_MAX;
}

static void reach(struct solver *solver, uint32_t index, double distance, uint32_t end)
{
	struct node *node = &solver->nodes[index];

	if (node->stamp == solver->stamp && node->distance <= distance)
		return;
	node->stamp = solver->stamp;
	node->distance = distance;
	node->reached_by = end;
	queue_push(solver->queue, distance, index);
}

/* There always is one, since no flow at all is a solution. */
static uint32_t find_nearest_lack(struct solver *solver, uint32_t start)
{
	solver->stamp++;
	g_array_set_size(solver->queue, 0);
	g_array_set_size(solver->settled, 0);
	reach(solver, start, 0, NO_END);
	for (;;) {
		struct queued next = queue_pop(solver->queue);
		const struct node *node = &solver->nodes[next.item];

		if (next.cost > node->distance)
			continue;
		if (node->surplus < 0)
			return next.item;
		g_array_append_val(solver->settled, next.item);
		for (uint32_t end = node->first_end; end != NO_END; end = solver->next_ends[end]) {
			uint32_t other = origin_of(solver, end ^ 1);
			double cost;

			if (room_of(solver, end, &cost))
				reach(solver, other,
				      next.cost + fmax(0, cost + node->potential -
								  solver->nodes[other].potential),
				      end);
		}
	}
}

static void drain_once(struct solver *solver, uint32_t start)
{
	struct node *nodes = solver->nodes, *goal = &nodes[find_nearest_lack(solver, start)];
	int64_t amount = MIN(nodes[start].surplus, -goal->surplus);
	double unused;

	array_for_each(const uint32_t, index, solver->settled)
		nodes[*index].potential += nodes[*index].distance - goal->distance;
	for (uint32_t end = goal->reached_by; end != NO_END;
	     end = nodes[origin_of(solver, end)].reached_by)
		amount = MIN(amount, room_of(solver, end, &unused));
	for (uint32_t end = goal->reached_by; end != NO_END;
	     end = nodes[origin_of(solver, end)].reached_by)
		solver->pipes[end / 2].flow += end % 2 ? -amount : amount;
	nodes[start].surplus -= amount;
	goal->surplus += amount;
}

void circulation_solve(GArray *pipes, uint32_t node_count)
{
	g_autofree struct node *nodes = g_new(struct node, node_count);
	g_autofree uint32_t *next_ends = g_new(uint32_t, 2 * (size_t)pipes->len);
	g_autoptr(GArray) queue = array_create(struct queued);
	g_autoptr(GArray) settled = array_create(uint32_t);
	struct solver solver = { (struct pipe *)(void *)pipes->data, nodes, next_ends, queue,
				 settled };

	for (uint32_t i = 0; i < node_count; i++)
		nodes[i] = (struct node){ .first_end = NO_END };
	array_for_each(struct pipe, pipe, pipes) {
		pipe->cost_of_more = ceil(pipe->cost_of_more * COST_RESOLUTION);
		pipe->cost_of_less = ceil(pipe->cost_of_less * COST_RESOLUTION);
		pipe->flow = pipe->wanted;
		nodes[pipe->from].surplus -= pipe->flow;
		nodes[pipe->to].surplus += pipe->flow;
	}
	for (uint32_t end = 0; end < 2 * pipes->len; end++) {
		next_ends[end] = nodes[origin_of(&solver, end)].first_end;
		nodes[origin_of(&solver, end)].first_end = end;
	}
	for (uint32_t i = 0; i < node_count; i++) {
		while (nodes[i].surplus > 0)
			drain_once(&solver, i);
	}
}
