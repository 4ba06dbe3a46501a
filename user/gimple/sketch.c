#include "gimple/sketch.h"

#include "profile/outline.h"

/* Inlined code repeats its places over and over. */
#define MIN_MARKS_TO_ORDER 65536

void sketch_init(struct sketch *sketch)
{
	*sketch = (struct sketch){ array_create(uint64_t), array_create(struct heading) };
}

void sketch_deinit(struct sketch *sketch)
{
	g_array_unref(sketch->marks);
	g_array_unref(sketch->headings);
}

static void add_mark(struct sketch *sketch, uint64_t place, uint16_t mark)
{
	if (place)
		places_add(sketch->marks, place_row(place) + mark);
	if (sketch->marks->len < 2 * sketch->ordered_marks + MIN_MARKS_TO_ORDER)
		return;
	places_order(sketch->marks);
	sketch->ordered_marks = sketch->marks->len;
}

void sketch_add_code(struct sketch *sketch, uint64_t place)
{
	add_mark(sketch, place, MIN(place_column(place), MARK_GCC_COLUMN - 1) | MARK_GCC_COLUMN);
}

void sketch_add_call(struct sketch *sketch, uint64_t place, const char *callee)
{
	add_mark(sketch, place, call_mark(callee));
}

void sketch_add_heading(struct sketch *sketch, uint64_t place, const char *name)
{
	if (place)
		g_array_append_vals(sketch->headings, &(struct heading){ place_row(place), name },
				    1);
}

static int compare_headings(const void *left, const void *right)
{
	const struct heading *a = left, *b = right;

	return COMPARE(a->row, b->row) ?: a->name == b->name ? 0 : strcmp(a->name, b->name);
}

void sketch_order(struct sketch *sketch)
{
	struct heading *all = (struct heading *)(void *)sketch->headings->data;
	unsigned int kept = 0;

	places_order(sketch->marks);
	g_array_sort(sketch->headings, compare_headings);
	array_for_each(const struct heading, heading, sketch->headings) {
		if (!kept || compare_headings(heading, &all[kept - 1]))
			all[kept++] = *heading;
	}
	g_array_set_size(sketch->headings, kept);
}
