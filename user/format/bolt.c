/* BOLT's pre-aggregated profile, as bolt/include/bolt/Profile/DataAggregator.h describes it. */
#include <inttypes.h>

#include "format/format.h"

static void put_address(GString *out, uint64_t elf_vaddr)
{
	if (elf_vaddr == EDGE_OUTSIDE)
		g_string_append(out, " X:0");
	else
		g_string_append_printf(out, " %" PRIx64, elf_vaddr);
}

static void put_branch(GString *out, uint64_t from, uint64_t to, uint64_t count,
		       uint64_t mispredicts)
{
	g_string_append_c(out, 'B');
	put_address(out, from);
	put_address(out, to);
	g_string_append_printf(out, " %" PRIu64 " %" PRIu64 "\n", count, mispredicts);
}

/* The hardware recorded the branch twice, since no run leads from its target back to it. */
static bool is_doubled(const struct edge *edge, const GArray *segments, struct code *code)
{
	return edge->next == edge->from && edge->next != EDGE_NONE &&
	       !code_is_straight_run(code, flow_address(segments, edge->to),
				     flow_address(segments, edge->next));
}

/* The edges of one branch are neighbours, and differ in what followed it. */
static void put_branches(GString *out, const struct weighted_edges *weighed, const GArray *segments,
			 struct code *code)
{
	const struct weighted_edge *end =
		&g_array_index(weighed->edges, struct weighted_edge, weighed->edges->len);
	uint64_t count = 0, mispredicts = 0;

	array_for_each(const struct weighted_edge, item, weighed->edges) {
		if (!is_doubled(&item->edge, segments, code)) {
			add_count(&count, item->count);
			add_count(&mispredicts, item->mispredicts);
		}
		if (item + 1 < end && item[1].edge.from == item->edge.from &&
		    item[1].edge.to == item->edge.to)
			continue;

		uint64_t from = flow_address(segments, item->edge.from);
		uint64_t to = flow_address(segments, item->edge.to);

		if (count && item->edge.from != EDGE_NONE &&
		    (from != EDGE_OUTSIDE || to != EDGE_OUTSIDE))
			put_branch(out, from, to, count, mispredicts);
		count = mispredicts = 0;
	}
}

static bool comes_from_other_function(struct code *code, uint64_t from)
{
	const struct instruction *branch =
		from == EDGE_OUTSIDE ? NULL : code_first_in(code, from, from + 1);

	return from == EDGE_OUTSIDE || (branch && branch->kind == INSTRUCTION_RETURN);
}

static void put_runs(GString *out, char kind, struct flow *flow, struct code *code)
{
	flow_order(flow);
	flow_drop_impossible_runs(flow, code);
	array_for_each(const struct flow_count, run, flow->runs)
		g_string_append_printf(out, "%c %" PRIx64 " %" PRIx64 " %" PRIu64 "\n", kind,
				       run->from, run->to, run->count);
}

/* Such as the PLT. BOLT 19 does not decode it, and would call its runs mismatches. */
static bool is_nameless_code(const struct symbols *symbols, uint64_t elf_vaddr)
{
	uint64_t last_symbol = symbols_around(symbols, elf_vaddr).start;
	const struct symbol *symbol = symbols_first_at(symbols, last_symbol);

	/* With --emit-relocs, each section starts with a symbol that has no name. */
	while (symbol && !*symbol->name)
		symbol = symbols_next_alias(symbols, symbol);
	if (!symbol)
		return true;
	array_for_each(const uint64_t, section, symbols->section_starts) {
		if (*section > last_symbol && *section <= elf_vaddr)
			return true;
	}
	return false;
}

static void put_profile(const struct weighted_edges *weighed, const GArray *segments,
			const struct symbols *symbols, struct code *code, GString *out)
{
	auto_ptr(flow) local = flow_create();
	auto_ptr(flow) resumed = flow_create();

	put_branches(out, weighed, segments, code);
	array_for_each(const struct weighted_edge, item, weighed->edges) {
		uint64_t first = flow_address(segments, item->edge.to);
		uint64_t last = flow_address(segments, item->edge.next);

		if (last == EDGE_OUTSIDE || first > last || is_nameless_code(symbols, first))
			continue;

		bool resumes =
			item->edge.from != EDGE_NONE &&
			comes_from_other_function(code, flow_address(segments, item->edge.from));

		flow_append(resumes ? resumed->runs : local->runs, first, last, item->count);
	}
	put_runs(out, 'F', local, code);
	/* For these, BOLT also counts the step from a call to the block after it. */
	put_runs(out, 'f', resumed, code);
}

static bool write_bolt(struct draft *draft, GError **error)
{
	auto_ptr(symbols) symbols = symbols_read(draft->binary);

	if (!binary_check_arch(draft->binary, error))
		return false;
	if (!symbols->defined->len)
		return fail_as(
			error, FAILURE_NO_DEBUG_INFO,
			"--format bolt needs a binary with its symbols, which %s is not. Name "
			"the unstripped build with --binary ELF.",
			draft->path);

	auto_ptr(code) code = code_create(draft->binary, symbols);
	auto_ptr(flow) flow = flow_from_edges(draft->edges, draft->binary->segments);
	GString *out = draft_add_file(draft, "");

	flow_drop_impossible_runs(flow, code);
	if (!flow_tell_dropped(flow, draft->path, draft->listener, error))
		return false;
	put_profile(draft->edges, draft->binary->segments, symbols, code, out);
	return out->len || fail_with(error,
				     "the profile of %s would be empty: no samples fall in its "
				     "code. Record for longer, while it is busy.",
				     draft->path);
}

static bool starts_like(GBytes *start)
{
	return text_starts_like(start, "[BFf]( (X:)?[0-9a-f]+){2}( \\d+){1,2}\\r?\\n");
}

const struct format format_bolt = {
	.name = "bolt",
	.material = MATERIAL_ADDRESSES,
	.extensions = { "preagg" },
	.is_text = true,
	.needs_branches = true,
	.tool = "llvm-bolt",
	.tool_flags = "PROGRAM -o OUTPUT --reorder-blocks=ext-tsp --pa -p ",
	.write = write_bolt,
	.starts_like = starts_like,
};
