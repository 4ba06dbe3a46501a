#include "profile/flow.h"

#include "binary/span.h"
#include "counts/dropped_runs.h"
#include "profile/profile.h"

struct flow *flow_create(void)
{
	struct flow *flow = g_new0(struct flow, 1);

	flow->runs = array_create(struct flow_count);
	flow->branches = array_create(struct flow_count);
	return flow;
}

void flow_destroy(struct flow *flow)
{
	if (!flow)
		return;
	g_array_unref(flow->runs);
	g_array_unref(flow->branches);
	g_free(flow);
}

void flow_append(GArray *counts, uint64_t from, uint64_t to, uint64_t count)
{
	struct flow_count item = { from, to, count };

	g_array_append_val(counts, item);
}

static int compare_ends(const void *left, const void *right)
{
	const struct flow_count *a = left, *b = right;

	return COMPARE(a->from, b->from) ?: COMPARE(a->to, b->to);
}

static void order_and_sum(GArray *counts)
{
	struct flow_count *last = NULL;
	unsigned int kept = 0;

	g_array_sort(counts, compare_ends);
	array_for_each(const struct flow_count, item, counts) {
		if (last && !compare_ends(last, item)) {
			add_count(&last->count, item->count);
		} else {
			last = &g_array_index(counts, struct flow_count, kept++);
			*last = *item;
		}
	}
	g_array_set_size(counts, kept);
}

void flow_order(struct flow *flow)
{
	order_and_sum(flow->runs);
	order_and_sum(flow->branches);
}

uint64_t flow_address(const GArray *segments, uint64_t file_offset)
{
	uint64_t address = file_offset;

	if (file_offset >= EDGE_NONE ||
	    (segments && !segments_find_vaddr(segments, file_offset, &address)))
		return EDGE_OUTSIDE;
	return address;
}

struct flow *flow_from_edges(const struct weighted_edges *weighed, const GArray *segments)
{
	struct flow *flow = flow_create();

	array_for_each(const struct weighted_edge, item, weighed->edges) {
		uint64_t to = flow_address(segments, item->edge.to);
		uint64_t next =
			weighed->addresses_only ? to : flow_address(segments, item->edge.next);

		bool has_run = weighed->addresses_only || item->edge.next < EDGE_NONE;

		if (has_run && (to == EDGE_OUTSIDE || next == EDGE_OUTSIDE || to > next))
			add_count(&flow->dropped, item->count);
		if (to == EDGE_OUTSIDE)
			continue;
		if (next != EDGE_OUTSIDE && to <= next)
			flow_append(flow->runs, to, next, item->count);
		if (item->edge.from != EDGE_NONE)
			flow_append(flow->branches, flow_address(segments, item->edge.from), to,
				    item->count);
	}
	flow_order(flow);
	return flow;
}

static void drop_doubled_branch(GArray *branches, const struct flow_count *run)
{
	const struct flow_count back = { run->to, run->from };
	unsigned int index;

	if (g_array_binary_search(branches, &back, compare_ends, &index)) {
		uint64_t *count = &g_array_index(branches, struct flow_count, index).count;

		*count -= MIN(*count, run->count);
	}
}

static void remove_empty(GArray *counts)
{
	unsigned int kept = 0;

	array_for_each(const struct flow_count, item, counts) {
		if (item->count)
			g_array_index(counts, struct flow_count, kept++) = *item;
	}
	g_array_set_size(counts, kept);
}

/* What lies wholly within one instruction of the file, or one preamble, has no part in a profile.
 */
static void fit_to_patched_code(struct flow *flow, struct code *code)
{
	array_for_each(struct flow_count, run, flow->runs) {
		run->from = code_patch_at(code, run->from).as_target;
		run->to = code_patch_at(code, run->to).as_source;
		run->count = run->from <= run->to ? run->count : 0;
	}
	array_for_each(struct flow_count, branch, flow->branches) {
		struct patch from = code_patch_at(code, branch->from),
			     to = code_patch_at(code, branch->to);

		if (from.is_patched && from.as_source == to.as_source && to.as_target != branch->to)
			branch->count = 0;
		branch->from = from.as_source;
		branch->to = to.as_target;
	}
	remove_empty(flow->runs);
	flow_order(flow);
}

void flow_drop_impossible_runs(struct flow *flow, struct code *code)
{
	if (code_patches_itself(code))
		fit_to_patched_code(flow, code);
	array_for_each(struct flow_count, run, flow->runs) {
		if (code_is_straight_run(code, run->from, run->to))
			continue;
		add_count(&flow->dropped, run->count);
		drop_doubled_branch(flow->branches, run);
		run->count = 0;
	}
	remove_empty(flow->runs);
	remove_empty(flow->branches);
}

bool flow_tell_dropped(const struct flow *flow, const char *path, const struct listener *listener,
		       GError **error)
{
	double all = (double)flow->dropped;

	array_for_each(const struct flow_count, run, flow->runs)
		all += (double)run->count;
	return !flow->dropped ||
	       dropped_runs_tell(
		       path, (double)flow->dropped / all,
		       "do not fit its code. Either other code ran, or the branch records are "
		       "faulty. Name the very build that ran, or record again.",
		       listener, error) ||
	       fail_about(error, path);
}

/* A change in the runs that hold an address. */
struct step {
	uint64_t elf_vaddr;
	uint64_t starting; /* these two sum counts */
	uint64_t ended;
	int runs;
};

static void add_steps(GArray *steps, const GArray *runs)
{
	array_for_each(const struct flow_count, run, runs) {
		struct step pair[] = { { run->from, run->count, 0, 1 },
				       { run->to + 1, 0, run->count, -1 } };

		g_array_append_vals(steps, pair, G_N_ELEMENTS(pair));
	}
}

void flow_visit_instructions(const struct flow *flow, const GArray *cold, struct code *code,
			     instruction_visitor *visit, void *context)
{
	g_autoptr(GArray) steps = array_create(struct step);
	uint64_t start = 0, count = 0;
	int runs = 0;

	add_steps(steps, flow->runs);
	if (cold)
		add_steps(steps, cold);
	g_array_sort(steps, address_compare);
	for (unsigned int i = 0; i < steps->len;) {
		const struct step *all = (const struct step *)(void *)steps->data;
		struct step sum = { all[i].elf_vaddr };

		for (; i < steps->len && all[i].elf_vaddr == sum.elf_vaddr; i++) {
			sum.starting += all[i].starting;
			sum.ended += all[i].ended;
			sum.runs += all[i].runs;
		}
		code_for_each(instruction, code, runs ? start : sum.elf_vaddr, sum.elf_vaddr)
			visit(context, instruction, count,
			      instruction->elf_vaddr + 1 == sum.elf_vaddr ? sum.ended : 0);
		start = sum.elf_vaddr;
		count += sum.starting - sum.ended;
		runs += sum.runs;
	}
}

void flow_limit_sum(struct flow *flow, uint64_t limit)
{
	GArray *arrays[] = { flow->runs, flow->branches };
	unsigned __int128 sum = 0;

	for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++) {
		array_for_each(const struct flow_count, item, arrays[i])
			sum += item->count;
	}
	if (sum <= limit)
		return;
	for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++) {
		array_for_each(struct flow_count, item, arrays[i])
			item->count = count_divide(item->count, (uint64_t)(sum / limit) + 1);
	}
}
