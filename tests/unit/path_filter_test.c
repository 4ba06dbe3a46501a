/* --include and --exclude, on paths that only a recording of the kernel has. */
#include "base/cleanup.h"
#include "record/sample/path_filter.h"
#include "unit.h"

static bool includes(const char *glob, const char *path)
{
	g_autoptr(GPtrArray) globs = g_ptr_array_new();

	g_ptr_array_add(globs, (char *)glob);

	struct path_filter *filter = path_filter_create(globs, NULL);
	bool is_admitted = path_filter_admits(filter, path);

	path_filter_destroy(filter);
	return is_admitted;
}

static void a_module_is_named_by_its_name_or_by_the_path_that_is_shown(void **state)
{
	static const char *const globs[] = { "xfs*", "[kernel]/xfs.ko", "[kernel]/x*" };

	for (size_t i = 0; i < G_N_ELEMENTS(globs); i++) {
		assert_true(includes(globs[i], "[kernel]/xfs.ko"));
		assert_false(includes(globs[i], "[kernel]/vmlinux"));
	}
	assert_true(includes("[kernel]/", "[kernel]/vmlinux"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_module_is_named_by_its_name_or_by_the_path_that_is_shown),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
