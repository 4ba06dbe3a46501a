#include <sys/types.h>

#include "base/clock.h"
#include "base/quantity.h"
#include "cli/record_options.h"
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
		assert_true(try_call(parse_duration_ns, "--duration", good[i].text, &ns));
		assert_int_equal(ns, good[i].ms * NS_PER_MS);
	}
	for (size_t i = 0; i < G_N_ELEMENTS(bad); i++) {
		assert_false(try_call(parse_duration_ns, "--duration", bad[i], &ns));
		assert_error_has("--duration");
	}
}

static void numbers(void **state)
{
	double number = 0;
	uint64_t whole = 0;

	assert_true(try_call(parse_number, "x", "0.5%", "%", 0, 100, &number));
	assert_true(number == 0.5);
	assert_true(try_call(parse_number, "x", "1.5 kHz", "Hz", 1, 1e5, &number));
	assert_true(number == 1500);
	assert_false(try_call(parse_number, "x", "0,5", "%", 0, 100, &number));
	assert_false(try_call(parse_number, "x", "5Hz", "%", 0, 100, &number));
	assert_false(try_call(parse_number, "x", "101", "%", 0, 100, &number));

	assert_true(try_call(parse_whole_number, "x", "0100003", 1, 1 << 30, &whole));
	assert_int_equal(whole, 100003);
	assert_true(try_call(parse_whole_number, "x", "2M", 1, 1 << 30, &whole));
	assert_int_equal(whole, 2000000);
	assert_false(try_call(parse_whole_number, "x", "100,003", 1, 1 << 30, &whole));
	assert_false(try_call(parse_whole_number, "x", "100.003", 1, 1 << 30, &whole));
}

static void pids(void **state)
{
	g_autoptr(GArray) found = array_create(pid_t);
	const pid_t expected[] = { 1, 22, 333, 4444 };

	assert_true(try_call(parse_pids, "--option", " 1, 22\r\n333\t4444,\n", &found));
	assert_int_equal(found->len, G_N_ELEMENTS(expected));
	assert_memory_equal(found->data, expected, sizeof(expected));
	assert_false(try_call(parse_pids, "--option", "0", &found));
	assert_false(try_call(parse_pids, "--option", "12abc", &found));
	assert_false(try_call(parse_pids, "--option", "4294967297", &found));
}

static void labels(void **state)
{
	g_autoptr(GTree) found = labels_create();

	assert_true(try_call(parse_label, "--option", "flags = -DX=1", &found));
	assert_true(try_call(parse_label, "--option", "flags=-DX=1", &found));
	assert_string_equal(g_tree_lookup(found, "flags"), "-DX=1");
	assert_false(try_call(parse_label, "--option", "flags=other", &found));
	assert_error_has("two values");
	assert_false(try_call(parse_label, "--option", "=value", &found));
	assert_false(try_call(parse_label, "--option", "key=\xff", &found));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(durations),
		cmocka_unit_test(numbers),
		cmocka_unit_test(pids),
		cmocka_unit_test(labels),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
