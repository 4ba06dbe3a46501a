#include "correction/mixing.h"

#include "correction/logarithm.h"

/* Each takes the variance once more around a loop, or back to lower addresses. */
#define SWEEPS 16

/* Of log(flow / raw count). It is small, since sweeps read it at random. */
struct moments {
	float mean;
	float variance;
};

struct mixing {
	const struct network *network;
	struct moments *moments; /* for each node */
	bool *is_seen;		 /* likewise; or else its mean is that of its inflow */
	float *shares;		 /* for each arc: of its head's inflow */
};

struct mixing *mixing_create(const struct network *network)
{
	struct mixing *mixing = g_new(struct mixing, 1);

	*mixing = (struct mixing){ network, g_new0(struct moments, network->nodes->len),
				   g_new(bool, network->nodes->len),
				   g_new(float, network->arcs->len) };
	return mixing;
}

void mixing_destroy(struct mixing *mixing)
{
	if (!mixing)
		return;
	g_free(mixing->moments);
	g_free(mixing->is_seen);
	g_free(mixing->shares);
	g_free(mixing);
}

static void sweep(struct mixing *mixing)
{
	const struct arc *arcs = (void *)mixing->network->arcs->data;
	size_t count = mixing->network->arcs->len;
	double mean = 0, square = 0;

	for (size_t i = 0; i < count; i++) {
		const struct moments *tail = &mixing->moments[arcs[i].tail];
		struct moments *head = &mixing->moments[arcs[i].head];
		double share = mixing->shares[i], own = tail->mean;

		mean += share * own;
		square += share * (own * own + tail->variance);
		if (i + 1 < count && arcs[i + 1].head == arcs[i].head)
			continue;
		head->variance = MAX(square - mean * mean, 0);
		if (!mixing->is_seen[arcs[i].head])
			head->mean = mean;
		mean = square = 0;
	}
}

void mixing_update(struct mixing *mixing)
{
	const struct node *nodes = (void *)mixing->network->nodes->data;
	float *share = mixing->shares;

	for (uint32_t i = 0; i < mixing->network->nodes->len; i++) {
		mixing->is_seen[i] = nodes[i].raw > 0;
		if (nodes[i].raw > 0)
			mixing->moments[i].mean = portable_log(nodes[i].flow / nodes[i].raw);
	}
	array_for_each(const struct arc, arc, mixing->network->arcs)
		*share++ = node_arm_flow(&nodes[arc->tail], arc->arm) / nodes[arc->head].inflow;
	for (int i = 0; i < SWEEPS; i++)
		sweep(mixing);
}

double mixing_at(const struct mixing *mixing, uint32_t node)
{
	return mixing->moments[node].variance;
}
