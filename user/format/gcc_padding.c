#include "format/gcc_padding.h"

#include "profile/gcc_fit.h"

/* How far an edit may move a statement. Inlined copies are short, and there are many of them. */
#define REACH_IN_FUNCTION 64
#define REACH_IN_INLINED 8

/* A line that has code in the recorded build. */
struct anchor {
	int line_offset;
	uint64_t missing_count; /* for a line that has only an inlined call; else 0 */
};

ORDER_VALUES(compare_anchors, struct anchor, line_offset, RISING)

/* In order. Where a line is there twice, its own count comes first. */
static GArray *find_anchors(const struct instance *instance)
{
	GArray *anchors = array_create(struct anchor);

	tree_for_each(const struct line, line, instance->lines) {
		struct anchor anchor = { line->location.line_offset };

		g_array_append_val(anchors, anchor);
	}
	tree_for_each(const struct instance, callee, instance->callees) {
		struct anchor anchor = { callee->call_site.line_offset,
					 gcc_estimate_entries(callee) ?: 1 };

		g_array_append_val(anchors, anchor);
	}
	g_array_sort(anchors, compare_anchors);
	return anchors;
}

static void pad(GArray *padding, int first, int last, uint64_t count)
{
	for (int offset = first; offset <= MIN(last, INT16_MAX); offset++) {
		struct line line = { { (uint16_t)offset, PADDING_DISCRIMINATOR }, count };

		g_array_append_val(padding, line);
	}
}

GArray *gcc_padding(const struct instance *instance, bool is_inlined)
{
	g_autoptr(GArray) anchors = find_anchors(instance);
	GArray *padding = array_create(struct line);
	int reach = is_inlined ? REACH_IN_INLINED : REACH_IN_FUNCTION;
	int next = 0, reached = -1; /* the first line that is not settled; the last in reach */

	array_for_each(const struct anchor, anchor, anchors) {
		int offset = anchor->line_offset;

		if (offset < next)
			continue;
		pad(padding, next, MIN(reached, offset - 1), 1);
		pad(padding, MAX(MAX(next, reached + 1), offset - reach), offset - 1, 1);
		if (anchor->missing_count)
			pad(padding, offset, offset, anchor->missing_count);
		next = offset + 1;
		reached = offset + reach;
	}
	pad(padding, next, reached, 1);
	return padding;
}
