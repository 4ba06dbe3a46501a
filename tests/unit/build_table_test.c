#include "base/clock.h"
#include "counts_fixture.h"
#include "record/service/build_table.h"
#include "store/store.h"

#define HOUR_NS ((int64_t)(3600 * NS_PER_SECOND))

/* How long a part stays open whose counts began that far from now. */
static int64_t lifetime_ns(int64_t offset_ns, bool *is_due)
{
	g_autoptr(GArray) segments = array_create(struct segment);
	g_autoptr(GTree) labels = g_tree_new((GCompareFunc)g_strcmp0);
	struct binary binary = { .build_id = "aa", .path = "/app", .segments = segments };
	struct mapped_file file = { .binary = &binary, .references = 1 };
	auto_ptr(build_table) builds = build_table_create(current_fixture->store, "cpu", labels);
	const struct recorded_build *build =
		build_table_open(builds, &file, (int64_t)clock_ns(CLOCK_REALTIME) + offset_ns);

	*is_due = build_table_seal_is_due(builds);
	return (int64_t)(build->seal_ns - clock_ns(CLOCK_BOOTTIME));
}

static void a_part_of_an_earlier_hour_is_due_at_once(void **state)
{
	bool is_due;

	assert_true(lifetime_ns(-HOUR_NS, &is_due) <= 0);
	assert_true(is_due);
}

static void a_clock_that_stepped_back_cannot_stretch_a_part(void **state)
{
	bool is_due;

	assert_in_range(lifetime_ns(24 * HOUR_NS, &is_due), HOUR_NS / 2, HOUR_NS);
	assert_false(is_due);
}

/* Stands in for the table of files, whose files outlive the table's references. */
struct builds {
	GArray *segments;
	GTree *labels;
	struct build_table *table;
	struct binary binaries[BUILD_TABLE_MOST_UNSAVED_BUILDS + 100];
	struct mapped_file files[BUILD_TABLE_MOST_UNSAVED_BUILDS + 100];
};

static struct builds *builds_create(void)
{
	struct builds *builds = g_new0(struct builds, 1);

	builds->segments = array_create(struct segment);
	builds->labels = labels_create();
	builds->table = build_table_create(current_fixture->store, "cpu", builds->labels);
	for (size_t i = 0; i < G_N_ELEMENTS(builds->files); i++) {
		builds->binaries[i] = (struct binary){ .build_id = g_strdup_printf("%04zx", i),
						       .path = "/app",
						       .segments = builds->segments };
		builds->files[i] =
			(struct mapped_file){ .binary = &builds->binaries[i], .references = 1 };
	}
	return builds;
}

static void builds_destroy(struct builds *builds)
{
	build_table_destroy(builds->table);
	for (size_t i = 0; i < G_N_ELEMENTS(builds->files); i++)
		g_free(builds->binaries[i].build_id);
	g_array_unref(builds->segments);
	g_tree_unref(builds->labels);
	g_free(builds);
}

DEFINE_AUTO_PTR(builds)

static struct recorded_build *count(struct builds *builds, size_t index, uint64_t samples)
{
	struct recorded_build *build = build_table_open(builds->table, &builds->files[index],
							(int64_t)clock_ns(CLOCK_REALTIME));

	usual_stratum(build->part)->samples[0] += samples;
	add_edge(usual_stratum(build->part), 0x1000, samples, 0);
	build->entries += samples;
	builds->table->entries += samples;
	return build;
}

static void a_retired_build_that_returns_keeps_all_its_counts(void **state)
{
	auto_ptr(builds) builds = builds_create();
	auto_ptr(counts) sum = NULL;

	count(builds, 0, 1);
	assert_true(attempt(build_table_save, builds->table, false));
	/* Without counts they need no saving, which would take long. */
	for (size_t i = 1; i <= BUILD_TABLE_MOST_BUILDS; i++)
		count(builds, i, 0)->seal_ns = UINT64_MAX;
	assert_true(attempt(build_table_save, builds->table, false));
	assert_int_equal(builds->table->all->len, BUILD_TABLE_MOST_BUILDS);
	assert_int_equal(builds->files[0].references, 1);

	count(builds, 0, 2);
	assert_true(attempt(build_table_save, builds->table, false));
	assert_true(load_store(".", "0000", &sum));
	assert_int_equal(counts_samples(sum), 3);
}

static void samples_without_counts_leave_no_file(void **state)
{
	auto_ptr(builds) builds = builds_create();
	auto_ptr(counts) sum = NULL;
	struct recorded_build *build = count(builds, 0, 0);

	build->samples = usual_stratum(build->part)->samples[0] = 1;
	assert_true(attempt(build_table_save, builds->table, true));
	assert_false(load_store(".", "0000", &sum));
}

static void unsaved_counts_are_bounded_and_the_rest_is_loss(void **state)
{
	auto_ptr(builds) builds = builds_create();

	write_bytes("counts", "", 0);
	for (size_t i = 0; i < G_N_ELEMENTS(builds->files); i++)
		count(builds, i, i < BUILD_TABLE_MOST_UNSAVED_BUILDS ? 5 : 1);
	for (int round = 0; round < 2; round++) {
		assert_false(attempt(build_table_save, builds->table, false));
		assert_message(state, "*cannot be written*");
	}
	assert_int_equal(builds->table->all->len, BUILD_TABLE_MOST_UNSAVED_BUILDS);
	assert_int_equal(builds->table->unsaved_entries, 100);
}

static void a_new_build_soon_outweighs_a_long_history(void **state)
{
	auto_ptr(builds) builds = builds_create();

	count(builds, 0, 8760);
	for (int hour = 0; hour < 14; hour++) {
		builds->table->cooled_ns -= HOUR_NS;
		assert_true(attempt(build_table_save, builds->table, false));
	}
	assert_true(build_table_share(builds->table, count(builds, 1, 1)) > 0.5);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		fixture_test(a_part_of_an_earlier_hour_is_due_at_once),
		fixture_test(a_clock_that_stepped_back_cannot_stretch_a_part),
		fixture_test(a_retired_build_that_returns_keeps_all_its_counts),
		fixture_test(samples_without_counts_leave_no_file),
		fixture_test(unsaved_counts_are_bounded_and_the_rest_is_loss),
		fixture_test(a_new_build_soon_outweighs_a_long_history),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
