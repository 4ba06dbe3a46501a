#include "correction/sightings.h"

#include "binary/span.h"
#include "correction/reader.h"
#include "profile/flow.h"

/* Most edges that are this far down the list by count were seen once. */
#define UNIT_QUANTILE 0.05

static void add_bound(GArray *bounds, uint64_t elf_vaddr, uint64_t count)
{
	struct run_bound bound = { elf_vaddr, count };

	g_array_append_val(bounds, bound);
}

static void accumulate(GArray *bounds)
{
	unsigned int kept = 0;
	uint64_t sum = 0;

	g_array_sort(bounds, address_compare);
	array_for_each(const struct run_bound, bound, bounds) {
		struct run_bound summed = { bound->elf_vaddr, sum += bound->sum };

		if (kept &&
		    !address_compare(&g_array_index(bounds, struct run_bound, kept - 1), bound))
			kept--;
		g_array_index(bounds, struct run_bound, kept++) = summed;
	}
	g_array_set_size(bounds, kept);
}

static uint64_t sum_below(const GArray *bounds, uint64_t elf_vaddr)
{
	unsigned int index = address_lower_bound(bounds, elf_vaddr);

	return index ? g_array_index(bounds, struct run_bound, index - 1).sum : 0;
}

uint64_t sightings_runs_at(const struct sightings *sightings, uint64_t elf_vaddr)
{
	return sum_below(sightings->starts, elf_vaddr + 1) - sum_below(sightings->ends, elf_vaddr);
}

uint64_t sightings_runs_past(const struct sightings *sightings, uint64_t elf_vaddr)
{
	return sum_below(sightings->starts, elf_vaddr + 1) -
	       sum_below(sightings->ends, elf_vaddr + 1);
}

static bool can_jump(const struct instruction *instruction, uint64_t to)
{
	switch (instruction->kind) {
	case INSTRUCTION_CONDITIONAL_JUMP:
	case INSTRUCTION_JUMP:
		return to == instruction_target(instruction);
	case INSTRUCTION_CALL:
		return !instruction->displacement || to == instruction_target(instruction);
	default:
		return instruction->kind == INSTRUCTION_INDIRECT_JUMP ||
		       instruction->kind == INSTRUCTION_RETURN;
	}
}

/* Fills in what the code says of the jump. False if the code cannot make it. */
static bool match_jump(struct jump *jump, struct reader *reader)
{
	struct instruction instruction = { .kind = INSTRUCTION_RETURN }, call;

	if (jump->from != EDGE_OUTSIDE &&
	    !(reader_decode(reader, jump->from, &instruction) && can_jump(&instruction, jump->to)))
		return false;
	jump->kind = instruction.kind;
	jump->size = instruction.size;
	if (jump->kind == INSTRUCTION_RETURN && jump->to != EDGE_OUTSIDE &&
	    reader_find_call(reader, jump->to, &call))
		jump->call_size = call.size;
	return true;
}

static void match_jumps(struct sightings *sightings, const GArray *branches, struct reader *reader)
{
	double all = 0, misfits = 0;

	array_for_each(const struct flow_count, branch, branches) {
		struct jump jump = { branch->from, branch->to, branch->count };

		all += (double)jump.count;
		if (match_jump(&jump, reader))
			g_array_append_val(sightings->jumps, jump);
		else
			misfits += (double)jump.count;
	}
	sightings->misfit_share = all > 0 ? misfits / all : 0;
}

/* Counts may have been weighed, so the unit has to be found from them. */
static double find_unit(const struct weighted_edges *weighed)
{
	g_autoptr(GArray) counts = array_create(uint64_t);

	array_for_each(const struct weighted_edge, item, weighed->edges)
		g_array_append_val(counts, item->count);
	g_array_sort(counts, address_compare);
	return counts->len ? (double)g_array_index(counts, uint64_t,
						   (size_t)(UNIT_QUANTILE * counts->len))
			   : 1;
}

struct sightings *sightings_create(const struct weighted_edges *weighed,
				   const struct binary *binary)
{
	const GArray *segments = binary->segments;
	g_autofree struct reader *reader = reader_create(binary);
	auto_ptr(flow) flow = flow_from_edges(weighed, segments);
	struct sightings *sightings = g_new0(struct sightings, 1);

	sightings->jumps = array_create(struct jump);
	sightings->starts = array_create(struct run_bound);
	sightings->ends = array_create(struct run_bound);
	sightings->total = weighted_edges_total(weighed);
	sightings->unit = find_unit(weighed);
	array_for_each(const struct weighted_edge, item, weighed->edges) {
		uint64_t from = flow_address(segments, item->edge.from);

		if (item->edge.to == EDGE_OUTSIDE && from != EDGE_OUTSIDE)
			flow_append(flow->branches, from, EDGE_OUTSIDE, item->count);
	}
	flow_order(flow);
	match_jumps(sightings, flow->branches, reader);
	array_for_each(const struct flow_count, run, flow->runs) {
		add_bound(sightings->starts, run->from, run->count);
		add_bound(sightings->ends, run->to, run->count);
	}
	accumulate(sightings->starts);
	accumulate(sightings->ends);
	return sightings;
}

void sightings_destroy(struct sightings *sightings)
{
	if (!sightings)
		return;
	g_array_unref(sightings->jumps);
	g_array_unref(sightings->starts);
	g_array_unref(sightings->ends);
	g_free(sightings);
}
