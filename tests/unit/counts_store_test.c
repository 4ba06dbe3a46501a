#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "counts_fixture.h"
#include "input/search.h"
#include "store/store.h"

#define COUNTS "out/counts/" BUILD_ID "/"
#define CACHE "out/cache/" BUILD_ID "/sealed.sum"
#define PART(run) COUNTS "0" #run "000000000000000000000000000000-000000.spgo"

static void save(uint8_t run, uint32_t generation, bool sealed, uint64_t samples)
{
	auto_ptr(counts) counts = one_part(run, 0, generation, sealed, samples);

	assert_true(attempt(save_counts, "out", counts));
}

static uint64_t loaded_samples(void)
{
	auto_ptr(counts) sum = NULL;

	assert_true(load_store("out", BUILD_ID, &sum));
	return counts_samples(sum);
}

static bool exists(const char *path)
{
	return g_file_test(path, G_FILE_TEST_EXISTS);
}

static void generations_replace_and_runs_add(void **state)
{
	struct counts *sum = NULL;

	assert_false(load_store("out", BUILD_ID, &sum));
	save(1, 1, false, 1);
	save(1, 2, false, 2);
	assert_int_equal(loaded_samples(), 2);
	save(2, 1, false, 10);
	save(1, 3, true, 3);
	assert_int_equal(loaded_samples(), 13);
	assert_false(unlink(PART(1)) || unlink(PART(2)));
	assert_false(load_store("out", BUILD_ID, &sum));
}

static void files_follow_the_umask(void **state)
{
	mode_t previous = umask(002);
	struct stat file, directory;

	save(1, 1, true, 1);
	umask(previous);
	assert_int_equal(stat(PART(1), &file), 0);
	assert_int_equal(stat(COUNTS, &directory), 0);
	assert_int_equal(file.st_mode & 0777, 0664);
	assert_int_equal(directory.st_mode & 0777, 0775);
}

static void bad_places_are_refused(void **state)
{
	auto_ptr(counts) counts = one_part(1, 0, 1, true, 1);

	write_bytes("file", "", 0);
	assert_false(attempt(save_counts, "file", counts));
	assert_message(state, "file/counts/* cannot be written: *; choose a directory*");
	g_strlcpy(counts->build_id, "../up", sizeof(BUILD_ID));
	assert_false(attempt(save_counts, "out", counts));
	assert_message(state, "*build id*");
	assert_false(exists("out"));
}

static void only_dead_writers_temporaries_are_removed(void **state)
{
	save(1, 1, false, 1);
	write_bytes(COUNTS ".spgo-unfinished-AB12CD", "half", 4);
	write_bytes(COUNTS "notes.spgo.backup", "mine", 4);

	auto_fd int other_writer = open(COUNTS, O_RDONLY | O_CLOEXEC);

	assert_int_equal(flock(other_writer, LOCK_SH), 0);
	save(2, 1, false, 2);
	assert_true(exists(COUNTS ".spgo-unfinished-AB12CD"));
	assert_int_equal(loaded_samples(), 3);
	assert_int_equal(flock(other_writer, LOCK_UN), 0);
	save(3, 1, false, 4);
	assert_false(exists(COUNTS ".spgo-unfinished-AB12CD"));
	assert_true(exists(COUNTS "notes.spgo.backup"));
}

/* Only a reader of the edges can notice this. */
static void damage_keeping_the_time(const char *path)
{
	struct stat status;

	assert_int_equal(stat(path, &status), 0);
	damage_edges(path);
	assert_int_equal(
		utimensat(AT_FDCWD, path, (struct timespec[]){ status.st_atim, status.st_mtim }, 0),
		0);
}

static void sealed_and_abandoned_parts_are_read_once(void **state)
{
	auto_ptr(counts) next_day = one_part(3, 0, 1, false, 4);

	save(1, 1, true, 1);
	save(2, 1, false, 2);
	next_day->end_unix_ns = 86400 * 1000000000LL;
	assert_true(attempt(save_counts, "out", next_day));
	assert_int_equal(loaded_samples(), 7);
	damage_keeping_the_time(PART(1));
	damage_keeping_the_time(PART(2));
	save(4, 1, true, 8);
	assert_int_equal(loaded_samples(), 15);
	damage_keeping_the_time(PART(4));
	assert_int_equal(loaded_samples(), 15);
}

static void damaged_files_are_named_skipped_and_kept(void **state)
{
	save(1, 1, true, 1);
	save(2, 1, true, 2);
	assert_int_equal(loaded_samples(), 3);
	damage_edges(PART(2));
	assert_int_equal(utimensat(AT_FDCWD, PART(2), (struct timespec[2]){ 0 }, 0), 0);
	assert_int_equal(loaded_samples(), 1);
	assert_message(state, PART(2) " is skipped: it has been altered*");
	assert_int_equal(truncate(PART(2), 80), 0);
	assert_int_equal(loaded_samples(), 1);
	assert_message(state, PART(2) " is skipped: it is truncated*");
	assert_int_equal(unlink(PART(2)), 0);
	assert_int_equal(mkfifo(PART(2), 0600), 0);
	assert_int_equal(loaded_samples(), 1);
	assert_message(state, PART(2) " is skipped: it is not a regular file*");
}

static void set_time(const char *path, time_t time)
{
	assert_int_equal(utimensat(AT_FDCWD, path, (struct timespec[]){ { time }, { time } }, 0),
			 0);
}

static char *daily_part(unsigned int day)
{
	return g_strdup_printf(COUNTS "01%030d-%06u.spgo", 0, day);
}

static void removing_the_oldest_part_rereads_only_its_week(void **state)
{
	const unsigned int days = 300;

	assert_int_equal(g_mkdir_with_parents(COUNTS, 0777), 0);
	for (unsigned int day = 0; day < days; day++) {
		auto_ptr(counts) counts = one_part(1, day, 1, true, 1);
		g_autofree char *path = daily_part(day);
		g_autoptr(GBytes) bytes = NULL;

		assert_true(attempt(counts_encode, counts, &bytes));
		write_bytes(path, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
		set_time(path, (time_t)day * 86400);
	}
	assert_int_equal(loaded_samples(), days);
	for (unsigned int day = 14; day < days; day++) {
		g_autofree char *path = daily_part(day);

		damage_keeping_the_time(path);
	}
	for (unsigned int day = 0; day < 10; day++) {
		g_autofree char *path = daily_part(day);

		assert_int_equal(unlink(path), 0);
		assert_int_equal(loaded_samples(), days - day - 1);
	}
	assert_false(exists("out/cache/" BUILD_ID "/week-0.sum"));
}

static void parts_stand_in_for_a_damaged_merged_file(void **state)
{
	save(1, 1, true, 1);
	write_merged(COUNTS "merged.spgo", 1 | 2);
	damage_edges(COUNTS "merged.spgo");
	assert_int_equal(loaded_samples(), 1);
	assert_message(state, "*merged.spgo is skipped*");
}

static void misplaced_and_overlapping_files_are_skipped(void **state)
{
	auto_ptr(counts) other = one_part(8, 0, 1, true, 8);

	save(1, 1, true, 1);
	write_merged(COUNTS "3.spgo", 1 | 2);
	write_merged(COUNTS "14.spgo", 2 | 4 | 8);
	assert_int_equal(loaded_samples(), 15);
	assert_int_equal(unlink(PART(1)), 0);
	assert_int_equal(loaded_samples(), 14);
	assert_message(state, "*/3.spgo is skipped: it shares*/14.spgo*");
	other->build_id[0] = 'f';
	assert_true(attempt(write_counts_file, other, COUNTS "3.spgo"));
	assert_int_equal(loaded_samples(), 14);
	assert_message(state, "*/3.spgo is skipped: it holds the counts of another build*");
}

static void change_at_random(GRand *random)
{
	uint8_t run = g_rand_int_range(random, 1, 8);
	auto_ptr(counts) counts = random_counts(random, run);
	g_autofree char *path = g_strdup_printf(COUNTS "%02x%030d-000000.spgo", run, 0);

	g_array_index(counts->parts, struct part, 0).sequence = 0;
	switch (g_rand_int_range(random, 0, 6)) {
	case 0:
		unlink(path);
		break;
	case 1:
		if (exists(CACHE))
			damage_edges(CACHE);
		break;
	default:
		assert_true(attempt(save_counts, "out", counts));
	}
}

static void cache_never_changes_the_result(void **state)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);

	save(9, 1, true, 1);
	for (int step = 0; step < 100; step++) {
		auto_ptr(counts) loaded = NULL;
		g_autoptr(GPtrArray) uncached = NULL;

		change_at_random(random);
		assert_true(load_store("out", BUILD_ID, &loaded));
		assert_true(attempt(sum_inputs, (const char *[]){ "out", NULL }, NULL,
				    &fixture_listener, &uncached));
		assert_counts_equal(loaded, uncached->pdata[0]);
	}
	assert_true(exists(CACHE));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		fixture_test(generations_replace_and_runs_add),
		fixture_test(files_follow_the_umask),
		fixture_test(bad_places_are_refused),
		fixture_test(only_dead_writers_temporaries_are_removed),
		fixture_test(sealed_and_abandoned_parts_are_read_once),
		fixture_test(damaged_files_are_named_skipped_and_kept),
		fixture_test(removing_the_oldest_part_rereads_only_its_week),
		fixture_test(parts_stand_in_for_a_damaged_merged_file),
		fixture_test(misplaced_and_overlapping_files_are_skipped),
		fixture_test(cache_never_changes_the_result),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
