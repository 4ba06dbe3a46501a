#include "correction/imbalance.h"

#include <math.h>

#include "binary/span.h"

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

double imbalance_measure(const struct sightings *all, const struct sightings *half)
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
