/* The text that llvm-profgen reads with --unsymbolized-profile and --use-offset=false. */
#include <inttypes.h>

#include "format/format.h"

#define LLVM_EXTERNAL_ADDRESS 1

static void put_list(GString *out, const GArray *counts, const char *separator)
{
	g_string_append_printf(out, "%u\n", counts->len);
	array_for_each(const struct flow_count, item, counts) {
		uint64_t from = item->from == EDGE_OUTSIDE ? LLVM_EXTERNAL_ADDRESS : item->from;

		g_string_append_printf(out, "%" PRIx64 "%s%" PRIx64 ":%" PRIu64 "\n", from,
				       separator, item->to, item->count);
	}
}

static bool write_counts(struct draft *draft, GError **error)
{
	const struct binary *binary = draft->binary;
	auto_ptr(flow) flow = flow_from_edges(draft->edges, binary ? binary->segments : NULL);
	GString *out = draft_add_file(draft, "");

	if (binary && binary->arch) {
		auto_ptr(symbols) symbols = symbols_read(binary);
		auto_ptr(code) code = code_create(binary, symbols);

		/* Without symbols, nothing says where instructions start. */
		if (symbols->defined->len)
			flow_drop_impossible_runs(flow, code);
	}
	if (!flow_tell_dropped(flow, draft->path, draft->listener, error))
		return false;
	if (!flow->runs->len && !flow->branches->len)
		return fail_with(error,
				 "the counts of %s would be empty: no samples fall in its code. "
				 "Record for longer, while it is busy.",
				 draft->path);
	put_list(out, flow->runs, "-");
	put_list(out, flow->branches, "->");
	return true;
}

static bool starts_like(GBytes *start)
{
	return text_starts_like(start, "(0\\r?\\n)?\\d+\\r?\\n[0-9a-f]+->?[0-9a-f]+:\\d+\\r?\\n");
}

const struct format format_counts = {
	.name = "counts",
	.material = MATERIAL_ADDRESSES,
	.extensions = { "counts" },
	.is_text = true,
	.binary_is_optional = true,
	.write = write_counts,
	.starts_like = starts_like,
};
