#include <sys/types.h>

#include "base/clock.h"
#include "base/quantity.h"
#include "counts/counts.h"
#include "unit.h"

static void durations(void **state)
{
	static const struct {
		const char *text;
		uint64_t ms;
	} good[] = {
		{ "90", 90000 },
		{ "0.5", 500 },
		{ ".5s", 500 },
		{ "250ms", 250 },
		{ "5m", 300000 },
		{ " 5 min ", 300000 },
		{ "1h30m", 5400000 },
		{ "1h 30m", 5400000 },
		{ "2H", 7200000 },
		{ "7d", 604800000 },
		{ "365days", 31536000000 },
		{ "10\r\n", 10000 },
	};
	static const char *const bad[] = {
		"",   "0",   "-5",  "s",     "5x",  "1h30", "1,5",
		"5M", "nan", "inf", "1.2.3", "1e3", "1:30", "99999999d"
	};
	uint64_t ns = 0;

	for (size_t i = 0; i < G_N_ELEMENTS(good); i++) {
		assert_int_equal(parse_duration_ns("--duration", good[i].text, &ns), 0);
		assert_int_equal(ns, good[i].ms * NS_PER_MS);
	}
	for (size_t i = 0; i < G_N_ELEMENTS(bad); i++) {
		assert_true(parse_duration_ns("--duration", bad[i], &ns) < 0);
		assert_logged("--duration");
	}
}

static void numbers(void **state)
{
	double number = 0;
	uint64_t whole = 0;

	assert_int_equal(parse_number("x", "0.5%", "%", 0, 100, &number), 0);
	assert_true(number == 0.5);
	assert_int_equal(parse_number("x", "1.5 kHz", "Hz", 1, 1e5, &number), 0);
	assert_true(number == 1500);
	assert_true(parse_number("x", "0,5", "%", 0, 100, &number) < 0);
	assert_true(parse_number("x", "5Hz", "%", 0, 100, &number) < 0);
	assert_true(parse_number("x", "101", "%", 0, 100, &number) < 0);

	assert_int_equal(parse_whole_number("x", "0100003", 1, 1 << 30, &whole), 0);
	assert_int_equal(whole, 100003);
	assert_int_equal(parse_whole_number("x", "2M", 1, 1 << 30, &whole), 0);
	assert_int_equal(whole, 2000000);
	assert_true(parse_whole_number("x", "100,003", 1, 1 << 30, &whole) < 0);
	assert_true(parse_whole_number("x", "100.003", 1, 1 << 30, &whole) < 0);
}

static void pids(void **state)
{
	g_autoptr(GArray) found = g_array_new(false, false, sizeof(pid_t));
	const pid_t expected[] = { 1, 22, 333, 4444 };

	assert_int_equal(parse_pids(" 1, 22\r\n333\t4444,\n", found), 0);
	assert_int_equal(found->len, G_N_ELEMENTS(expected));
	assert_memory_equal(found->data, expected, sizeof(expected));
	assert_true(parse_pids("0", found) < 0);
	assert_true(parse_pids("12abc", found) < 0);
	assert_true(parse_pids("4294967297", found) < 0);
}

static void labels(void **state)
{
	g_autoptr(GTree) found = labels_create();

	assert_int_equal(parse_label("flags = -DX=1", found), 0);
	assert_int_equal(parse_label("flags=-DX=1", found), 0);
	assert_string_equal(g_tree_lookup(found, "flags"), "-DX=1");
	assert_true(parse_label("flags=other", found) < 0);
	assert_logged("two values");
	assert_true(parse_label("=value", found) < 0);
	assert_true(parse_label("key=\xff", found) < 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(durations),
		cmocka_unit_test(numbers),
		cmocka_unit_test(pids),
		cmocka_unit_test(labels),
	};

	log_set_handler(keep_last_logged, NULL);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
