/* The priority queue of a search for shortest paths: a binary heap in a GArray. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/cleanup.h"

struct queued {
	double cost;
	uint32_t item; /* the lower one wins a tie */
};

static inline bool queued_precedes(struct queued a, struct queued b)
{
	return a.cost < b.cost || (a.cost == b.cost && a.item < b.item);
}

static inline void queue_push(GArray *queue, double cost, uint32_t item)
{
	struct queued entry = { cost, item };
	unsigned int at = queue->len;
	struct queued *heap = (struct queued *)(void *)g_array_set_size(queue, at + 1)->data;

	for (; at && queued_precedes(entry, heap[(at - 1) / 2]); at = (at - 1) / 2)
		heap[at] = heap[(at - 1) / 2];
	heap[at] = entry;
}

/* The queue must not be empty. */
static inline struct queued queue_pop(GArray *queue)
{
	struct queued *heap = (struct queued *)(void *)queue->data;
	struct queued first = heap[0], last = heap[queue->len - 1];
	unsigned int length = queue->len - 1, at = 0;

	for (unsigned int child; (child = 2 * at + 1) < length; at = child) {
		child += child + 1 < length && queued_precedes(heap[child + 1], heap[child]);
		if (!queued_precedes(heap[child], last))
			break;
		heap[at] = heap[child];
	}
	heap[at] = last;
	g_array_set_size(queue, length);
	return first;
}
