/* Everything in a struct counts as stable text, for tests to compare. dump_counts.c shows it. */
#pragma once

#include <inttypes.h>

#include "base/log.h"
#include "base/text.h"
#include "counts/counts.h"

static inline void text_add_string(GString *text, const char *before, const char *string,
				   const char *after)
{
	g_autofree char *shown = text_printable(string);

	g_string_append_printf(text, "%s%s%s", before, shown, after);
}

/* With `segments`, an offset within them is shown as its ELF virtual address. */
static inline void text_add_address(GString *text, uint64_t address, const GArray *segments)
{
	if (address == EDGE_NONE || address == EDGE_OUTSIDE) {
		g_string_append(text, address == EDGE_NONE ? " none" : " outside");
		return;
	}

	bool unmapped = segments && !segments_find_vaddr(segments, address, &address);

	g_string_append_printf(text, " %s%" PRIx64, unmapped ? "offset:" : "", address);
}

static inline void text_add_stratum(GString *text, const struct stratum *stratum,
				    const GArray *segments)
{
	g_autoptr(GArray) edges = stratum_sorted_edges(stratum);

	g_string_append_printf(text, "stratum %s", source_name(stratum->source));
	text_add_string(text, " ", stratum->event, "");
	g_string_append_printf(text, " period %" PRIu64 " depth %" PRIu32, stratum->period,
			       stratum->depth);
	g_string_append_printf(text, " samples %" PRIu64 " %" PRIu64 " cpu-time-ns %" PRIu64,
			       stratum->samples[0], stratum->samples[1], stratum->cpu_time_ns);
	if (stratum->cpu_time_wraps)
		g_string_append_printf(text, " wraps %" PRIu64, stratum->cpu_time_wraps);
	g_string_append_c(text, '\n');
	array_for_each(const struct edge_count, entry, edges) {
		g_string_append(text, "edge");
		text_add_address(text, entry->edge.from, segments);
		text_add_address(text, entry->edge.to, segments);
		text_add_address(text, entry->edge.next, segments);
		g_string_append_printf(text, " %" PRIu64 " %" PRIu64 " %" PRIu64 "\n",
				       entry->count[0], entry->count[1], entry->mispredicts);
	}
}

static inline int text_compare_parts(const void *a, const void *b)
{
	return part_compare(a, b);
}

static inline void text_add_parts(GString *text, const struct counts *counts)
{
	g_autoptr(GArray) parts = array_create(struct part);

	g_array_append_vals(parts, counts->parts->data, counts->parts->len);
	g_array_sort(parts, text_compare_parts);
	array_for_each(const struct part, part, parts) {
		g_string_append(text, "part ");
		for (int i = 0; i < RUN_ID_BYTES; i++)
			g_string_append_printf(text, "%02x", part->run_id[i]);
		g_string_append_printf(text, " sequence %" PRIu32 " generation %" PRIu32 " %s\n",
				       part->sequence, part->generation,
				       part->sealed ? "sealed" : "open");
	}
}

/* The caller frees it. */
static inline char *counts_text(const struct counts *counts, bool at_elf_vaddrs)
{
	GString *text = g_string_new(NULL);

	text_add_string(text, "build-id ", counts->build_id, "\n");
	text_add_string(text, counts->is_program ? "program " : "library ", counts->path, "\n");
	array_for_each(const struct segment, segment, counts->segments)
		g_string_append_printf(
			text, "segment offset %" PRIx64 " vaddr %" PRIx64 " size %" PRIx64 "\n",
			segment->file_offset, segment->elf_vaddr, segment->size);
	if (*counts->cpu_model)
		text_add_string(text, "cpu-model ", counts->cpu_model, "\n");
	for (GTreeNode *label = g_tree_node_first(counts->labels); label;
	     label = g_tree_node_next(label)) {
		text_add_string(text, "label ", g_tree_node_key(label), "=");
		text_add_string(text, "", g_tree_node_value(label), "\n");
	}
	g_string_append_printf(text, "time %" PRId64 " %" PRId64 "\n", counts->start_unix_ns,
			       counts->end_unix_ns);
	text_add_parts(text, counts);
	for (unsigned int i = 0; i < counts->strata->len; i++)
		text_add_stratum(text, counts->strata->pdata[i],
				 at_elf_vaddrs ? counts->segments : NULL);
	return g_string_free(text, false);
}
