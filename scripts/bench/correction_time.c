/*
 * Usage: correction_time BINARY COUNTS
 *        correction_time FUNCTIONS
 *
 * Checks and solves a binary's counts from look-ahead, whether they need it or not, or those of a
 * simulated program with that many functions. Prints the edges, the blocks, the least CPU seconds
 * of three tries, and the peak of memory in MiB.
 */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>

#include "../../tests/lib/simulation.h"
#include "../../tests/lib/tool.h"
#include "correction/correction.h"
#include "correction/edges.h"
#include "correction/fit.h"

#define TRIES 3
#define STEPS_PER_FUNCTION 3000

static void measure(const struct counts *counts, const struct binary *binary)
{
	auto_ptr(weighted_edges) raw = counts_weigh(counts, WEIGH_BOTH_HALVES, NULL);
	auto_ptr(sightings) sightings = sightings_create(raw, binary);
	unsigned int block_count = 0;
	double least = INFINITY;
	struct rusage usage;

	for (int try = 0; try < TRIES; try++) {
		clock_t start = clock();
		struct correction correction = correction_foresee(counts, binary);

		if (correction.state < CORRECTION_NOT_NEEDED)
			errx(EXIT_FAILURE, "%s has no counts from look-ahead that fit it",
			     binary->path);

		g_autoptr(GArray) blocks = blocks_find(sightings, binary);
		auto_ptr(network) network = network_create(blocks, sightings);

		if (!fit_flow(network, correction.imbalance))
			errx(EXIT_FAILURE, "no flow fits the counts of %s", binary->path);
		g_array_unref(
			edges_of_network(network, blocks, binary->segments, sightings->total));
		least = fmin(least, (double)(clock() - start) / CLOCKS_PER_SEC);
		block_count = blocks->len;
	}
	getrusage(RUSAGE_SELF, &usage);
	printf("%u %u %.2f %ld\n", raw->edges->len, block_count, least, usage.ru_maxrss / 1024);
}

static int measure_recording(const char *path, const char *input)
{
	auto_ptr(binary) binary = NULL;
	g_autoptr(GPtrArray) sums = NULL;

	must(binary_open, path, &binary);
	must(sum_inputs, ((const char *[]){ input, NULL }), NULL, &log_listener, &sums);
	for (unsigned int i = 0; i < sums->len; i++) {
		const struct counts *counts = sums->pdata[i];

		if (!strcmp(counts->build_id, binary->build_id)) {
			measure(counts, binary);
			return EXIT_SUCCESS;
		}
	}
	errx(EXIT_FAILURE, "%s has no counts of %s", input, path);
}

int main(int argc, char **argv)
{
	guint64 functions;

	if (argc == 3)
		return measure_recording(argv[1], argv[2]);
	if (argc != 2 || !g_ascii_string_to_unsigned(argv[1], 10, 1, 10000000, &functions, NULL))
		errx(2, "usage: correction_time BINARY COUNTS, or correction_time FUNCTIONS");

	g_autoptr(GArray) steps = simulation_random_steps(functions, 1);
	auto_ptr(simulation) simulation = simulation_create((void *)steps->data, steps->len,
							    functions * STEPS_PER_FUNCTION, 1);

	measure(simulation->counts, simulation->binary);
	return EXIT_SUCCESS;
}
