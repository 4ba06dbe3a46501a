#include <sys/file.h>

#include "base/clock.h"
#include "counts_fixture.h"
#include "store/retention.h"
#include "store/store.h"

#define DAY_NS ((int64_t)(86400 * NS_PER_SECOND))
#define PROFILE "profiles/" BUILD_ID "/program.prof"

static void save_part(const char *directory, uint32_t sequence, int days_ago)
{
	auto_ptr(counts) counts = one_part(1, sequence, 1, true, 1 << sequence);

	counts->end_unix_ns = (int64_t)clock_ns(CLOCK_REALTIME) - days_ago * DAY_NS;
	counts->start_unix_ns = counts->end_unix_ns;
	assert_true(attempt(save_counts, directory, counts));
}

static void create(const char *path)
{
	g_autofree char *directory = g_path_get_dirname(path);

	assert_int_equal(g_mkdir_with_parents(directory, 0777), 0);
	write_bytes(path, "x", 1);
}

static bool exists(const char *path)
{
	return !access(path, F_OK);
}

/* Returns how many parts went. */
static uint64_t keep_a_week(void)
{
	return retention_apply(current_fixture->store, &(struct retention_limits){ 7 * DAY_NS })
		.removed_parts;
}

static void the_users_directories_stay_though_their_names_are_in_hex(void **state)
{
	static const char *const theirs[] = { "profiles/20240131/app.prof", "cache/db/data",
					      "binaries/1/app" };

	for (size_t i = 0; i < G_N_ELEMENTS(theirs); i++)
		create(theirs[i]);
	save_part(".", 0, 8);
	create(PROFILE);
	assert_int_equal(keep_a_week(), 1);
	assert_false(exists(PROFILE));
	for (size_t i = 0; i < G_N_ELEMENTS(theirs); i++)
		assert_true(exists(theirs[i]));
}

static void a_profile_goes_after_its_counts_were_removed_by_hand(void **state)
{
	create(PROFILE);
	create("cache/" BUILD_ID "/refresh.lock");
	keep_a_week();
	assert_false(exists(PROFILE));
	assert_false(exists("cache/" BUILD_ID));
}

static void counts_behind_a_link_keep_their_profile(void **state)
{
	save_part("elsewhere", 0, 0);
	create(PROFILE);
	assert_int_equal(mkdir("counts", 0777), 0);
	assert_int_equal(symlink("../elsewhere/counts/" BUILD_ID, "counts/" BUILD_ID), 0);
	keep_a_week();
	assert_true(exists(PROFILE));
}

static void a_part_from_the_future_does_not_shield_later_ones(void **state)
{
	auto_ptr(counts) sum = NULL;

	save_part(".", 0, -365);
	save_part(".", 1, 8);
	save_part(".", 2, 1);
	assert_int_equal(keep_a_week(), 1);
	assert_true(load_store(".", BUILD_ID, &sum));
	assert_int_equal(counts_samples(sum), 1 + 4);
}

static void nothing_goes_during_a_merge(void **state)
{
	save_part(".", 0, 8);

	auto_fd int lock = open("counts", O_RDONLY | O_CLOEXEC);

	assert_int_equal(flock(lock, LOCK_EX), 0);
	assert_int_equal(keep_a_week(), 0);
	assert_int_equal(flock(lock, LOCK_UN), 0);
	assert_int_equal(keep_a_week(), 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		fixture_test(the_users_directories_stay_though_their_names_are_in_hex),
		fixture_test(a_profile_goes_after_its_counts_were_removed_by_hand),
		fixture_test(counts_behind_a_link_keep_their_profile),
		fixture_test(a_part_from_the_future_does_not_shield_later_ones),
		fixture_test(nothing_goes_during_a_merge),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
