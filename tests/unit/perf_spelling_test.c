#include <glib.h>

#include "cli/perf_spelling.h"
#include "unit.h"

static void a_period_is_cut_out_wherever_it_stands(void **state)
{
	static const char *const cases[][2] = {
		{ "cpu/event=0xc4,period=97/u", "cpu/event=0xc4/u" },
		{ "cpu/period=97,event=0xc4/", "cpu/event=0xc4/" },
		{ "cpu/event=0xc4,period=97,umask=1/", "cpu/event=0xc4,umask=1/" },
		{ "cycles/period=97/upp", "cycles:upp" },
		{ "cycles/period=97/", "cycles" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autofree char *event = g_strdup(cases[i][0]);
		g_autofree char *period = cut_period_term(event);

		assert_string_equal(period, "97");
		assert_string_equal(event, cases[i][1]);
		assert_null(cut_period_term(event));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_period_is_cut_out_wherever_it_stands),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
