/*
 * Writes counts for an ELF file, from edges given as text.
 *
 *	make_counts [OPTION...] ELF OUTPUT <EDGES
 *
 * An OUTPUT that ends in .spgo is that file. Any other is an output directory, which gets the
 * counts as a recorder would save them. `make_counts --help` lists the options. Each line is one of
 *
 *	FROM TO NEXT COUNT [COUNT_B [MISPREDICTS]]	an edge, as in counts/counts.h
 *	ADDRESS COUNT					an instruction pointer, for --source ip
 *
 * Addresses are ELF virtual addresses in hex, with or without 0x, or "none" or "outside". Counts
 * are decimal. COUNT alone is split between the halves; with COUNT_B it is half A's. Blank lines
 * and lines that start with # are skipped.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../lib/tool.h"
#include "binary/binary.h"

#define MAX_WORDS 6

struct options {
	char *source, *event, *run_id, *cpu_model;
	char **labels;
	gint64 period, samples, cpu_time_ns, start_unix_ns, end_unix_ns;
	int depth, sequence, generation;
	gboolean open;
};

static void options_deinit(struct options *options)
{
	g_free(options->source);
	g_free(options->event);
	g_free(options->run_id);
	g_free(options->cpu_model);
	g_strfreev(options->labels);
}

static bool parse_options(int *argc, char ***argv, struct options *options, GError **error)
{
	const GOptionEntry entries[] = {
		{ "source", 0, 0, G_OPTION_ARG_STRING, &options->source,
		  "lbr (default), lookahead or ip" },
		{ "event", 0, 0, G_OPTION_ARG_STRING, &options->event,
		  "default: the source's own" },
		{ "period", 0, 0, G_OPTION_ARG_INT64, &options->period, "default: 100003" },
		{ "depth", 0, 0, G_OPTION_ARG_INT, &options->depth, "default: 32, or 1 for ip" },
		{ "samples", 0, 0, G_OPTION_ARG_INT64, &options->samples,
		  "default: counts / depth" },
		{ "cpu-time-ns", 0, 0, G_OPTION_ARG_INT64, &options->cpu_time_ns,
		  "default: samples * period" },
		{ "run-id", 0, 0, G_OPTION_ARG_STRING, &options->run_id,
		  "up to 32 hex digits; default: 0" },
		{ "sequence", 0, 0, G_OPTION_ARG_INT, &options->sequence, "default: 0" },
		{ "generation", 0, 0, G_OPTION_ARG_INT, &options->generation, "default: 1" },
		{ "open", 0, 0, G_OPTION_ARG_NONE, &options->open, "do not seal the part" },
		{ "start-ns", 0, 0, G_OPTION_ARG_INT64, &options->start_unix_ns, "Unix time" },
		{ "end-ns", 0, 0, G_OPTION_ARG_INT64, &options->end_unix_ns, "Unix time" },
		{ "cpu-model", 0, 0, G_OPTION_ARG_STRING, &options->cpu_model, "default: none" },
		{ "label", 0, 0, G_OPTION_ARG_STRING_ARRAY, &options->labels,
		  "K=V; may be repeated" },
		{ NULL },
	};
	g_autoptr(GOptionContext) context = g_option_context_new("ELF OUTPUT <EDGES");

	g_option_context_add_main_entries(context, entries, NULL);
	if (!g_option_context_parse(context, argc, argv, error))
		return false;
	return *argc == 3 || fail_with(error, "give an ELF file and an output; see --help");
}

static bool add_part(struct counts *counts, const struct options *options, GError **error)
{
	struct part part = { { 0 }, options->sequence, options->generation, !options->open };
	const char *hex = options->run_id ? options->run_id : "";
	size_t digits = strlen(hex);

	if (digits > sizeof(part.run_id) * 2 || strspn(hex, "0123456789abcdefABCDEF") != digits)
		return fail_with(error, "--run-id takes up to 32 hex digits");
	for (size_t i = 0; i < digits; i++)
		part.run_id[RUN_ID_BYTES - 1 - i / 2] |= g_ascii_xdigit_value(hex[digits - 1 - i])
							 << (i % 2 * 4);
	g_array_append_val(counts->parts, part);
	return true;
}

static bool describe(struct counts *counts, const struct binary *binary,
		     const struct options *options, GError **error)
{
	counts->is_program = binary->is_program;
	counts->elf_machine = binary->arch ? binary->arch->elf_machine : 0;
	g_array_append_vals(counts->segments, binary->segments->data, binary->segments->len);
	counts->start_unix_ns = options->start_unix_ns;
	counts->end_unix_ns = options->end_unix_ns;
	if (options->cpu_model) {
		g_free(counts->cpu_model);
		counts->cpu_model = g_strdup(options->cpu_model);
	}
	for (char **label = options->labels; label && *label; label++) {
		const char *equals = strchr(*label, '=');

		if (!equals)
			return fail_with(error, "--label takes K=V");
		g_tree_insert(counts->labels, g_strndup(*label, equals - *label),
			      g_strdup(equals + 1));
	}
	return add_part(counts, options, error);
}

static struct stratum *add_stratum(struct counts *counts, const struct options *options)
{
	for (enum source source = SOURCE_LBR; source <= SOURCE_IP; source++) {
		const char *event = source == SOURCE_LBR ? "taken-branches" : "cpu-clock";
		int depth = source == SOURCE_IP ? 1 : 32;

		if (!options->source || !strcmp(options->source, source_name(source)))
			return counts_stratum(
				counts, source, options->event ? options->event : event,
				options->period, options->depth ? options->depth : depth);
	}
	return NULL;
}

static bool parse_address(const struct counts *counts, const char *word, uint64_t *file_offset)
{
	uint64_t elf_vaddr;

	if (!strcmp(word, "none") || !strcmp(word, "outside")) {
		*file_offset = *word == 'n' ? EDGE_NONE : EDGE_OUTSIDE;
		return true;
	}
	word += g_str_has_prefix(word, "0x") ? 2 : 0;
	return g_ascii_string_to_unsigned(word, 16, 0, UINT64_MAX, &elf_vaddr, NULL) &&
	       segments_find_offset(counts->segments, elf_vaddr, file_offset);
}

static bool parse_edge(const struct counts *counts, char *line, struct edge_count *entry)
{
	uint64_t *fields[MAX_WORDS] = { &entry->edge.from, &entry->edge.to,  &entry->edge.next,
					&entry->count[0],  &entry->count[1], &entry->mispredicts };
	g_auto(GStrv) words = g_regex_split_simple("\\s+", line, G_REGEX_RAW, 0);
	unsigned int length = g_strv_length(words), addresses = length == 2 ? 1 : 3;

	*entry = (struct edge_count){ { EDGE_NONE, EDGE_NONE, EDGE_NONE } };
	if (length <= addresses || length > MAX_WORDS)
		return false;
	if (length == 2) {
		fields[0] = &entry->edge.to;
		fields[1] = &entry->count[0];
	}
	for (unsigned int i = 0; i < length; i++) {
		if (i < addresses ? !parse_address(counts, words[i], fields[i])
				  : !g_ascii_string_to_unsigned(words[i], 10, 0, UINT64_MAX,
								fields[i], NULL))
			return false;
	}
	if (length == addresses + 1) {
		entry->count[1] = entry->count[0] / 2;
		entry->count[0] -= entry->count[1];
	}
	return true;
}

static bool read_edges(struct counts *counts, struct stratum *stratum,
		       const struct options *options, GError **error)
{
	g_autofree char *line = NULL;
	size_t capacity = 0;
	uint64_t total = 0;

	for (unsigned int number = 1; getline(&line, &capacity, stdin) >= 0; number++) {
		struct edge_count entry;

		g_strstrip(line);
		if (!*line || *line == '#')
			continue;
		if (!parse_edge(counts, line, &entry))
			return fail_with(error, "line %u is not an edge within the code of %s: %s",
					 number, counts->path, line);
		stratum_add(stratum, &entry);
		total += entry.count[0] + entry.count[1];
	}

	uint64_t samples = options->samples >= 0 ? (uint64_t)options->samples
						 : (total + stratum->depth - 1) / stratum->depth;

	stratum->samples[0] = samples - samples / 2;
	stratum->samples[1] = samples / 2;
	stratum->cpu_time_ns = options->cpu_time_ns >= 0 ? (uint64_t)options->cpu_time_ns
							 : samples * stratum->period;
	return true;
}

static bool make_counts(const char *elf, const char *output, const struct options *options,
			GError **error)
{
	auto_ptr(binary) binary = NULL;
	if (!binary_open(elf, &binary, error))
		return false;

	g_autofree char *path = g_canonicalize_filename(elf, NULL);
	auto_ptr(counts) counts = counts_create(binary->build_id, path);
	struct stratum *stratum = add_stratum(counts, options);

	if (!stratum)
		return fail_with(error, "--source takes lbr, lookahead or ip");
	if (!describe(counts, binary, options, error) ||
	    !read_edges(counts, stratum, options, error))
		return false;
	return g_str_has_suffix(output, COUNTS_SUFFIX) ? write_counts_file(counts, output, error)
						       : save_counts(output, counts, error);
}

int main(int argc, char **argv)
{
	struct options options = {
		.period = 100003, .samples = -1, .cpu_time_ns = -1, .generation = 1
	};

	must(parse_options, &argc, &argv, &options);
	must(make_counts, argv[1], argv[2], &options);
	options_deinit(&options);
	return EXIT_SUCCESS;
}
