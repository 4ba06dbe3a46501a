#include "correction/loops.h"

#include "correction/logarithm.h"

/* 0.5 would suit loops of a fixed length, and 0 those that end at random. */
#define WEIGHT_OF_ENTRIES 0.4
/* Walks see further into a loop than its first rounds, however few of them enter it. */
#define MAX_RATIO 10
/* A node is visited for each loop around it. Past this mean, loops are left as they are. */
#define MAX_VISITS_PER_NODE 32

/* A node in a depth-first search that enters no call. */
struct place {
	uint32_t number;     /* in the order of the search, from 1 */
	uint32_t last_below; /* the highest number of those that were reached through it */
	uint32_t first_arc;  /* of those that lead to it */
	uint32_t loop;	     /* the number of the last header whose body it was found in */
	uint8_t arms_searched;
	double factors[2]; /* for its arms: that of the innermost loop that each leaves, or 0 */
};

struct nest {
	struct node *nodes;
	const GArray *arcs;
	struct place *places;
	GArray *order; /* these two hold uint32_t: nodes */
	GArray *body;
	size_t visits;
};

static bool enters_call(const struct node *node, unsigned int arm)
{
	return arm && node->is_call;
}

static double sightings_along(const struct node *node, unsigned int arm)
{
	return node_is_choice(node) ? node->chosen[arm] : node->raw;
}

static void search_from(struct nest *nest, uint32_t root)
{
	GArray *stack = g_array_append_val(g_array_set_size(nest->body, 0), root);

	while (stack->len) {
		uint32_t index = g_array_index(stack, uint32_t, stack->len - 1);
		struct place *place = &nest->places[index];

		if (!place->number)
			place->number = g_array_append_val(nest->order, index)->len;
		if (place->arms_searched == 2) {
			place->last_below = nest->order->len;
			g_array_set_size(stack, stack->len - 1);
			continue;
		}

		unsigned int arm = place->arms_searched++;
		uint32_t head = nest->nodes[index].arms[arm];

		if (head != NO_NODE && !enters_call(&nest->nodes[index], arm) &&
		    !nest->places[head].number)
			g_array_append_val(stack, head);
	}
}

/* From the starts of functions first, so that each loop is entered as its code enters it. */
static void search(struct nest *nest, uint32_t count)
{
	g_autofree bool *is_inner = g_new0(bool, count);

	for (unsigned int i = nest->arcs->len; i--;) {
		const struct arc *arc = &g_array_index(nest->arcs, struct arc, i);

		nest->places[arc->head].first_arc = i;
		is_inner[arc->head] |= !enters_call(&nest->nodes[arc->tail], arc->arm);
	}
	for (int pass = 0; pass < 2; pass++) {
		for (uint32_t i = 0; i < count; i++) {
			if (!nest->places[i].number && (pass || !is_inner[i]))
				search_from(nest, i);
		}
	}
}

/* Adds the node's predecessors below the header to the body. Returns the others' sightings. */
static double take_predecessors(struct nest *nest, const struct place *header, uint32_t index)
{
	double entries = 0;

	for (uint32_t i = nest->places[index].first_arc; i < nest->arcs->len; i++, nest->visits++) {
		const struct arc *arc = &g_array_index(nest->arcs, struct arc, i);
		struct place *tail = &nest->places[arc->tail];

		if (arc->head != index)
			break;
		if (enters_call(&nest->nodes[arc->tail], arc->arm) || tail->loop == header->number)
			continue;
		if (tail->number < header->number || tail->number > header->last_below) {
			entries += sightings_along(&nest->nodes[arc->tail], arc->arm);
		} else {
			tail->loop = header->number;
			g_array_append_val(nest->body, arc->tail);
		}
	}
	return entries;
}

/* Returns the sightings of the loop's entries. The body stays empty if the node heads no loop. */
static double find_body(struct nest *nest, uint32_t header)
{
	const struct place *place = &nest->places[header];

	g_array_set_size(nest->body, 0);

	double entries = take_predecessors(nest, place, header);

	for (unsigned int i = 0; i < nest->body->len; i++) {
		uint32_t index = g_array_index(nest->body, uint32_t, i);

		if (index != header)
			entries += take_predecessors(nest, place, index);
	}
	return entries;
}

static bool leaves(const struct nest *nest, uint32_t index, int arm)
{
	const struct node *node = &nest->nodes[index];

	return node_is_choice(node) &&
	       (node->arms[arm] == NO_NODE ||
		nest->places[node->arms[arm]].loop != nest->places[index].loop);
}

static void even_out(struct nest *nest, uint32_t header)
{
	double entries = find_body(nest, header), exits = 0;

	array_for_each(const uint32_t, index, nest->body) {
		for (int arm = 0; arm < 2; arm++)
			exits += leaves(nest, *index, arm) ? nest->nodes[*index].chosen[arm] : 0;
	}
	/* Less than one is a guess. */
	if (entries < 1 || exits < 1)
		return;

	/* The one keeps a few sightings from making a large ratio. */
	double ratio = CLAMP((entries + 1) / (exits + 1), 1.0 / MAX_RATIO, MAX_RATIO);
	double factor = portable_exp(WEIGHT_OF_ENTRIES * portable_log(ratio));

	array_for_each(const uint32_t, index, nest->body) {
		for (int arm = 0; arm < 2; arm++) {
			if (leaves(nest, *index, arm) && nest->places[*index].factors[arm] <= 0)
				nest->places[*index].factors[arm] = factor;
		}
	}
}

void loops_even_out(struct network *network)
{
	uint32_t count = network->nodes->len;
	g_autofree struct place *places = g_new0(struct place, count);
	g_autoptr(GArray) order = array_create(uint32_t);
	g_autoptr(GArray) body = array_create(uint32_t);
	struct nest nest = { (void *)network->nodes->data, network->arcs, places, order, body };

	search(&nest, count);
	/* Inner loops come first. */
	for (uint32_t i = count; i-- && nest.visits < (size_t)MAX_VISITS_PER_NODE * count;)
		even_out(&nest, g_array_index(order, uint32_t, i));
	for (uint32_t i = 0; i < count; i++) {
		for (int arm = 0; arm < 2; arm++) {
			if (places[i].factors[arm] > 0)
				nest.nodes[i].chosen[arm] *= places[i].factors[arm];
		}
	}
}
