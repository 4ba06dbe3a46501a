/*
 * Usage: fleet_counts RECORDING FILES VARIANTS DIRECTORY
 *
 * Writes DIRECTORY/N.spgo for each N below FILES: hourly parts of one day, from FILES / 24
 * machines. File N holds variant N % VARIANTS of the recording's busiest program. A variant lacks
 * some of its rare edges, and its counts are drawn around the real ones.
 */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../../tests/lib/tool.h"
#include "counts/sections.h"

#define PARTS_PER_MACHINE 24
#define RARE_COUNT 4

static const struct counts *busiest_program(const GPtrArray *sums)
{
	const struct counts *best = NULL;

	for (unsigned int i = 0; i < sums->len; i++) {
		const struct counts *counts = sums->pdata[i];

		if (counts->is_program && (!best || counts_samples(counts) > counts_samples(best)))
			best = counts;
	}
	if (!best)
		errx(EXIT_FAILURE, "the recording holds no program");
	return best;
}

/* Without edges. */
static struct counts *copy_description(const struct counts *real)
{
	struct counts *copy = counts_create(real->build_id, real->path);

	copy->is_program = true;
	copy->start_unix_ns = real->start_unix_ns;
	copy->end_unix_ns = real->end_unix_ns;
	g_array_append_vals(copy->segments, real->segments->data, real->segments->len);
	g_array_append_vals(copy->parts, &(struct part){ .generation = 1, .sealed = true }, 1);
	for (unsigned int i = 0; i < real->strata->len; i++) {
		const struct stratum *from = real->strata->pdata[i];
		struct stratum *to =
			counts_stratum(copy, from->source, from->event, from->period, from->depth);

		memcpy(to->samples, from->samples, sizeof(to->samples));
		to->cpu_time_ns = from->cpu_time_ns;
	}
	return copy;
}

static void encode(const struct counts *counts, GByteArray *metadata, GByteArray *body)
{
	const char *flaw = sections_encode(counts, metadata, body);

	if (flaw)
		errx(EXIT_FAILURE, "%s", flaw);
}

static GByteArray *variant_body(const struct counts *real, uint32_t seed)
{
	auto_ptr(counts) variant = copy_description(real);
	g_autoptr(GRand) random = g_rand_new_with_seed(seed);
	g_autoptr(GByteArray) metadata = g_byte_array_new();
	GByteArray *body = g_byte_array_new();

	for (unsigned int i = 0; i < real->strata->len; i++) {
		g_autoptr(GArray) edges = stratum_sorted_edges(real->strata->pdata[i]);

		array_for_each(struct edge_count, entry, edges) {
			if (entry->count[0] + entry->count[1] <= RARE_COUNT &&
			    !g_rand_int_range(random, 0, 3))
				continue;
			for (int half = 0; half < HALVES; half++)
				entry->count[half] += (uint64_t)((double)entry->count[half] *
								 g_rand_double(random));
			stratum_add(variant->strata->pdata[i], entry);
		}
	}
	encode(variant, metadata, body);
	return body;
}

static void write_part(struct counts *description, const GByteArray *body, uint32_t number,
		       const char *directory)
{
	struct part *part = &g_array_index(description->parts, struct part, 0);
	uint32_t machine = number / PARTS_PER_MACHINE;
	g_autofree char *path = g_strdup_printf("%s/%u.spgo", directory, number);
	g_autoptr(GByteArray) metadata = g_byte_array_new();
	g_autoptr(GByteArray) no_edges = g_byte_array_new();
	g_autoptr(GBytes) file = NULL;

	file_header_digest(&machine, sizeof(machine), part->run_id);
	part->sequence = number % PARTS_PER_MACHINE;
	encode(description, metadata, no_edges);
	must(file_header_wrap, metadata, body, &file);
	must(g_file_set_contents_full, path, g_bytes_get_data(file, NULL),
	     (gssize)g_bytes_get_size(file), G_FILE_SET_CONTENTS_NONE, 0666);
}

int main(int argc, char **argv)
{
	g_autoptr(GPtrArray) sums = NULL;

	if (argc != 5)
		errx(EXIT_FAILURE, "usage: fleet_counts RECORDING FILES VARIANTS DIRECTORY");
	must(sum_inputs, ((const char *[]){ argv[1], NULL }), NULL, &log_listener, &sums);

	const struct counts *real = busiest_program(sums);
	auto_ptr(counts) description = copy_description(real);
	uint32_t files = strtoul(argv[2], NULL, 10), variants = strtoul(argv[3], NULL, 10);

	for (uint32_t variant = 0; variant < variants; variant++) {
		g_autoptr(GByteArray) body = variant_body(real, variant);

		for (uint32_t number = variant; number < files; number += variants)
			write_part(description, body, number, argv[4]);
	}
	return EXIT_SUCCESS;
}
