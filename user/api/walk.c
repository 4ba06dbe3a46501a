/* The lists of spgo_walk(), and the keys of their items. */
#include "api/handle.h"
#include "binary/build_id.h"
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
	g_string_truncate(walk->spgo->error, 0);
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
		const struct counts *counts = sums->pdata[i];

		if (!counts->is_absorbed && visit(walk, counts))
			return SPGO_STOPPED;
	}
	return SPGO_OK;
}

/* NULL if it is not at hand. Edges are then raw. */
static struct binary *find_binary(const struct reading *reading, const struct counts *counts)
{
	for (char **path = reading->binaries; path && *path; path++) {
		auto_destroy(binary) struct binary *named = binary_open_quietly(*path);

		if (named && build_id_matches(counts->build_id, named->build_id))
			return g_steal_pointer(&named);
	}
	return select_local_file(counts, (const char *const *)reading->inputs);
}

static enum spgo_status walk_edges(const struct walk *walk, const struct counts *counts)
{
	const struct reading *reading = &walk->spgo->request.reading;
	auto_destroy(binary) struct binary *binary =
		reading->keep_raw ? NULL : find_binary(reading, counts);
	auto_destroy(weighted_edges) struct weighted_edges *weighed =
		correction_weigh(counts, binary, reading->keep_raw, NULL);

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
	HANDLE_CALL(spgo);
	const struct walk walk = { spgo, list, visitor, context };

	if (list == SPGO_BUILDS && !parent)
		return spgo_open(spgo) ?: walk_builds(&walk, spgo->sums);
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
	return log_error(SPGO_INVALID,
			 "libspgo " SPGO_VERSION
			 " has no list %d under that parent. spgo.h names the parent of each.",
			 (int)list);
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
