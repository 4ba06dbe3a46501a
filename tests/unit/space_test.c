#include "process/space.h"
#include "unit.h"

#define PAGE 4096ULL
#define PAGES 24
#define FILES 3

static const struct time_window always = { 0, UINT64_MAX };

static struct binary binaries[FILES] = { { .build_id = "aa" },
					 { .build_id = "bb" },
					 { .build_id = "cc" } };
static struct mapped_file files[FILES] = {
	{ .binary = &binaries[0], .references = 1 },
	{ .binary = &binaries[1], .references = 1 },
	{ .binary = &binaries[2], .references = 1 },
};

/* File FILES is generated code. */
static bool map(struct space *space, uint64_t first, uint64_t end, int file, uint64_t time_ns)
{
	struct mapping mapping = {
		.start = first * PAGE,
		.end = end * PAGE,
		.kind = file == FILES ? MAPPING_GENERATED : MAPPING_FILE,
		.file = file == FILES ? NULL : &files[file],
		.mapped_ns = time_ns,
	};

	return space_map(space, &mapping, time_ns);
}

/* The file's number, FILES for generated code, or minus the kind of anything else. */
static int find(const struct space *space, uint64_t page, struct time_window window)
{
	const struct mapping *mapping = space_find(space, page * PAGE, &window);

	if (mapping->kind == MAPPING_FILE)
		return (int)(mapping->file - files);
	return mapping->kind == MAPPING_GENERATED ? FILES : -(int)mapping->kind;
}

static void a_replaced_address_resolves_by_the_window(void **state)
{
	auto_destroy(space) struct space *space = space_create(NULL, 0);

	assert_false(map(space, 1, 9, 0, 10));
	assert_true(map(space, 4, 6, 1, 50));
	assert_int_equal(find(space, 4, (struct time_window){ 20, 40 }), 0);
	assert_int_equal(find(space, 4, (struct time_window){ 60, 70 }), 1);
	assert_int_equal(find(space, 4, (struct time_window){ 40, 60 }), -MAPPING_AMBIGUOUS);
	assert_int_equal(find(space, 3, always), 0);
	assert_int_equal(find(space, 6, always), 0);
	assert_int_equal(find(space, 9, always), -MAPPING_UNKNOWN);

	space_mark(space);
	map(space, 8, 9, 2, 80);
	space_sweep(space);
	assert_int_equal(find(space, 4, always), 1);
	assert_int_equal(find(space, 8, always), -MAPPING_AMBIGUOUS);
}

static void a_jit_that_keeps_remapping_takes_no_room(void **state)
{
	auto_destroy(space) struct space *space = space_create(NULL, 0);

	for (uint64_t i = 0; i < 10000; i++)
		assert_false(map(space, 1 + i % 100, 3 + i % 100, FILES, i));
	assert_int_equal(space->current->len, 1);
	assert_int_equal(space->replaced->len, 0);
}

static void generated_ranges_are_the_largest_and_hold_no_file(void **state)
{
	auto_destroy(space) struct space *space = space_create(NULL, 0);
	struct address_range ranges[IMAGE_GENERATED_RANGES];

	for (uint64_t i = 1; i <= 6; i++) {
		map(space, 100 * i + 50, 100 * i + 51, 0, 0);
		map(space, 100 * i, 100 * i + 1, FILES, 0);
		map(space, 100 * i + 3 * i, 100 * i + 3 * i + 1, FILES, 0);
	}
	space_generated_ranges(space, ranges);
	for (uint64_t rank = 0; rank < IMAGE_GENERATED_RANGES; rank++) {
		assert_int_equal(ranges[rank].start, 100 * (6 - rank) * PAGE);
		assert_int_equal(ranges[rank].size, (3 * (6 - rank) + 1) * PAGE);
	}
	/* BPF would take this library for generated code until the next drain. */
	assert_true(map(space, 605, 606, 1, 0));
}

/* Against a model that keeps each page's owner at each time. */
static void check_random_history(GRand *random, int steps)
{
	auto_destroy(space) struct space *space = space_create(NULL, 0);
	g_autofree int(*owners)[PAGES] = g_malloc_n(steps + 1, sizeof(*owners));

	for (int page = 0; page < PAGES; page++)
		owners[0][page] = -MAPPING_UNKNOWN;
	for (int step = 1; step <= steps; step++) {
		int first = g_rand_int_range(random, 1, PAGES - 1);
		int end = g_rand_int_range(random, first + 1, MIN(PAGES, first + 8));
		int file = g_rand_int_range(random, 0, FILES + 1);

		map(space, first, end, file, 2 * step);
		for (int page = 0; page < PAGES; page++)
			owners[step][page] =
				page >= first && page < end ? file : owners[step - 1][page];
	}
	for (int trial = 0; trial < 200; trial++) {
		int page = g_rand_int_range(random, 0, PAGES);
		int first = g_rand_int_range(random, 1, steps + 1);
		int last = g_rand_int_range(random, first, MIN(steps, first + 3) + 1);
		int found = find(space, page, (struct time_window){ 2 * first + 1, 2 * last + 1 });

		for (int step = first; step <= last && found != -MAPPING_AMBIGUOUS; step++) {
			if (owners[step][page] != -MAPPING_UNKNOWN)
				assert_int_equal(found, owners[step][page]);
		}
		assert_int_equal(find(space, page, (struct time_window){ UINT64_MAX, UINT64_MAX }),
				 owners[steps][page]);
	}
}

static void an_address_never_resolves_to_the_wrong_file(void **state)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);

	for (int history = 0; history < 300; history++)
		check_random_history(random, history % 10 ? 12 : 400);
	for (int file = 0; file < FILES; file++)
		assert_int_equal(files[file].references, 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_replaced_address_resolves_by_the_window),
		cmocka_unit_test(a_jit_that_keeps_remapping_takes_no_room),
		cmocka_unit_test(generated_ranges_are_the_largest_and_hold_no_file),
		cmocka_unit_test(an_address_never_resolves_to_the_wrong_file),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
