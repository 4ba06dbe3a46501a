#include <math.h>

#include "counts/ageing.h"
#include "counts_fixture.h"
#include "input/merge.h"

#define SEEDS 4
#define PARTS 80
#define GROUPS 3

static void write_random_part(GRand *random, uint8_t run, const char *path)
{
	auto_ptr(counts) counts = random_counts(random, run);
	g_autoptr(GBytes) bytes = NULL;

	g_array_index(counts->parts, struct part, 0).sealed = run % 16;
	counts->end_unix_ns = (int64_t)(g_rand_double(random) * 2 * NS_PER_DAY);
	assert_true(attempt(counts_encode, counts, &bytes));
	write_bytes(path, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
}

static void shuffle(GRand *random, GPtrArray *names)
{
	for (int i = (int)names->len; i > 1; i--)
		g_ptr_array_add(names,
				g_ptr_array_steal_index(names, g_rand_int_range(random, 0, i)));
}

static GPtrArray *names_create(void)
{
	return g_ptr_array_new_null_terminated(0, g_free, true);
}

static void merge(GRand *random, GPtrArray *names, const char *directory)
{
	__attribute__((cleanup(input_options_deinit))) struct input_options options;

	input_options_init(&options);
	options.threads = g_rand_int_range(random, 1, 6);
	shuffle(random, names);
	for (unsigned int i = 0; i < names->len; i++)
		g_ptr_array_add(options.names, g_strdup(names->pdata[i]));
	assert_true(attempt(merge_run, &options, directory, NULL));
}

/* The name and the hash of each of a store's files. */
static char *store_text(const char *store)
{
	g_autofree char *directory = g_build_filename(store, "counts", BUILD_ID, NULL);
	g_autoptr(GPtrArray) names = NULL;
	GString *text = g_string_new(NULL);

	assert_true(attempt(read_directory, directory, &names));
	for (unsigned int i = 0; i < names->len; i++) {
		g_autofree char *path = g_build_filename(directory, names->pdata[i], NULL);
		g_autofree char *bytes = NULL;
		size_t size;

		assert_true(g_file_get_contents(path, &bytes, &size, NULL));

		g_autofree char *hash =
			g_compute_checksum_for_data(G_CHECKSUM_SHA256, (uint8_t *)bytes, size);

		g_string_append_printf(text, "%s %s\n", (char *)names->pdata[i], hash);
	}
	return g_string_free(text, false);
}

static void assert_same_sum(GPtrArray *files, const char *store, struct input_options options)
{
	g_autoptr(GPtrArray) a = NULL;
	g_autoptr(GPtrArray) b = NULL;

	options.threads = 4;
	assert_true(attempt(sum_inputs, (const char *const *)files->pdata, &options,
			    &fixture_listener, &a));
	options.threads = 1;
	assert_true(attempt(sum_inputs, ((const char *[]){ store, NULL }), &options,
			    &fixture_listener, &b));
	assert_int_equal(((struct counts *)b->pdata[0])->parts->len, PARTS);
	assert_counts_equal(a->pdata[0], b->pdata[0]);
}

/* Merges random groups, and then their results, with some of the files once more. */
static void merge_in_steps(GRand *random, GPtrArray *files, const char *store)
{
	g_autoptr(GPtrArray) last = names_create();

	shuffle(random, files);
	for (unsigned int group = 0; group < GROUPS; group++) {
		g_autoptr(GPtrArray) members = names_create();
		char *directory = g_strdup_printf("%s-%u", store, group);

		for (unsigned int i = group; i < files->len; i += GROUPS) {
			g_ptr_array_add(members, g_strdup(files->pdata[i]));
			if (g_rand_boolean(random))
				g_ptr_array_add(last, g_strdup(files->pdata[i]));
		}
		merge(random, members, group ? directory : store);
		if (group)
			g_ptr_array_add(last, directory);
		else
			g_free(directory);
	}
	merge(random, last, store);
}

static void order_grouping_repetition_and_threads_change_nothing(void **state)
{
	__attribute__((cleanup(input_options_deinit))) struct input_options plain, weighing;

	input_options_init(&plain);
	input_options_init(&weighing);
	g_tree_insert(weighing.filter.label_weights, catalog_label("zone", "a"),
		      g_memdup2(&(double){ 1.3 }, sizeof(double)));
	for (uint32_t seed = 0; seed < SEEDS; seed++) {
		g_autoptr(GRand) random = g_rand_new_with_seed(seed);
		g_autoptr(GPtrArray) files = names_create();
		g_autofree char *once = g_strdup_printf("once%u", seed);
		g_autofree char *steps = g_strdup_printf("steps%u", seed);

		for (uint8_t run = 0; run < PARTS; run++) {
			g_ptr_array_add(files, g_strdup_printf("%u.spgo", run));
			write_random_part(random, run, files->pdata[run]);
		}
		merge(random, files, once);
		merge_in_steps(random, files, steps);

		g_autofree char *expected = store_text(once);
		g_autofree char *actual = store_text(steps);

		assert_string_equal(actual, expected);
		assert_same_sum(files, steps, plain);
		weighing.filter.half_life_ns =
			(uint64_t)(g_rand_double_range(random, 1, 3) * NS_PER_DAY);
		assert_same_sum(files, steps, weighing);
	}
}

static void threads_blame_the_damaged_file(void **state)
{
	__attribute__((cleanup(input_options_deinit))) struct input_options options;
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	g_autoptr(GPtrArray) sums = NULL;

	for (uint8_t run = 0; run < PARTS; run++) {
		g_autofree char *path = g_strdup_printf("%u.spgo", run);

		write_random_part(random, run, path);
	}
	damage_edges("37.spgo");
	input_options_init(&options);
	options.threads = 4;
	assert_false(attempt(sum_inputs, ((const char *[]){ ".", NULL }), &options, NULL, &sums));
	assert_message(state, "./37.spgo has been altered*");
}

static void ageing_follows_powers_of_two(void **state)
{
	for (int days = 0; days < 400; days++) {
		double factor = ageing_factor(7 * NS_PER_DAY, 1, (int64_t)(days * NS_PER_DAY + 5));

		assert_true(fabs(factor / exp2(-days / 7.0) - 1) < 1e-12);
	}
	assert_true(ageing_factor(2 * NS_PER_DAY, 0, NS_PER_DAY) == M_SQRT1_2);
	assert_true(ageing_factor(10 * NS_PER_MS, INT64_MIN, INT64_MAX) > 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		fixture_test(order_grouping_repetition_and_threads_change_nothing),
		fixture_test(threads_blame_the_damaged_file),
		fixture_test(ageing_follows_powers_of_two),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
