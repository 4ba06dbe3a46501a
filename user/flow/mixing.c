#include "flow/mixing.h"

#include "flow/logarithm.h"

/* Each takes the variance once more around a loop, or back to lower addresses. */
#define SWEEPS 16

struct arc {
	uint32_t head;
	uint32_t tail;
	uint32_t arm;
	double share; /* of the head's inflow */
};

/* Of log(flow / raw count). */
struct moments {
	double mean;
	double variance;
};

struct mixing {
	const GArray *nodes;
	GArray *arcs; /* by head */
	struct moments *moments;
};

static int compare_heads(const void *a, const void *b)
{
	return COMPARE(((const struct arc *)a)->head, ((const struct arc *)b)->head);
}

static const struct node *node_at(const struct mixing *mixing, uint32_t index)
{
	return &g_array_index(mixing->nodes, struct node, index);
}

struct mixing *mixing_create(const GArray *nodes)
{
	struct mixing *mixing = g_new(struct mixing, 1);

	*mixing = (struct mixing){ nodes, g_array_new(false, false, sizeof(struct arc)),
				   g_new0(struct moments, nodes->len) };
	for (uint32_t tail = 0; tail < nodes->len; tail++) {
		for (uint32_t arm = 0; arm < 2; arm++) {
			struct arc arc = { node_at(mixing, tail)->arms[arm], tail, arm };

			if (arc.head != NO_NODE)
				g_array_append_val(mixing->arcs, arc);
		}
	}
	g_array_sort(mixing->arcs, compare_heads);
	return mixing;
}

void mixing_destroy(struct mixing *mixing)
{
	if (!mixing)
		return;
	g_array_unref(mixing->arcs);
	g_free(mixing->moments);
	g_free(mixing);
}

static void sweep(struct mixing *mixing)
{
	const struct arc *last = &g_array_index(mixing->arcs, struct arc, mixing->arcs->len - 1);
	double mean = 0, square = 0;

	array_for_each(const struct arc, arc, mixing->arcs) {
		const struct moments *tail = &mixing->moments[arc->tail];
		struct moments *head = &mixing->moments[arc->head];

		mean += arc->share * tail->mean;
		square += arc->share * (tail->mean * tail->mean + tail->variance);
		if (arc != last && arc[1].head == arc->head)
			continue;
		head->variance = MAX(square - mean * mean, 0);
		if (node_at(mixing, arc->head)->raw <= 0)
			head->mean = mean;
		mean = square = 0;
	}
}

void mixing_update(struct mixing *mixing)
{
	for (uint32_t i = 0; i < mixing->nodes->len; i++) {
		const struct node *node = node_at(mixing, i);

		if (node->raw > 0)
			mixing->moments[i].mean = portable_log(node->flow / node->raw);
	}
	array_for_each(struct arc, arc, mixing->arcs)
		arc->share = node_arm_flow(node_at(mixing, arc->tail), arc->arm) /
			     node_at(mixing, arc->head)->inflow;
	for (int i = 0; i < SWEEPS && mixing->arcs->len; i++)
		sweep(mixing);
}

double mixing_at(const struct mixing *mixing, uint32_t node)
{
	return mixing->moments[node].variance;
}
