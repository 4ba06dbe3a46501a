#include "correction/correction.h"

#include "binary/span.h"
#include "correction/edges.h"
#include "correction/fit.h"
#include "counts/edge_table.h"

/* With more, the file does not hold the code that ran, as when that unpacks or patches itself. */
#define MAX_MISFIT_SHARE 0.05

#define WALKS SOURCE_BIT(SOURCE_LOOKAHEAD)

/* Calls add to its counts, and returns take from them. */
struct entry {
	uint64_t return_address;
	double all;
	double half;
};

static void add_entries(GArray *entries, const struct sightings *sightings, bool is_half)
{
	array_for_each(const struct jump, jump, sightings->jumps) {
		bool is_call = jump->kind == INSTRUCTION_CALL;
		double count = is_call ? (double)jump->count : -(double)jump->count;
		struct entry entry = { is_call ? jump->from + jump->size : jump->to,
				       is_half ? 0 : count, is_half ? count : 0 };

		if (is_call || jump->call_size)
			g_array_append_val(entries, entry);
	}
}

/*
 * In true counts, each call is made as often as it is returned from. This sums the differences, as
 * a share of both counts; 0 if there are no calls. What chance alone adds is left out, by means of
 * `half`: one half of the same samples.
 */
static double imbalance_measure(const struct sightings *all, const struct sightings *half)
{
	g_autoptr(GArray) entries = array_create(struct entry);
	struct entry gap = { 0 };
	double total = 0, unmatched = 0;

	add_entries(entries, all, false);
	add_entries(entries, half, true);
	g_array_sort(entries, address_compare);
	for (unsigned int i = 0; i < entries->len; i++) {
		const struct entry *entry = &g_array_index(entries, struct entry, i);

		total += fabs(entry->all);
		gap.all += entry->all;
		gap.half += entry->half;
		if (i + 1 < entries->len && !address_compare(entry, entry + 1))
			continue;
		/* Without bias, the sum of the halves' gaps is no larger than their difference. */
		unmatched += fabs(gap.all) - fabs(gap.half - (gap.all - gap.half));
		gap = (struct entry){ 0 };
	}
	return unmatched > 0 ? unmatched / total : 0;
}

static bool has_walks(const struct counts *counts)
{
	if (counts_use_addresses(counts))
		return false;
	ptr_array_for_each(const struct stratum, stratum, counts->strata) {
		if (stratum->source == SOURCE_LOOKAHEAD && stratum->edges->total)
			return true;
	}
	return false;
}

static struct sightings *read_walks(const struct counts *counts, enum weigh_halves halves,
				    const struct binary *binary)
{
	auto_ptr(weighted_edges) walks = counts_weigh_sources(counts, halves, WALKS);

	return sightings_create(walks, binary);
}

/* Sets `*result` if the state is CORRECTION_APPLIED, which here only means that it should be. */
static struct correction check(const struct counts *counts, const struct binary *binary,
			       struct sightings **result)
{
	if (!has_walks(counts))
		return NO_CORRECTION;
	if (!binary || !binary->arch)
		return (struct correction){ CORRECTION_UNCHECKED, NAN };

	auto_ptr(sightings) all = read_walks(counts, WEIGH_BOTH_HALVES, binary);

	if (all->misfit_share > MAX_MISFIT_SHARE)
		return (struct correction){ CORRECTION_UNCHECKED, NAN };

	auto_ptr(sightings) half = read_walks(counts, WEIGH_HALF_A, binary);
	double imbalance = imbalance_measure(all, half);

	if (imbalance <= MAX_IMBALANCE)
		return (struct correction){ CORRECTION_NOT_NEEDED, imbalance };
	*result = g_steal_pointer(&all);
	return (struct correction){ CORRECTION_APPLIED, imbalance };
}

/* The corrected edges of the walks; NULL if no flow fits. */
static GArray *solve(const struct sightings *sightings, double imbalance,
		     const struct binary *binary)
{
	g_autoptr(GArray) blocks = blocks_find(sightings, binary);
	auto_ptr(network) network = network_create(blocks, sightings);

	return fit_flow(network, imbalance)
		       ? edges_of_network(network, blocks, binary->segments, sightings->total)
		       : NULL;
}

static bool is_of_code(struct edge edge, const GArray *segments)
{
	uint64_t elf_vaddr;

	return segments_find_vaddr(segments, edge.to < EDGE_NONE ? edge.to : edge.from, &elf_vaddr);
}

/*
 * perf gives a module the size of all its parts, though its data lies elsewhere. So what follows
 * its code, such as a program of BPF, is counted for it until its file shows where that code ends.
 */
static void drop_neighbours_code(struct weighted_edges *weighed, const GArray *segments)
{
	double all = (double)weighted_edges_total(weighed);
	unsigned int kept = 0;

	array_for_each(const struct weighted_edge, item, weighed->edges) {
		if (is_of_code(item->edge, segments))
			g_array_index(weighed->edges, struct weighted_edge, kept++) = *item;
	}
	g_array_set_size(weighed->edges, kept);

	double share = (double)weighted_edges_total(weighed) / MAX(all, 1);

	weighed->cpu_time_ns *= share;
	weighed->events *= share;
}

struct weighted_edges *correction_weigh(const struct counts *counts, const struct binary *binary,
					bool keep_raw, const struct listener *listener,
					struct correction *result)
{
	auto_ptr(sightings) sightings = NULL;
	struct correction correction = check(counts, binary, &sightings);
	g_autoptr(GArray) edges =
		sightings && !keep_raw ? solve(sightings, correction.imbalance, binary) : NULL;
	struct weighted_edges *weighed = counts_weigh(counts, WEIGH_BOTH_HALVES, listener);

	if (edges) {
		auto_ptr(weighted_edges) others =
			counts_weigh_sources(counts, WEIGH_BOTH_HALVES, ~WALKS);

		g_array_append_vals(edges, others->edges->data, others->edges->len);
		weighted_edges_replace(weighed, edges);
	} else if (sightings) {
		correction.state = keep_raw ? CORRECTION_DECLINED : CORRECTION_FAILED;
	}
	if (binary && binary->kernel_path && !binary->is_program)
		drop_neighbours_code(weighed, binary->segments);
	if (result)
		*result = correction;
	return weighed;
}

struct correction correction_foresee(const struct counts *counts, const struct binary *binary)
{
	auto_ptr(sightings) sightings = NULL;

	return check(counts, binary, &sightings);
}

const char *correction_name(enum correction_state state)
{
	static const char *const names[] = {
		[CORRECTION_UNCHECKED] = "unchecked", [CORRECTION_NOT_NEEDED] = "not_needed",
		[CORRECTION_APPLIED] = "applied",     [CORRECTION_DECLINED] = "declined",
		[CORRECTION_FAILED] = "failed",
	};

	return names[state];
}
