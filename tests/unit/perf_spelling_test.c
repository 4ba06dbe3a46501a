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

static void the_modifier_k_is_cut_out_and_no_other_k(void **state)
{
	static const char *const cases[][2] = {
		{ "br_inst_retired.near_taken:k", "br_inst_retired.near_taken" },
		{ "r20c4:kpp", "r20c4:pp" },
		{ "r20c4:pk", "r20c4:p" },
		{ "cpu_core/r20c4/k,cpu_atom/rc0c4/k", "cpu_core/r20c4/,cpu_atom/rc0c4/" },
		{ "cpu/event=0xc4,umask=0x20/u", "cpu/event=0xc4,umask=0x20/u" },
		{ "cpu-clock", "cpu-clock" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autofree char *event = g_strdup(cases[i][0]);

		while (cut_kernel_modifier(event))
			;
		assert_string_equal(event, cases[i][1]);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_period_is_cut_out_wherever_it_stands),
		cmocka_unit_test(the_modifier_k_is_cut_out_and_no_other_k),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
