#include "gcda/routine.h"

void clues_init(struct clues *clues)
{
	*clues = (struct clues){ array_create(struct marker), array_create(uint64_t),
				 array_create(uint64_t) };
}

void clues_deinit(struct clues *clues)
{
	g_array_unref(clues->markers);
	g_array_unref(clues->places);
	g_array_unref(clues->sites);
}

static void stretch_free(void *stretch)
{
	clues_deinit(&((struct stretch *)stretch)->clues);
	g_free(stretch);
}

struct routine *routine_create(void)
{
	struct routine *routine = g_new0(struct routine, 1);

	routine->inlinings = owning_list_create();
	routine->stretches = g_ptr_array_new_with_free_func(stretch_free);
	routine->anchors = array_create(struct anchor);
	return routine;
}

void routine_destroy(struct routine *routine)
{
	if (!routine)
		return;
	array_for_each(struct anchor, anchor, routine->anchors) {
		g_clear_pointer(&anchor->departures, g_array_unref);
		g_clear_pointer(&anchor->targets, g_array_unref);
	}
	g_array_unref(routine->anchors);
	g_ptr_array_unref(routine->stretches);
	g_ptr_array_unref(routine->inlinings);
	g_free(routine);
}
