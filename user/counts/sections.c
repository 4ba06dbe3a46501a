#include "counts/sections.h"

#include <string.h>

#include "counts/edge_table.h"
#include "counts/validate.h"
#include "counts/wire.h"

/* An edge's first byte: the kinds of from, to and next, two bits each, and a flag. */
enum field_kind {
	FIELD_OFFSET,
	FIELD_NONE,
	FIELD_OUTSIDE,
};

#define KIND_MASK 3
#define TO_SHIFT 2
#define NEXT_SHIFT 4
#define HAS_MISPREDICTS 0x40
#define MAX_SHAPE 0x7f

/* Decoded edges are handed over this many at a time. */
#define EDGE_BATCH 256

struct section {
	unsigned int tag;
	bool is_optional; /* it is left out if it would be empty */
	void (*write)(GByteArray *out, const struct counts *counts);
	void (*read)(struct reader *in, struct counts *counts);
};

static void read_string_into(struct reader *in, char **string)
{
	g_free(*string);
	*string = read_string(in);
}

static bool read_flag(struct reader *in)
{
	return read_number_up_to(in, 1, "a flag is neither 0 nor 1");
}

static uint32_t read_u32(struct reader *in)
{
	return read_number_up_to(in, UINT32_MAX, "a number has more than 32 bits");
}

static void write_binary(GByteArray *out, const struct counts *counts)
{
	write_string(out, counts->build_id);
	write_string(out, counts->path);
	write_number(out, counts->is_program);
	write_number(out, counts->segments->len);
	array_for_each(const struct segment, segment, counts->segments) {
		write_number(out, segment->file_offset);
		write_number(out, segment->elf_vaddr);
		write_number(out, segment->size);
	}
}

static void read_binary(struct reader *in, struct counts *counts)
{
	read_string_into(in, &counts->build_id);
	read_string_into(in, &counts->path);
	counts->is_program = read_flag(in);

	uint64_t left =
		read_number_up_to(in, MAX_SEGMENTS, "there are more segments than the limit");

	for (; left && !in->flaw; left--) {
		struct segment segment;

		segment.file_offset = read_number(in);
		segment.elf_vaddr = read_number(in);
		segment.size = read_number(in);
		g_array_append_val(counts->segments, segment);
	}
}

static void write_origin(GByteArray *out, const struct counts *counts)
{
	write_signed(out, counts->start_unix_ns);
	write_signed(out, counts->end_unix_ns);
	write_string(out, counts->cpu_model);
	write_number(out, g_tree_nnodes(counts->labels));
	for (GTreeNode *label = g_tree_node_first(counts->labels); label;
	     label = g_tree_node_next(label)) {
		write_string(out, g_tree_node_key(label));
		write_string(out, g_tree_node_value(label));
	}
}

static void read_origin(struct reader *in, struct counts *counts)
{
	counts->start_unix_ns = (int64_t)read_signed(in);
	counts->end_unix_ns = (int64_t)read_signed(in);
	read_string_into(in, &counts->cpu_model);

	uint64_t left = read_number_up_to(in, MAX_LABELS, "there are more labels than the limit");

	for (const char *previous = NULL; left && !in->flaw; left--) {
		char *key = read_string(in);

		if (g_strcmp0(previous, key) >= 0)
			reader_fail(in, "labels are repeated or out of order");
		g_tree_replace(counts->labels, key, read_string(in));
		previous = key;
	}
}

static bool repeats_a_part(const struct counts *counts)
{
	g_autoptr(GArray) parts = counts_sorted_parts(counts);

	for (unsigned int i = 1; i < parts->len; i++) {
		const struct part *part = &g_array_index(parts, struct part, i);

		if (!part_compare(part - 1, part))
			return true;
	}
	return false;
}

static void write_parts(GByteArray *out, const struct counts *counts)
{
	g_autoptr(GArray) parts = counts_sorted_parts(counts);
	const struct part *previous = NULL;

	write_number(out, parts->len);
	array_for_each(const struct part, part, parts) {
		bool same_run = previous && !memcmp(previous->run_id, part->run_id, RUN_ID_BYTES);

		write_number(out, same_run ? part->sequence - previous->sequence : 0);
		if (!same_run) {
			g_byte_array_append(out, part->run_id, RUN_ID_BYTES);
			write_number(out, part->sequence);
		}
		write_number(out, part->generation);
		write_number(out, part->sealed);
		previous = part;
	}
}

static void read_parts(struct reader *in, struct counts *counts)
{
	uint64_t left = read_number_up_to(in, MAX_PARTS, "there are more parts than the limit");

	for (struct part part = { 0 }; left && !in->flaw; left--) {
		struct part previous = part;
		uint32_t step = read_u32(in);

		part.sequence += step;
		if (!step) {
			read_bytes(in, part.run_id, RUN_ID_BYTES);
			part.sequence = read_u32(in);
		}
		part.generation = read_u32(in);
		part.sealed = read_flag(in);
		if (counts->parts->len ? part_compare(&previous, &part) >= 0 : step != 0)
			reader_fail(in, "parts are repeated or out of order");
		g_array_append_val(counts->parts, part);
	}
}

static void write_strata(GByteArray *out, const struct counts *counts)
{
	write_number(out, counts->strata->len);
	ptr_array_for_each(const struct stratum, stratum, counts->strata) {
		write_number(out, stratum->source);
		write_string(out, stratum->event);
		write_number(out, stratum->period);
		write_number(out, stratum->depth);
		for (int half = 0; half < HALVES; half++)
			write_number(out, stratum->samples[half]);
		write_number(out, stratum->cpu_time_ns);
		write_number(out, stratum->cpu_time_wraps);
	}
}

static void read_strata(struct reader *in, struct counts *counts)
{
	uint64_t length = read_number_up_to(in, MAX_STRATA, "there are more strata than the limit");

	for (unsigned int i = 0; i < length && !in->flaw; i++) {
		enum source source =
			read_number_up_to(in, SOURCE_IP, "a stratum has an unknown source");
		g_autofree char *event = read_string(in);
		uint64_t period = read_number(in);
		struct stratum *stratum =
			counts_stratum(counts, source, event, period, read_u32(in));

		if (counts->strata->len != i + 1 || counts->strata->pdata[i] != stratum)
			reader_fail(in, "strata are repeated or out of order");
		for (int half = 0; half < HALVES; half++)
			stratum->samples[half] = read_number(in);
		stratum->cpu_time_ns = read_number(in);
		stratum->cpu_time_wraps = read_number(in);
	}
}

static void write_machine(GByteArray *out, const struct counts *counts)
{
	if (counts->elf_machine)
		write_number(out, counts->elf_machine);
}

static void read_machine(struct reader *in, struct counts *counts)
{
	counts->elf_machine = read_number_up_to(in, UINT16_MAX, "a machine has more than 16 bits");
}

static enum field_kind kind_of(uint64_t field)
{
	if (field == EDGE_NONE)
		return FIELD_NONE;
	return field == EDGE_OUTSIDE ? FIELD_OUTSIDE : FIELD_OFFSET;
}

/*
 * Each offset is stored as its distance from `*base`, which then moves to it. An edge starts from
 * the first offset of the edge before it.
 */
static void write_field(GByteArray *out, uint64_t field, uint64_t *base)
{
	if (kind_of(field) != FIELD_OFFSET)
		return;
	write_signed(out, field - *base);
	*base = field;
}

static inline uint64_t read_field(struct reader *in, unsigned int kind, uint64_t *base)
{
	if (kind == FIELD_NONE)
		return EDGE_NONE;
	if (kind == FIELD_OUTSIDE)
		return EDGE_OUTSIDE;
	*base += read_signed(in);
	if (kind != FIELD_OFFSET || *base > INT64_MAX)
		reader_fail(in, "an edge has an impossible shape");
	return *base;
}

static uint64_t first_offset(const struct edge *edge)
{
	return kind_of(edge->from) == FIELD_OFFSET ? edge->from : edge->to;
}

static void write_edge(GByteArray *out, const struct edge_count *entry, uint64_t base)
{
	const struct edge *edge = &entry->edge;

	write_number(out, kind_of(edge->from) | kind_of(edge->to) << TO_SHIFT |
				  kind_of(edge->next) << NEXT_SHIFT |
				  (entry->mispredicts ? HAS_MISPREDICTS : 0));
	write_field(out, edge->from, &base);
	write_field(out, edge->to, &base);
	write_field(out, edge->next, &base);
	write_number(out, entry->count[0]);
	write_signed(out, entry->count[1] - entry->count[0]);
	if (entry->mispredicts)
		write_number(out, entry->mispredicts);
}

static struct edge_count read_edge(struct reader *in, uint64_t base)
{
	unsigned int shape = read_number_up_to(in, MAX_SHAPE, "an edge has an impossible shape");
	struct edge_count entry;

	entry.edge.from = read_field(in, shape & KIND_MASK, &base);
	entry.edge.to = read_field(in, shape >> TO_SHIFT & KIND_MASK, &base);
	entry.edge.next = read_field(in, shape >> NEXT_SHIFT & KIND_MASK, &base);
	entry.count[0] = read_number(in);
	entry.count[1] = entry.count[0] + read_signed(in);
	entry.mispredicts = shape & HAS_MISPREDICTS ? read_number(in) : 0;
	return entry;
}

static void write_edges(GByteArray *out, const struct counts *counts)
{
	for (unsigned int i = 0; i < counts->strata->len; i++) {
		g_autoptr(GArray) entries = stratum_sorted_edges(counts->strata->pdata[i]);
		uint64_t base = 0;

		write_number(out, entries->len);
		array_for_each(const struct edge_count, entry, entries) {
			write_edge(out, entry, base);
			base = first_offset(&entry->edge);
		}
	}
}

static void read_edges(struct reader *in, struct counts *counts)
{
	uint64_t allowed = MAX_EDGES;

	ptr_array_for_each(struct stratum, stratum, counts->strata) {
		uint64_t length =
			read_number_up_to(in, allowed, "there are more edges than the limit");
		struct edge_count batch[EDGE_BATCH];
		struct edge previous = { 0 };

		allowed -= length;
		for (uint64_t j = 0; j < length && !in->flaw; j++) {
			struct edge_count *entry = &batch[j % EDGE_BATCH];

			*entry = read_edge(in, first_offset(&previous));
			if (j && edge_compare(&previous, &entry->edge) >= 0)
				reader_fail(in, "edges are repeated or out of order");
			previous = entry->edge;
			if ((j + 1) % EDGE_BATCH == 0 || j + 1 == length)
				edge_table_append(stratum->edges, batch, j % EDGE_BATCH + 1);
		}
	}
}

/* In rising order of tags, which are stored. */
static const struct section metadata_sections[] = {
	{ .tag = 1, .write = write_binary, .read = read_binary },
	{ .tag = 2, .write = write_origin, .read = read_origin },
	{ .tag = 3, .write = write_parts, .read = read_parts },
	{ .tag = 4, .write = write_strata, .read = read_strata },
	{ .tag = 5, .write = write_machine, .read = read_machine, .is_optional = true },
	{ 0 },
};

static const struct section body_sections[] = {
	{ .tag = 1, .write = write_edges, .read = read_edges },
	{ 0 },
};

static void write_block(GByteArray *block, const struct section *section,
			const struct counts *counts)
{
	for (; section->tag; section++) {
		g_autoptr(GByteArray) payload = g_byte_array_new();

		section->write(payload, counts);
		if (section->is_optional && !payload->len)
			continue;
		write_number(block, section->tag);
		write_nested(block, payload->data, payload->len);
	}
}

/* Sections that a later release adds come after the known ones, and are skipped. */
static const char *read_block(GBytes *block, const struct section *section, struct counts *counts)
{
	struct reader in = reader_of(block);

	for (uint64_t previous = 0; in.left;) {
		uint64_t tag = read_number(&in);
		struct reader payload = read_nested(&in);

		if (tag <= previous)
			reader_fail(&in, "sections are repeated or out of order");
		previous = tag;
		if (in.flaw || tag != section->tag)
			continue;
		section++->read(&payload, counts);
		if (payload.left)
			reader_fail(&payload, "a section is longer than its contents");
		if (payload.flaw)
			return payload.flaw;
	}
	if (section->tag && !section->is_optional)
		reader_fail(&in, "a section is missing");
	return in.flaw;
}

const char *sections_encode(const struct counts *counts, GByteArray *metadata, GByteArray *body)
{
	const char *flaw = counts_flaw(counts);

	if (flaw)
		return flaw;
	if (repeats_a_part(counts))
		return "a part is counted twice";
	write_block(metadata, metadata_sections, counts);
	write_block(body, body_sections, counts);
	return NULL;
}

const char *sections_decode(GBytes *metadata, GBytes *body, struct counts *counts)
{
	const char *flaw = read_block(metadata, metadata_sections, counts);

	if (!flaw && body)
		flaw = read_block(body, body_sections, counts);
	return flaw ?: counts_flaw(counts);
}
