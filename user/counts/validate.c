#include "counts/validate.h"

#include <string.h>

#include "counts/edge_table.h"

struct counts_totals counts_totals(const struct counts *counts)
{
	struct counts_totals totals = { 0 };

	ptr_array_for_each(const struct stratum, stratum, counts->strata) {
		for (int half = 0; half < HALVES; half++)
			add_count(&totals.samples, stratum->samples[half]);
		add_count(&totals.edge_counts, stratum->edges->total);
		add_count(&totals.cpu_time_wraps, stratum->cpu_time_wraps);
		totals.edges += stratum->edges->entries->len;
	}
	return totals;
}

bool build_id_is_valid(const char *build_id)
{
	size_t digits = strspn(build_id, "0123456789abcdef");

	return digits && digits <= MAX_BUILD_ID_DIGITS && !build_id[digits];
}

static bool is_offset(uint64_t value)
{
	return value <= INT64_MAX;
}

bool edge_is_valid(const struct edge *edge, enum source source)
{
	if (source == SOURCE_IP)
		return edge->from == EDGE_NONE && is_offset(edge->to) && edge->next == EDGE_NONE;
	if (edge->to == EDGE_OUTSIDE)
		return is_offset(edge->from) && edge->next == EDGE_NONE;
	if (!is_offset(edge->to) || (!is_offset(edge->from) && edge->from < EDGE_NONE))
		return false;
	if (edge->next == EDGE_NONE)
		return edge->from != EDGE_NONE;
	return is_offset(edge->next) && edge->next >= edge->to;
}

static bool is_too_long(const char *text)
{
	return strlen(text) > MAX_STRING_BYTES;
}

static const char *stratum_flaw(const struct stratum *stratum)
{
	if (stratum->source < SOURCE_LBR || stratum->source > SOURCE_IP)
		return "a stratum has an unknown source";
	if (is_too_long(stratum->event))
		return "an event's name is longer than the limit";
	if (!stratum->period || !stratum->depth)
		return "a stratum's period or depth is 0";
	array_for_each(const struct edge_count, entry, stratum->edges->entries) {
		uint64_t count = saturating_add(entry->count[0], entry->count[1]);

		if (!edge_is_valid(&entry->edge, stratum->source))
			return "an edge has an impossible shape";
		if (entry->mispredicts > count)
			return "an edge has more mispredicts than counts";
		if (!count)
			return "an edge has no counts";
	}
	return NULL;
}

static const char *description_flaw(const struct counts *counts)
{
	if (!build_id_is_valid(counts->build_id))
		return "the build id is not 1 to 128 lower-case hex digits";
	if (is_too_long(counts->path) || is_too_long(counts->cpu_model))
		return "the path or the CPU model is longer than the limit";
	if (counts->segments->len > MAX_SEGMENTS)
		return "there are more segments than the limit";
	array_for_each(const struct segment, segment, counts->segments) {
		if (!segment->size ||
		    !is_offset(saturating_add(segment->file_offset, segment->size)) ||
		    segment->elf_vaddr > UINT64_MAX - segment->size)
			return "a segment is empty or ends past the last address";
	}
	if ((unsigned int)g_tree_nnodes(counts->labels) > MAX_LABELS)
		return "there are more labels than the limit";
	for (GTreeNode *label = g_tree_node_first(counts->labels); label;
	     label = g_tree_node_next(label)) {
		if (is_too_long(g_tree_node_key(label)) || is_too_long(g_tree_node_value(label)))
			return "a label is longer than the limit";
	}
	return NULL;
}

const char *counts_flaw(const struct counts *counts)
{
	struct counts_totals totals = counts_totals(counts);

	if (!counts->parts->len)
		return "the counts belong to no part";
	if (counts->parts->len > MAX_PARTS || counts->strata->len > MAX_STRATA ||
	    totals.edges > MAX_EDGES)
		return "there are more parts, strata or edges than the limit";
	if (totals.samples > MAX_TOTAL || totals.edge_counts > MAX_TOTAL ||
	    totals.cpu_time_wraps > MAX_TOTAL)
		return "the counts add up to more than 2^62";

	const char *flaw = description_flaw(counts);

	for (unsigned int i = 0; !flaw && i < counts->strata->len; i++)
		flaw = stratum_flaw(counts->strata->pdata[i]);
	return flaw;
}
