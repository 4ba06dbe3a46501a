#include "process/space.h"

#include <string.h>

/* Past this many within one drain, the rest are remembered as one ambiguous stretch. */
#define MAX_REPLACED 128

static void mapping_clear(void *mapping)
{
	mapped_file_unref(((struct mapping *)mapping)->file);
}

static GArray *mappings_create(void)
{
	GArray *mappings = g_array_new(false, false, sizeof(struct mapping));

	g_array_set_clear_func(mappings, mapping_clear);
	return mappings;
}

static struct mapping *mapping_at(const GArray *mappings, size_t index)
{
	return &g_array_index(mappings, struct mapping, index);
}

static void insert_mapping(GArray *mappings, size_t index, struct mapping mapping)
{
	mapped_file_ref(mapping.file);
	g_array_insert_val(mappings, index, mapping);
}

struct space *space_create(const struct space *parent, uint64_t born_ns)
{
	struct space *space = g_new0(struct space, 1);

	space->born_ns = born_ns;
	space->current = mappings_create();
	space->replaced = mappings_create();
	for (size_t i = 0; parent && i < parent->current->len; i++)
		insert_mapping(space->current, i, *mapping_at(parent->current, i));
	return space;
}

void space_destroy(struct space *space)
{
	if (!space)
		return;
	g_array_unref(space->current);
	g_array_unref(space->replaced);
	g_free(space);
}

static size_t first_ending_after(const GArray *mappings, uint64_t address)
{
	size_t low = 0;

	for (size_t high = mappings->len; low < high;) {
		size_t middle = low + (high - low) / 2;

		if (mapping_at(mappings, middle)->end > address)
			high = middle;
		else
			low = middle + 1;
	}
	return low;
}

/* Whether an address means the same under both. */
static bool agree(const struct mapping *a, const struct mapping *b)
{
	if (a->kind != MAPPING_FILE || b->kind != MAPPING_FILE)
		return a->kind == b->kind;
	return a->bias == b->bias && !strcmp(a->file->binary->build_id, b->file->binary->build_id);
}

static void widen(struct mapping *mapping, const struct mapping *other)
{
	mapping->start = MIN(mapping->start, other->start);
	mapping->end = MAX(mapping->end, other->end);
	mapping->mapped_ns = MIN(mapping->mapped_ns, other->mapped_ns);
	mapping->replaced_ns = MAX(mapping->replaced_ns, other->replaced_ns);
}

static void remember_replaced(struct space *space, const struct mapping *piece)
{
	size_t count = space->replaced->len;

	if (count < space->expiring + MAX_REPLACED) {
		insert_mapping(space->replaced, count, *piece);
		return;
	}

	struct mapping *rest = mapping_at(space->replaced, count - 1);

	rest->kind = MAPPING_AMBIGUOUS;
	widen(rest, piece);
}

/* Takes the addresses of `added` from the mapping at `index`. Returns the next index to look at. */
static size_t cut_out(struct space *space, size_t index, const struct mapping *added,
		      uint64_t latest_ns)
{
	struct mapping old = *mapping_at(space->current, index);
	struct mapping below = old, above = old, piece = old;

	below.end = piece.start = MAX(old.start, added->start);
	above.start = piece.end = MIN(old.end, added->end);
	piece.replaced_ns = latest_ns;
	remember_replaced(space, &piece);
	if (above.start < above.end)
		insert_mapping(space->current, index + 1, above);
	if (below.start < below.end) {
		*mapping_at(space->current, index) = below;
		return index + 1;
	}
	g_array_remove_index(space->current, index);
	return index;
}

static bool is_generated_at(const GArray *mappings, size_t index)
{
	return index < mappings->len && mapping_at(mappings, index)->kind == MAPPING_GENERATED;
}

bool space_map(struct space *space, const struct mapping *mapping, uint64_t latest_ns)
{
	GArray *current = space->current;
	struct mapping added = *mapping;
	bool replaces = false;

	if (added.start >= added.end)
		return false;
	mapped_file_ref(added.file);

	/* Neighbours that agree are joined, so a JIT's endless mprotect calls take no room. */
	for (size_t i = first_ending_after(current, added.start ? added.start - 1 : 0);
	     i < current->len && mapping_at(current, i)->start <= added.end;) {
		const struct mapping *old = mapping_at(current, i);

		if (agree(old, &added)) {
			widen(&added, old);
			g_array_remove_index(current, i);
		} else if (old->start < added.end && old->end > added.start) {
			i = cut_out(space, i, &added, latest_ns);
			replaces = true;
		} else {
			i++;
		}
	}

	size_t index = first_ending_after(current, added.start);

	g_array_insert_val(current, index, added);
	return replaces ||
	       (added.kind != MAPPING_GENERATED && index && is_generated_at(current, index - 1) &&
		is_generated_at(current, index + 1));
}

void space_clear(struct space *space)
{
	g_array_set_size(space->current, 0);
	g_array_set_size(space->replaced, 0);
	space->expiring = 0;
}

bool space_has_text_over(const struct space *space, uint64_t start, uint64_t end)
{
	size_t index = first_ending_after(space->current, start);
	const struct mapping *text =
		index < space->current->len ? mapping_at(space->current, index) : NULL;

	return text && text->start <= start && end <= text->end &&
	       (text->kind == MAPPING_FILE || text->kind == MAPPING_MOVED_TEXT);
}

static bool holds(const struct mapping *mapping, uint64_t address, const struct time_window *window)
{
	return address >= mapping->start && address < mapping->end &&
	       mapping->mapped_ns <= window->last_ns;
}

const struct mapping *space_find(const struct space *space, uint64_t address,
				 const struct time_window *window)
{
	static const struct mapping ambiguous = { .kind = MAPPING_AMBIGUOUS };
	static const struct mapping unknown = { .kind = MAPPING_UNKNOWN };
	size_t index = first_ending_after(space->current, address);
	const struct mapping *found = NULL;

	if (index < space->current->len &&
	    holds(mapping_at(space->current, index), address, window))
		found = mapping_at(space->current, index);
	array_for_each(const struct mapping, old, space->replaced) {
		if (!holds(old, address, window) || old->replaced_ns < window->first_ns)
			continue;
		/* What ran just before its text moved is shown as moved too. */
		if (found && found->kind != MAPPING_MOVED_TEXT && !agree(found, old))
			return &ambiguous;
		found = found ?: old;
	}
	return found ?: &unknown;
}

void space_generated_ranges(const struct space *space,
			    struct address_range ranges[IMAGE_GENERATED_RANGES])
{
	const GArray *current = space->current;

	memset(ranges, 0, IMAGE_GENERATED_RANGES * sizeof(*ranges));
	for (size_t i = 0; i < current->len; i++) {
		if (!is_generated_at(current, i))
			continue;

		struct address_range range = { .start = mapping_at(current, i)->start };

		while (is_generated_at(current, i + 1))
			i++;
		range.size = mapping_at(current, i)->end - range.start;
		for (size_t rank = 0; rank < IMAGE_GENERATED_RANGES; rank++) {
			struct address_range smaller = ranges[rank];

			if (range.size > smaller.size) {
				ranges[rank] = range;
				range = smaller;
			}
		}
	}
}

void space_mark(struct space *space)
{
	space->expiring = space->replaced->len;
}

void space_sweep(struct space *space)
{
	if (space->expiring)
		g_array_remove_range(space->replaced, 0, space->expiring);
	space->expiring = 0;
}

bool space_map_at(struct space *space, const struct mapping *mapping, uint64_t time_ns)
{
	size_t replaced = space->replaced->len;

	space_mark(space);
	space_map(space, mapping, time_ns);
	return space->replaced->len > replaced;
}

static size_t count_replaced_by(const struct space *space, uint64_t time_ns)
{
	size_t low = 0;

	for (size_t high = space->replaced->len; low < high;) {
		size_t middle = low + (high - low) / 2;

		if (mapping_at(space->replaced, middle)->replaced_ns > time_ns)
			high = middle;
		else
			low = middle + 1;
	}
	return low;
}

const struct mapping *space_find_at(const struct space *space, uint64_t address, uint64_t time_ns)
{
	const struct time_window instant = { time_ns, time_ns };

	/* What was there at the time is the first thing to be replaced afterwards. */
	for (size_t i = count_replaced_by(space, time_ns); i < space->replaced->len; i++) {
		const struct mapping *old = mapping_at(space->replaced, i);

		if (address >= old->start && address < old->end)
			return holds(old, address, &instant) ? old : NULL;
	}

	size_t index = first_ending_after(space->current, address);

	if (index < space->current->len &&
	    holds(mapping_at(space->current, index), address, &instant))
		return mapping_at(space->current, index);
	return NULL;
}

void space_forget(struct space *space, uint64_t time_ns)
{
	space->expiring = count_replaced_by(space, time_ns);
	space_sweep(space);
}
