/* The lists of spgo_walk(), and the keys of their items. */
#include "api/handle.h"
#include "correction/correction.h"
#include "input/build.h"

_Static_assert(SPGO_OUTSIDE == EDGE_OUTSIDE &&
		       SPGO_NONE == EDGE_NONE, /* NOLINT(misc-redundant-expression) */
	       "edges are passed on as they are");

struct spgo_item {
	enum spgo_list list;
	union {
		const void *any;
		const struct counts *build;
		const struct segment *segment;
		const struct weighted_edge *edge;
		const struct instance *function;
		const struct line *line;
		const struct call_target *target;
	};
};

struct walk {
	struct spgo *spgo;
	enum spgo_list list;
	spgo_visitor *visitor;
	void *context;
};

/* Returns whether to stop. */
static bool visit(const struct walk *walk, const void *element)
{
	walk->spgo->walks++;

	int stop = walk->visitor(walk->spgo, &(struct spgo_item){ walk->list, { element } },
				 walk->context);

	walk->spgo->walks--;
	/* A call that failed in the visitor is not this walk's failure. */
	g_clear_error(&walk->spgo->error);
	return stop;
}

static enum spgo_status walk_tree(const struct walk *walk, GTree *tree)
{
	tree_for_each(const void, element, tree) {
		if (visit(walk, element))
			return SPGO_STOPPED;
	}
	return SPGO_OK;
}

static enum spgo_status walk_array(const struct walk *walk, GArray *array)
{
	for (size_t i = 0; i < array->len; i++) {
		if (visit(walk, array->data + i * g_array_get_element_size(array)))
			return SPGO_STOPPED;
	}
	return SPGO_OK;
}

static enum spgo_status walk_builds(const struct walk *walk, const GPtrArray *sums)
{
	for (unsigned int i = 0; i < sums->len; i++) {
		if (visit(walk, sums->pdata[i]))
			return SPGO_STOPPED;
	}
	return SPGO_OK;
}

/* They are raw if the binary is not at hand. */
static enum spgo_status walk_edges(const struct walk *walk, const struct counts *counts)
{
	const struct input *input = walk->spgo->input;
	bool keep_raw = input->options->keep_raw;
	auto_ptr(binary) binary = keep_raw ? NULL : build_find_binary(input, counts);
	auto_ptr(weighted_edges) weighed =
		correction_weigh(counts, binary, keep_raw, input->listener, NULL);

	return walk_array(walk, weighed->edges);
}

static bool is_in(const struct spgo_item *item, enum spgo_list list)
{
	return item && item->list == list;
}

static bool is_function(const struct spgo_item *item)
{
	return is_in(item, SPGO_FUNCTIONS) || is_in(item, SPGO_INLINED);
}

enum spgo_status spgo_walk(struct spgo *spgo, const struct spgo_item *parent, enum spgo_list list,
			   spgo_visitor *visitor, void *context)
{
	GError **error = call_begin(spgo);
	const struct walk walk = { spgo, list, visitor, context };

	if (list == SPGO_BUILDS && !parent)
		return spgo_open(spgo) ?: walk_builds(&walk, spgo->input->sums);
	if (list == SPGO_SEGMENTS && is_in(parent, SPGO_BUILDS))
		return walk_array(&walk, parent->build->segments);
	if (list == SPGO_EDGES && is_in(parent, SPGO_BUILDS))
		return walk_edges(&walk, parent->build);
	if (list == SPGO_FUNCTIONS && !parent)
		return spgo_symbolize(spgo)
			       ?: walk_tree(&walk, spgo->symbolized->profile->functions);
	if (list == SPGO_INLINED && is_function(parent))
		return walk_tree(&walk, parent->function->callees);
	if (list == SPGO_LINES && is_function(parent))
		return walk_tree(&walk, parent->function->lines);
	if (list == SPGO_TARGETS && is_in(parent, SPGO_LINES))
		return walk_tree(&walk, parent->line->targets);
	return call_end(
		spgo, fail_as(error, FAILURE_USAGE,
			      "libspgo " SPGO_VERSION
			      " has no list %d under that parent. spgo.h names the parent of each.",
			      (int)list));
}

const char *spgo_text(const struct spgo_item *item, enum spgo_text_key key)
{
	if (key == SPGO_NAME && is_function(item))
		return item->function->name;
	if (key == SPGO_NAME && is_in(item, SPGO_TARGETS))
		return item->target->name;
	if (key == SPGO_PATH && is_in(item, SPGO_BUILDS))
		return item->build->path;
	if (key == SPGO_BUILD_ID && is_in(item, SPGO_BUILDS))
		return item->build->build_id;
	return NULL;
}

static uint64_t segment_number(const struct segment *segment, enum spgo_number_key key)
{
	switch (key) {
	case SPGO_FILE_OFFSET:
		return segment->file_offset;
	case SPGO_ELF_VADDR:
		return segment->elf_vaddr;
	case SPGO_SIZE:
		return segment->size;
	default:
		return SPGO_NONE;
	}
}

static uint64_t edge_number(const struct weighted_edge *edge, enum spgo_number_key key)
{
	switch (key) {
	case SPGO_FROM:
		return edge->edge.from;
	case SPGO_TO:
		return edge->edge.to;
	case SPGO_NEXT:
		return edge->edge.next;
	case SPGO_COUNT:
		return edge->count;
	case SPGO_MISPREDICTS:
		return edge->mispredicts;
	default:
		return SPGO_NONE;
	}
}

static uint64_t location_number(struct location location, enum spgo_number_key key)
{
	if (key == SPGO_LINE_OFFSET)
		return location.line_offset;
	return key == SPGO_DISCRIMINATOR ? location.discriminator : SPGO_NONE;
}

uint64_t spgo_number(const struct spgo_item *item, enum spgo_number_key key)
{
	if (key == SPGO_TOTAL && is_function(item))
		return item->function->total;
	if (key == SPGO_CHECKSUM && is_function(item))
		return item->function->checksum ?: SPGO_NONE;
	switch (item->list) {
	case SPGO_BUILDS:
		return key == SPGO_SAMPLES ? counts_samples(item->build) : SPGO_NONE;
	case SPGO_SEGMENTS:
		return segment_number(item->segment, key);
	case SPGO_EDGES:
		return edge_number(item->edge, key);
	case SPGO_FUNCTIONS:
		return key == SPGO_COUNT ? item->function->head : SPGO_NONE;
	case SPGO_INLINED:
		return location_number(item->function->call_site, key);
	case SPGO_LINES:
		return key == SPGO_COUNT ? item->line->count
					 : location_number(item->line->location, key);
	default:
		return key == SPGO_COUNT ? item->target->count : SPGO_NONE;
	}
}
