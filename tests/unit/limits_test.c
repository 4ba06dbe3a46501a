/* What the limits must leave alone. */
#include "base/clock.h"
#include "counts_fixture.h"
#include "store/lock.h"
#include "store/recovery.h"
#include "store/retention.h"
#include "store/store.h"

#define DAY_NS (86400 * NS_PER_SECOND)
#define MIB (1ULL << 20)
#define OTHER_RUN "0123456789abcdef0123456789abcdef"

static void save_part(uint32_t sequence, int days_ago)
{
	auto_ptr(counts) counts = one_part(1, sequence, 1, true, 1);

	counts->end_unix_ns = (int64_t)(clock_ns(CLOCK_REALTIME) - days_ago * DAY_NS);
	counts->start_unix_ns = counts->end_unix_ns;
	assert_true(attempt(save_counts, ".", counts));
}

static void create(const char *path, const char *start, off_t size)
{
	g_autofree char *directory = g_path_get_dirname(path);

	assert_int_equal(g_mkdir_with_parents(directory, 0777), 0);
	write_bytes(path, start, strlen(start));
	assert_int_equal(truncate(path, size), 0);
}

static struct retention_result apply(uint64_t keep_days, uint64_t max_bytes)
{
	return retention_apply(current_fixture->store,
			       &(struct retention_limits){ keep_days * DAY_NS, max_bytes });
}

static void the_users_files_are_neither_counted_nor_removed(void **state)
{
	static const char *const theirs[] = {
		"big",
		"profiles/big.prof",
		"binaries/big",
		"cache/big",
		"counts/big",
		"status/big.json",
		"profiles/" BUILD_ID "/app.prof.BACKUP",
		"binaries/" BUILD_ID "/notes",
		"cache/" BUILD_ID "/big",
		"counts/" BUILD_ID "/archive.tar",
	};
	static const char *const ours[] = { "profiles/" BUILD_ID "/app.prof",
					    "binaries/" BUILD_ID "/app",
					    "cache/" BUILD_ID "/sealed.sum" };

	save_part(0, 8);
	for (size_t i = 0; i < G_N_ELEMENTS(theirs); i++)
		create(theirs[i], "mine", 3 * MIB);
	for (size_t i = 0; i < G_N_ELEMENTS(ours); i++)
		create(ours[i], "\177ELF", MIB);

	struct retention_result result = apply(0, 4 * MIB);

	assert_int_equal(result.removed_parts, 0);
	assert_in_range(result.bytes, 3 * MIB, 3 * MIB + MIB / 4);
	assert_int_equal(apply(0, 2 * MIB).removed_parts, 1);
	for (size_t i = 0; i < G_N_ELEMENTS(theirs); i++)
		assert_int_equal(access(theirs[i], F_OK), 0);
	for (size_t i = 0; i < G_N_ELEMENTS(ours); i++)
		assert_int_equal(access(ours[i], F_OK), -1);
}

/* It runs until the result is closed. */
static int start_other_recorder(void)
{
	int locks = lock_open(current_fixture->store);

	lock_claim(locks, OTHER_RUN);
	assert_true(recovery_note_run(current_fixture->store, OTHER_RUN));
	return locks;
}

static void announce(uint64_t keep_days, uint64_t max_bytes)
{
	assert_true(limits_announce(
		current_fixture->store,
		&(struct retention_limits){ keep_days * DAY_NS, max_bytes, OTHER_RUN }));
}

static void the_widest_age_applies_while_its_recorder_runs(void **state)
{
	auto_fd int other = start_other_recorder();

	save_part(0, 40);
	save_part(1, 20);
	save_part(2, 10);
	save_part(3, 0);
	announce(30, 0);
	assert_false(apply(50, 0).is_held_back);

	struct retention_result result = apply(1, 1000);

	assert_int_equal(result.removed_parts, 1);
	assert_true(result.is_held_back);
	fd_close(&other);
	result = apply(1, 0);
	assert_int_equal(result.removed_parts, 2);
	assert_false(result.is_held_back);
}

static void one_recorders_age_and_anothers_size_must_both_be_exceeded(void **state)
{
	auto_fd int other = start_other_recorder();

	assert_true(other >= 0);
	save_part(0, 10);
	save_part(1, 0);
	announce(0, 2 * MIB);
	assert_int_equal(apply(1, 0).removed_parts, 0);
	create("profiles/" BUILD_ID "/app.prof", "", 3 * MIB);
	assert_int_equal(apply(1, 0).removed_parts, 1);
}

static void a_recorder_without_known_limits_keeps_everything(void **state)
{
	auto_fd int other = start_other_recorder();

	assert_true(other >= 0);
	save_part(0, 10);
	create("profiles/ff/app.prof", "", 1);
	create("cache/ff/refresh.lock", "", 0);
	assert_int_equal(apply(1, 1000).removed_parts, 0);
	announce(0, 0);
	assert_int_equal(apply(1, 1000).removed_parts, 0);
	assert_int_equal(access("profiles/ff/app.prof", F_OK), 0);
}

/* On a full disk, which is when the limits are needed most. */
static void a_recorder_that_could_not_announce_its_limits_still_applies_them(void **state)
{
	auto_fd int own = start_other_recorder();
	assert_true(own >= 0);
	save_part(0, 10);
	assert_int_equal(retention_apply(current_fixture->store,
					 &(struct retention_limits){ DAY_NS, 0, OTHER_RUN })
				 .removed_parts,
			 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		fixture_test(the_users_files_are_neither_counted_nor_removed),
		fixture_test(the_widest_age_applies_while_its_recorder_runs),
		fixture_test(one_recorders_age_and_anothers_size_must_both_be_exceeded),
		fixture_test(a_recorder_without_known_limits_keeps_everything),
		fixture_test(a_recorder_that_could_not_announce_its_limits_still_applies_them),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
