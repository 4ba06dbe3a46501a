/* Why --until-enough gives up. tests/record has the cases that need no branch hardware. */
#include <string.h>

#include "base/clock.h"
#include "record/outlook.h"
#include "unit.h"

static void a_kernel_without_its_file_is_told_where_to_get_it(void **state)
{
	g_autoptr(GArray) pids = array_create(pid_t);
	const struct target_options options = { pids, .kernel = true };
	const struct targets targets = { .options = &options };
	const struct sampling sampling = { .totals = { 1000, .target_cpu_ns = NS_PER_SECOND } };
	struct outlook outlook = { .watched_ns = 20 * NS_PER_SECOND };
	g_autofree char *message = NULL;

	assert_int_equal(outlook_judge(&outlook, &sampling, &targets, NULL, &message),
			 STOP_NO_PROFILE);
	assert_non_null(strstr(message, "--debug-dir"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_kernel_without_its_file_is_told_where_to_get_it),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
