/* LLVM's text sample profile (clang's manual, "Sample Profile Text Format"), in LLVM's order. */
#include <inttypes.h>

#include "format/llvm_layout.h"
#include "format/profile_file.h"

ORDER_POINTERS(compare_totals, struct instance, total, FALLING)

ORDER_POINTERS(compare_calls, struct call_target, count, FALLING)

/* The sort is stable, so equals stay in the order of their names. */
static GPtrArray *hottest_first(GTree *tree, GCompareFunc compare)
{
	GPtrArray *items = g_ptr_array_new();

	tree_for_each(void, item, tree)
		g_ptr_array_add(items, item);
	g_ptr_array_sort(items, compare);
	return items;
}

static void put_location(GString *out, int depth, struct location location)
{
	g_string_append_printf(out, "%*s%u", depth, "", location.line_offset);
	if (location.discriminator)
		g_string_append_printf(out, ".%u", location.discriminator);
	g_string_append(out, ": ");
}

static void put_line(GString *out, int depth, const struct line *line)
{
	g_autoptr(GPtrArray) targets = hottest_first(line->targets, compare_calls);

	put_location(out, depth, line->location);
	g_string_append_printf(out, "%" PRIu64, line->count);
	ptr_array_for_each(const struct call_target, target, targets)
		g_string_append_printf(out, " %s:%" PRIu64, target->name, target->count);
	g_string_append_c(out, '\n');
}

static void put_body(GString *out, int depth, const struct instance *instance)
{
	tree_for_each(const struct line, line, instance->lines)
		put_line(out, depth, line);
	tree_for_each(const struct instance, callee, instance->callees) {
		put_location(out, depth, callee->call_site);
		g_string_append_printf(out, "%s:%" PRIu64 "\n", callee->name, callee->total);
		put_body(out, depth + 1, callee);
	}
	if (instance->checksum)
		g_string_append_printf(out, "%*s" CHECKSUM_KEY " %" PRIu64 "\n", depth, "",
				       instance->checksum);
}

void encode_llvm_text(const struct profile *profile, GString *out)
{
	g_autoptr(GPtrArray) functions = hottest_first(profile->functions, compare_totals);

	ptr_array_for_each(const struct instance, function, functions) {
		g_string_append_printf(out, "%s:%" PRIu64 ":%" PRIu64 "\n", function->name,
				       function->total, function->head);
		put_body(out, 1, function);
	}
}

static bool write_text(struct draft *draft, GError **error)
{
	profile_scale(draft->profile);
	encode_llvm_text(draft->profile, draft_add_file(draft, ""));
	if (draft->profile->flow_sensitive)
		tell_warning(draft->listener,
			     "text cannot mark discriminators as flow-sensitive. Build with -mllvm "
			     "-profile-isfs, or use --format llvm.");
	return true;
}

static bool starts_like(GBytes *start)
{
	return text_starts_like(start, "(\\S.*:\\d+:\\d+\\r?\\n)++ +(\\d[\\d.]*: |!)");
}

const struct format format_llvm_text = {
	.name = "llvm-text",
	.reader = COMPILER_CLANG,
	.extensions = { "prof" },
	.is_text = true,
	.write = write_text,
	.starts_like = starts_like,
};
