#include <sys/stat.h>

#include "counts_fixture.h"
#include "input/search.h"
#include "store/catalog.h"
#include "store/store.h"

#define INPUTS(...) ((const char *const[]){ __VA_ARGS__, NULL })

static void write_part(const char *path, uint8_t run, uint32_t generation, uint64_t samples)
{
	auto_ptr(counts) counts = one_part(run, 0, generation, false, samples);
	g_autofree char *directory = g_path_get_dirname(path);

	assert_int_equal(g_mkdir_with_parents(directory, 0777), 0);
	assert_true(attempt(write_counts_file, counts, path));
}

/* -1 if reading fails. */
static int64_t samples_in(const char *const *inputs)
{
	g_autoptr(GPtrArray) sums = NULL;

	if (!attempt(sum_inputs, inputs, NULL, &fixture_listener, &sums))
		return -1;
	assert_int_equal(sums->len, 1);
	return (int64_t)counts_samples(sums->pdata[0]);
}

static void part_counts_once_in_its_newest_generation(void **state)
{
	write_part("a/old.spgo", 1, 1, 10);
	write_part("a/other.spgo", 2, 1, 1);
	write_part("b/new.spgo", 1, 2, 20);
	write_part("b/copy.spgo", 1, 2, 20);
	assert_int_equal(samples_in(INPUTS("a", "b")), 21);
	assert_int_equal(samples_in(INPUTS("b//", "./a/", "a/old.spgo", ".")), 21);
}

static void builds_are_summed_apart_and_in_order(void **state)
{
	auto_ptr(counts) counts = one_part(1, 0, 1, true, 7);
	g_autoptr(GPtrArray) sums = NULL;

	write_part("a.spgo", 1, 1, 10);
	counts->build_id[1] = '0';
	assert_true(attempt(write_counts_file, counts, "b.spgo"));
	assert_true(attempt(sum_inputs, INPUTS("."), NULL, &fixture_listener, &sums));
	assert_int_equal(sums->len, 2);
	assert_counts_equal(sums->pdata[0], counts);
	assert_int_equal(counts_samples(sums->pdata[1]), 10);
}

static void merged_files_supersede_their_parts(void **state)
{
	write_merged("1.spgo", 1);
	write_merged("8.spgo", 8);
	write_merged("3.spgo", 1 | 2);
	write_merged("7.spgo", 1 | 2 | 4);
	assert_int_equal(samples_in(INPUTS(".")), 15);
}

static void overlap_is_refused_unless_other_files_undo_it(void **state)
{
	write_merged("3.spgo", 1 | 2);
	write_merged("6.spgo", 2 | 4);
	write_merged("1.spgo", 1);
	write_merged("4.spgo", 4);
	assert_int_equal(samples_in(INPUTS("3.spgo", "6.spgo")), -1);
	assert_message(state, "6.spgo and 3.spgo overlap*leave one out*");
	assert_int_equal(samples_in(INPUTS("3.spgo", "6.spgo", "1.spgo")), 7);
	assert_int_equal(samples_in(INPUTS("3.spgo", "6.spgo", "4.spgo")), 7);

	write_part("newer.spgo", 1, 2, 100);
	assert_int_equal(samples_in(INPUTS("3.spgo", "newer.spgo")), -1);
	assert_message(state, "3.spgo and newer.spgo overlap*");
	assert_int_equal(samples_in(INPUTS("3.spgo", "newer.spgo", "6.spgo")), 106);
}

static void output_directory_gives_only_its_counts(void **state)
{
	write_part("fleet/node/counts/" BUILD_ID "/a.spgo", 1, 1, 1);
	write_part("fleet/node/counts/" BUILD_ID "/a.spgo.Ab12Cd", 2, 1, 2);
	write_part("fleet/node/cache/a.spgo", 3, 1, 4);
	write_part("fleet/counts/a.spgo", 4, 1, 8);
	write_part("fleet/beside.spgo", 5, 1, 16);
	assert_int_equal(samples_in(INPUTS("fleet/node")), 1);
	assert_int_equal(samples_in(INPUTS("fleet")), 25);
}

static void odd_trees_are_read(void **state)
{
	write_part("tree/\xff\n/\xfe.spgo", 1, 1, 1);
	write_part("tree/directory.spgo/a.spgo", 2, 1, 2);
	write_part("elsewhere/a.spgo", 3, 1, 4);
	assert_false(symlink(".", "tree/here") || symlink("loop", "tree/loop") ||
		     symlink("nowhere", "tree/broken") || symlink("../elsewhere", "tree/link") ||
		     symlink("../tree", "elsewhere/back") || mkfifo("tree/fifo.spgo", 0600));
	assert_int_equal(samples_in(INPUTS("tree")), 7);
	assert_message(state, "tree/fifo.spgo is not a regular file*");
}

static void inputs_without_counts_or_with_damage_fail(void **state)
{
	write_part("good/a.spgo", 1, 2, 1);
	write_part("bad/old.spgo", 1, 1, 1);
	damage_edges("bad/old.spgo");
	assert_int_equal(mkdir("empty", 0777), 0);
	assert_int_equal(samples_in(INPUTS("good", "bad")), -1);
	assert_message(state, "bad/old.spgo has been altered*");
	assert_int_equal(samples_in(INPUTS("good", "empty")), -1);
	assert_message(state, "empty holds no counts*");
	assert_int_equal(samples_in(INPUTS("good", "missing")), -1);
	assert_message(state, "missing cannot be read*");
	assert_int_equal(symlink("nowhere", "good/broken.spgo"), 0);
	assert_int_equal(samples_in(INPUTS("good")), -1);
	assert_message(state, "good/broken.spgo cannot be read*");
}

static int pipe_from(const char *path, size_t bytes_left_out)
{
	g_autofree char *bytes = NULL;
	size_t size;
	int ends[2];

	assert_true(g_file_get_contents(path, &bytes, &size, NULL));
	assert_int_equal(pipe(ends), 0);
	assert_int_equal(write(ends[1], bytes, size - bytes_left_out), size - bytes_left_out);
	close(ends[1]);
	return ends[0];
}

static void pipes_are_read(void **state)
{
	write_merged("1.spgo", 1);
	write_merged("2.spgo", 2);

	auto_fd int first = pipe_from("1.spgo", 0);
	auto_fd int second = pipe_from("2.spgo", 0);
	auto_fd int cut = pipe_from("2.spgo", 1);
	g_autofree char *substitution = g_strdup_printf("/dev/fd/%d", second);

	assert_int_equal(dup2(first, STDIN_FILENO), STDIN_FILENO);
	assert_int_equal(samples_in(INPUTS("-", substitution, "-")), 3);
	assert_int_equal(dup2(cut, STDIN_FILENO), STDIN_FILENO);
	assert_int_equal(samples_in(INPUTS("-")), -1);
	assert_message(state, "standard input is truncated*");
}

static bool has_changed(const struct catalog_entry *entry, struct counts *sum)
{
	g_autoptr(GError) error = NULL;

	return !catalog_add(entry, sum, &error) && error_is(error, FAILURE_CHANGED);
}

static void file_may_change_between_the_passes(void **state)
{
	auto_ptr(counts) sum = counts_create(BUILD_ID, "");
	g_autoptr(GPtrArray) entries = catalog_create();
	struct catalog_entry *entry;

	write_part("a.spgo", 1, 2, 20);
	assert_true(attempt(catalog_entry_from_file, "a.spgo", &entry));
	g_ptr_array_add(entries, entry);
	write_part("a.spgo", 1, 3, 30);
	assert_true(attempt(catalog_add, entry, sum));
	write_part("a.spgo", 1, 1, 10);
	assert_true(has_changed(entry, sum));
	write_part("a.spgo", 2, 3, 40);
	assert_true(has_changed(entry, sum));
	assert_int_equal(unlink("a.spgo"), 0);
	assert_true(has_changed(entry, sum));
	assert_int_equal(counts_samples(sum), 30);
}

#define GENERATIONS 100

static void *record(void *finished)
{
	for (uint32_t generation = 2; generation <= GENERATIONS; generation++) {
		auto_ptr(counts) counts = one_part(1, 0, generation, false, generation);

		save_counts("out", counts, NULL);
	}
	g_atomic_int_set((int *)finished, true);
	return NULL;
}

static void live_store_is_always_whole(void **state)
{
	auto_ptr(counts) counts = one_part(1, 0, 1, false, 1);
	int finished = false;

	assert_true(attempt(save_counts, "out", counts));

	GThread *recorder = g_thread_new("recorder", record, &finished);

	for (int64_t before = 1, now; !g_atomic_int_get(&finished); before = now) {
		now = samples_in(INPUTS("out"));
		assert_in_range(now, before, GENERATIONS);
	}
	g_thread_join(recorder);
	assert_int_equal(samples_in(INPUTS("out")), GENERATIONS);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		fixture_test(part_counts_once_in_its_newest_generation),
		fixture_test(builds_are_summed_apart_and_in_order),
		fixture_test(merged_files_supersede_their_parts),
		fixture_test(overlap_is_refused_unless_other_files_undo_it),
		fixture_test(output_directory_gives_only_its_counts),
		fixture_test(odd_trees_are_read),
		fixture_test(inputs_without_counts_or_with_damage_fail),
		fixture_test(pipes_are_read),
		fixture_test(file_may_change_between_the_passes),
		fixture_test(live_store_is_always_whole),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
