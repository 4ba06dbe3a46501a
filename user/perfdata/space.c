#include "perfdata/space.h"

#include "binary/span.h"

static struct mapping *mapping_at(const GArray *mappings, size_t index)
{
	return &g_array_index(mappings, struct mapping, index);
}

struct space *space_create(const struct space *parent)
{
	struct space *space = g_new(struct space, 1);

	space->current = parent ? g_array_copy(parent->current) : array_create(struct mapping);
	space->replaced = array_create(struct mapping);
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
	return array_count_up_to(mappings, offsetof(struct mapping, end), address);
}

/* Whether an address means the same under both. */
static bool agree(const struct mapping *a, const struct mapping *b)
{
	return a->file == b->file && (!a->file || a->bias == b->bias);
}

static void widen(struct mapping *mapping, const struct mapping *other)
{
	mapping->start = MIN(mapping->start, other->start);
	mapping->end = MAX(mapping->end, other->end);
	mapping->mapped_ns = MIN(mapping->mapped_ns, other->mapped_ns);
}

/* Takes the addresses of `added` from the mapping at `index`. Returns the next index to look at. */
static size_t cut_out(struct space *space, size_t index, const struct mapping *added,
		      uint64_t time_ns)
{
	struct mapping old = *mapping_at(space->current, index);
	struct mapping below = old, above = old, piece = old;

	below.end = piece.start = MAX(old.start, added->start);
	above.start = piece.end = MIN(old.end, added->end);
	piece.replaced_ns = time_ns;
	g_array_append_val(space->replaced, piece);
	if (above.start < above.end)
		g_array_insert_val(space->current, index + 1, above);
	if (below.start < below.end) {
		*mapping_at(space->current, index) = below;
		return index + 1;
	}
	g_array_remove_index(space->current, index);
	return index;
}

bool space_map_at(struct space *space, const struct mapping *mapping, uint64_t time_ns)
{
	GArray *current = space->current;
	struct mapping added = *mapping;
	bool replaces = false;

	if (added.start >= added.end)
		return false;

	/* Neighbours that agree are joined, so a JIT's endless mprotect calls take no room. */
	for (size_t i = first_ending_after(current, added.start ? added.start - 1 : 0);
	     i < current->len && mapping_at(current, i)->start <= added.end;) {
		const struct mapping *old = mapping_at(current, i);

		if (agree(old, &added)) {
			widen(&added, old);
			g_array_remove_index(current, i);
		} else if (old->start < added.end && old->end > added.start) {
			i = cut_out(space, i, &added, time_ns);
			replaces = true;
		} else {
			i++;
		}
	}

	size_t index = first_ending_after(current, added.start);

	g_array_insert_val(current, index, added);
	return replaces;
}

static bool holds(const struct mapping *mapping, uint64_t address, uint64_t time_ns)
{
	return address >= mapping->start && address < mapping->end && mapping->mapped_ns <= time_ns;
}

static size_t count_replaced_by(const struct space *space, uint64_t time_ns)
{
	return array_count_up_to(space->replaced, offsetof(struct mapping, replaced_ns), time_ns);
}

const struct mapping *space_find_at(const struct space *space, uint64_t address, uint64_t time_ns)
{
	/* What was there at the time is the first thing to be replaced afterwards. */
	for (size_t i = count_replaced_by(space, time_ns); i < space->replaced->len; i++) {
		const struct mapping *old = mapping_at(space->replaced, i);

		if (address >= old->start && address < old->end)
			return holds(old, address, time_ns) ? old : NULL;
	}

	size_t index = first_ending_after(space->current, address);

	if (index < space->current->len &&
	    holds(mapping_at(space->current, index), address, time_ns))
		return mapping_at(space->current, index);
	return NULL;
}

void space_forget(struct space *space, uint64_t time_ns)
{
	g_array_remove_range(space->replaced, 0, count_replaced_by(space, time_ns));
}
