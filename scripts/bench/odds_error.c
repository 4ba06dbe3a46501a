/*
 * Usage: odds_error TRUE_DIRECTORY OTHER_DIRECTORY
 *
 * Compares .gcda files with those of an instrumented run, whose .gcno files lie beside them. Prints
 * how far the odds of a branch are from the true ones, in points, and the percentage of executions
 * on arcs that have no count. Both are weighted by the true executions. A branch without counts is
 * taken to be even.
 */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/read.h"
#include "base/reader.h"
#include "gimple/notes.h"

#define TAG_ARC_COUNTS 0x01a10000

struct sums {
	double executions;
	double error;
	double missed;
};

static GBytes *read_file(const char *directory, const char *stem, const char *suffix)
{
	g_autofree char *path = g_strconcat(directory, "/", stem, suffix, NULL);

	return g_string_free_to_bytes(read_untrusted_file(path, SIZE_MAX / 2)
					      ?: g_string_new(NULL));
}

/* The count of each arc. A length below 0 stands for that many zeros. */
static int64_t *find_arcs(GBytes *data, const struct notes *notes,
			  const struct noted_function *function)
{
	bool counts_bytes = notes->gcc_version >= FIRST_GCC_WITH_BYTE_LENGTHS;
	g_autofree int64_t *counters = g_new0(int64_t, function->counters + 1);
	struct reader file = reader_of(data);
	uint32_t id = 0;

	read_array(&file, 3 + counts_bytes, sizeof(uint32_t));
	while (file.left) {
		uint32_t tag = read_as(&file, uint32_t);
		int64_t length = read_as(&file, int32_t);
		struct reader record = read_slice(&file, MAX(length, 0) * (counts_bytes ? 1 : 4));

		if (tag == GCOV_TAG_FUNCTION)
			id = read_as(&record, uint32_t);
		else if (tag == TAG_ARC_COUNTS && id == function->id)
			read_bytes(&record, counters, function->counters * sizeof(int64_t));
	}
	return noted_function_solve(function, counters);
}

struct branch {
	double truth;
	double other;
	unsigned int sides;
};

static void compare(const struct noted_function *function, const int64_t *truth,
		    const int64_t *other, struct sums *sums)
{
	const struct noted_arc *arcs = (const struct noted_arc *)(void *)function->arcs->data;
	g_autofree struct branch *branches = g_new0(struct branch, function->blocks);

	for (unsigned int i = 0; i < function->arcs->len; i++) {
		if (arcs[i].is_fake)
			continue;
		branches[arcs[i].from].truth += (double)truth[i];
		branches[arcs[i].from].other += (double)other[i];
		branches[arcs[i].from].sides++;
	}
	for (unsigned int i = 0; i < function->arcs->len; i++) {
		const struct branch *branch = &branches[arcs[i].from];

		if (arcs[i].is_fake || branch->sides < 2)
			continue;

		double odds =
			branch->other ? (double)other[i] / branch->other : 1.0 / branch->sides;

		sums->executions += (double)truth[i];
		sums->error += fabs((double)truth[i] - odds * branch->truth) / 2;
		sums->missed += other[i] ? 0 : (double)truth[i];
	}
}

static void compare_unit(char **directories, const char *stem, struct sums *sums)
{
	g_autoptr(GBytes) graphs = read_file(directories[0], stem, ".gcno");
	g_autoptr(GBytes) true_data = read_file(directories[0], stem, ".gcda");
	g_autoptr(GBytes) other_data = read_file(directories[1], stem, ".gcda");
	auto_ptr(notes) notes = NULL;
	g_autoptr(GError) error = NULL;

	if (!notes_parse(graphs, &notes, &error))
		g_error("%s.gcno %s", stem, error->message);
	ptr_array_for_each(const struct noted_function, function, notes->functions) {
		g_autofree int64_t *truth = find_arcs(true_data, notes, function);
		g_autofree int64_t *other = find_arcs(other_data, notes, function);

		compare(function, truth, other, sums);
	}
}

int main(int argc, char **argv)
{
	g_autoptr(GPtrArray) names = NULL;
	struct sums sums = { 0 };

	if (argc != 3 || !read_directory(argv[1], &names, NULL)) {
		fputs("Usage: odds_error TRUE_DIRECTORY OTHER_DIRECTORY\n", stderr);
		return EXIT_FAILURE;
	}
	ptr_array_for_each(char, name, names) {
		if (!g_str_has_suffix(name, ".gcno"))
			continue;
		*strrchr(name, '.') = '\0';
		compare_unit(argv + 1, name, &sums);
	}
	printf("%.1f %.1f\n", 100 * sums.error / sums.executions,
	       100 * sums.missed / sums.executions);
	return sums.executions ? EXIT_SUCCESS : EXIT_FAILURE;
}
