#include "gcda/connection.h"

#include "gcda/queue.h"

/* Where that of a pipe with flow is 1. */
#define LENGTH_OF_DRY_PIPE 1000

#define NO_PIPE UINT32_MAX

/* The pipes that leave each node, or else those that enter it. */
struct plan {
	struct pipe *pipes;
	bool is_reversed;
	uint32_t *first;
	uint32_t *next;
	uint32_t *toward_root; /* for each node, the first pipe of its shortest path */
};

static uint32_t far_end(const struct plan *plan, uint32_t pipe)
{
	return plan->is_reversed ? plan->pipes[pipe].from : plan->pipes[pipe].to;
}

static uint32_t near_end(const struct plan *plan, uint32_t pipe)
{
	return plan->is_reversed ? plan->pipes[pipe].to : plan->pipes[pipe].from;
}

static uint32_t *no_pipes(size_t count)
{
	return memset(g_new(uint32_t, count), 0xff, count * sizeof(uint32_t));
}

static void find_paths(const struct plan *plan, uint32_t nodes, uint32_t root)
{
	g_autoptr(GArray) queue = array_create(struct queued);
	g_autofree double *distances = g_new0(double, nodes);

	queue_push(queue, 0, root);
	while (queue->len) {
		struct queued at = queue_pop(queue);

		for (uint32_t pipe = plan->first[at.item];
		     at.cost <= distances[at.item] && pipe != NO_PIPE; pipe = plan->next[pipe]) {
			double distance =
				at.cost + (plan->pipes[pipe].flow ? 1 : LENGTH_OF_DRY_PIPE);
			uint32_t node = far_end(plan, pipe);

			if (node == root ||
			    (plan->toward_root[node] != NO_PIPE && distances[node] <= distance))
				continue;
			distances[node] = distance;
			plan->toward_root[node] = pipe;
			queue_push(queue, distance, node);
		}
	}
}

static struct plan plan_paths(GArray *pipes, uint32_t nodes, uint32_t root, bool is_reversed)
{
	struct plan plan = { (struct pipe *)(void *)pipes->data, is_reversed, no_pipes(nodes),
			     no_pipes(pipes->len), no_pipes(nodes) };

	for (uint32_t pipe = 0; pipe < pipes->len; pipe++) {
		plan.next[pipe] = plan.first[near_end(&plan, pipe)];
		plan.first[near_end(&plan, pipe)] = pipe;
	}
	find_paths(&plan, nodes, root);
	return plan;
}

static void plan_deinit(struct plan *plan)
{
	g_free(plan->first);
	g_free(plan->next);
	g_free(plan->toward_root);
}

/* Appends the path's nodes to `pending`. */
static void pour(const struct plan *plan, uint32_t node, int64_t amount, GArray *pending)
{
	for (uint32_t pipe; (pipe = plan->toward_root[node]) != NO_PIPE;
	     node = near_end(plan, pipe)) {
		plan->pipes[pipe].flow += amount;
		g_array_append_val(pending, node);
	}
}

static void spread(const struct plan *forward, GArray *pending, bool *is_reached)
{
	while (pending->len) {
		uint32_t node = g_array_index(pending, uint32_t, pending->len - 1);

		g_array_set_size(pending, pending->len - 1);
		if (is_reached[node])
			continue;
		is_reached[node] = true;
		for (uint32_t pipe = forward->first[node]; pipe != NO_PIPE;
		     pipe = forward->next[pipe]) {
			if (forward->pipes[pipe].flow)
				g_array_append_val(pending, forward->pipes[pipe].to);
		}
	}
}

void connect_flow(GArray *pipes, uint32_t nodes, uint32_t entry, uint32_t exit, const bool *wanted,
		  int64_t amount)
{
	struct plan forward = plan_paths(pipes, nodes, entry, false);
	struct plan backward = plan_paths(pipes, nodes, exit, true);
	g_autoptr(GArray) pending = array_create(uint32_t);
	g_autofree bool *is_reached = g_new0(bool, nodes);

	spread(&forward, g_array_append_val(pending, entry), is_reached);
	array_for_each(const struct pipe, pipe, pipes) {
		if (is_reached[pipe->to] || !(pipe->flow || wanted[pipe->to]) ||
		    forward.toward_root[pipe->to] == NO_PIPE)
			continue;
		pour(&forward, pipe->to, amount, pending);
		pour(&backward, pipe->to, amount, pending);
		spread(&forward, pending, is_reached);
	}
	plan_deinit(&forward);
	plan_deinit(&backward);
}
