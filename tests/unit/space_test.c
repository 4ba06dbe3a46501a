#include "perfdata/files.h"
#include "perfdata/space.h"
#include "unit.h"

#define PAGE 4096ULL
#define PAGES 24
#define FILES 3
#define GENERATED FILES
#define NOTHING (-1)

static struct recorded_file files[FILES];

static bool map(struct space *space, uint64_t first, uint64_t end, int file, uint64_t time_ns)
{
	struct mapping mapping = {
		.start = first * PAGE,
		.end = end * PAGE,
		.file = file == GENERATED ? NULL : &files[file],
		.mapped_ns = time_ns,
	};

	return space_map_at(space, &mapping, time_ns);
}

static int find(const struct space *space, uint64_t page, uint64_t time_ns)
{
	const struct mapping *mapping = space_find_at(space, page * PAGE, time_ns);

	if (!mapping)
		return NOTHING;
	return mapping->file ? (int)(mapping->file - files) : GENERATED;
}

static void a_replaced_address_resolves_by_its_time(void **state)
{
	auto_ptr(space) space = space_create(NULL);

	assert_false(map(space, 1, 9, 0, 10));
	assert_true(map(space, 4, 6, 1, 50));
	assert_int_equal(find(space, 4, 5), NOTHING);
	assert_int_equal(find(space, 4, 40), 0);
	assert_int_equal(find(space, 4, 60), 1);
	assert_int_equal(find(space, 3, 60), 0);
	assert_int_equal(find(space, 6, 60), 0);
	assert_int_equal(find(space, 9, 60), NOTHING);

	map(space, 8, 9, 2, 80);
	space_forget(space, 70);
	assert_int_equal(find(space, 4, 40), NOTHING);
	assert_int_equal(find(space, 8, 70), 0);
}

static void a_jit_that_keeps_remapping_takes_no_room(void **state)
{
	auto_ptr(space) space = space_create(NULL);

	for (uint64_t i = 0; i < 10000; i++)
		assert_false(map(space, 1 + i % 100, 3 + i % 100, GENERATED, i));
	assert_int_equal(space->current->len, 1);
	assert_int_equal(space->replaced->len, 0);
}

/* Against a model that keeps each page's owner at each time. */
static void check_random_history(GRand *random, int steps)
{
	auto_ptr(space) space = space_create(NULL);
	g_autofree int(*owners)[PAGES] = g_malloc_n(steps + 1, sizeof(*owners));

	for (int page = 0; page < PAGES; page++)
		owners[0][page] = NOTHING;
	for (int step = 1; step <= steps; step++) {
		int first = g_rand_int_range(random, 1, PAGES - 1);
		int end = g_rand_int_range(random, first + 1, MIN(PAGES, first + 8));
		int file = g_rand_int_range(random, 0, FILES + 1);

		map(space, first, end, file, 2ULL * step);
		for (int page = 0; page < PAGES; page++)
			owners[step][page] =
				page >= first && page < end ? file : owners[step - 1][page];
	}
	for (int trial = 0; trial < 200; trial++) {
		int page = g_rand_int_range(random, 0, PAGES);
		int step = g_rand_int_range(random, 1, steps + 1);

		/* No sample falls where nothing is mapped, so any answer will do there. */
		if (owners[step][page] != NOTHING)
			assert_int_equal(find(space, page, 2ULL * step + 1), owners[step][page]);
		assert_int_equal(find(space, page, UINT64_MAX), owners[steps][page]);
	}
}

static void an_address_never_resolves_to_the_wrong_file(void **state)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);

	for (int history = 0; history < 300; history++)
		check_random_history(random, history % 10 ? 12 : 400);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_replaced_address_resolves_by_its_time),
		cmocka_unit_test(a_jit_that_keeps_remapping_takes_no_room),
		cmocka_unit_test(an_address_never_resolves_to_the_wrong_file),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
