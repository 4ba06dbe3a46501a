#include "input/time_bound.h"

#include "base/clock.h"
#include "counts_fixture.h"

#define MARCH_1 1772323200 /* 2026, at midnight UTC */
#define HOUR 3600
#define DAY 86400

static void assert_moment(const char *text, bool is_end, bool is_relative, int64_t ms)
{
	struct time_bound moment = { 0 };
	bool parsed = attempt(parse_time_bound, "--since", text, is_end, &moment);

	g_free(moment.text);
	if (!parsed || moment.is_relative != is_relative || moment.ns != ms * (int64_t)NS_PER_MS)
		fail_msg("'%s' gave %" PRId64 " ns", text, moment.ns);
}

static void dates_are_whole_days(void **state)
{
	static const char *const texts[] = {
		"2026-03-01",  " 2026/3/1\r\n", "20260301",	  "1 March 2026",
		"Mar 1, 2026", "01-Mar-2026",	"2026-03-01 UTC", "Sunday, March 1, 2026",
		"2026-03-01Z", "2026.03.01",
	};

	for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
		assert_moment(texts[i], false, false, MARCH_1 * 1000LL);
		assert_moment(texts[i], true, false, (MARCH_1 + DAY) * 1000LL);
	}
}

static void times_are_utc_unless_they_name_a_zone(void **state)
{
	static const char *const texts[] = {
		"2026-03-01 14:00",
		"2026-03-01T14:00:00Z",
		"2026-03-01t14:00:00.000z",
		"2026-03-01\u00a02:00\u202fPM",
		"2026-03-01T15:00+01:00",
		"2026-03-01 19:30:00 +0530",
		"2026-03-01 09:00-05",
		"2026-03-01 16:00 UTC+2",
		"2026-03-01 15:00:00 +0100 CET",
		"20260301T140000Z",
		"Sun 2026-03-01 14:00:00 UTC",
		"Sun Mar  1 14:00:00 UTC 2026",
		"Sun Mar  1 02:00:00 PM UTC 2026",
		"Sun Mar  1 17:00:00 +03 2026",
		"Sun Mar 1 15:00:00 2026 +0100",
		"Sun, 01 Mar 2026 14:00:00 GMT",
		"@1772373600",
	};
	g_autoptr(GTimeZone) berlin = g_time_zone_new_identifier("Europe/Berlin");

	g_setenv("TZ", "JST-9", true);
	for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
		assert_moment(texts[i], true, false, (MARCH_1 + 14 * HOUR) * 1000LL);
	assert_moment("2026-03-01 12:00:00,25 am", true, false, MARCH_1 * 1000LL + 250);
	if (berlin) /* the database of zones may not be installed */
		assert_moment("2026-03-29 Europe/Berlin", true, false,
			      (MARCH_1 + 29 * DAY - 2 * HOUR) * 1000LL);
}

static void durations_count_back(void **state)
{
	static const char *const texts[] = {
		"7d", "-7d", "now-7d", "1 week ago", "7 days", "6d 24h"
	};

	for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
		assert_moment(texts[i], false, true, 7000LL * DAY);
}

static void what_is_ambiguous_is_refused(void **state)
{
	static const char *const cases[][2] = {
		{ "01/03/2026", "*year first*" },
		{ "2026", "*whole date*" },
		{ "2026-03", "*whole date*" },
		{ "14:00", "*whole date*" },
		{ "yesterday", "*clock*" },
		{ "2020010100", "*date with an hour, or Unix time*@2020010100*" },
		{ "2603011400", "*date with an hour, or Unix time*" },
		{ "1772373600000", "*whole date*" },
		{ "2026-03-01 14:00 IST", "*offset*" },
		{ "2026-03-01 14:00 Mars/Olympus", "*zone*" },
		{ "2026-02-30", "*not a moment*" },
		{ "2026-03-01 25:00", "*not a moment*" },
		{ "2026-03-01 13:00 am", "*not a moment*" },
		{ "Mon, 01 Mar 2026 14:00:00 GMT", "*weekday*" },
		{ "Sunburn 1 March 2026", "*neither*" },
		{ "2026-03-01 14:60", "*not a moment*" },
		{ "9999-01-01", "*not a moment*" },
		{ "1 Marz 2026", "*not a moment*" },
		{ "3 months ago", "*7d*" },
		{ "\xff", "*whole date*" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		struct time_bound moment = { 0 };

		assert_false(attempt(parse_time_bound, "--since", cases[i][0], false, &moment));
		assert_message(state, cases[i][1]);
	}
}

static void a_time_that_its_zone_skips_is_refused(void **state)
{
	g_autoptr(GTimeZone) berlin = g_time_zone_new_identifier("Europe/Berlin");
	struct time_bound bound = { 0 };

	if (!berlin)
		skip();
	assert_false(attempt(parse_time_bound, "--since", "2026-03-29 02:30 Europe/Berlin", false,
			     &bound));
	assert_message(state, "*zone skips*");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		fixture_test(dates_are_whole_days),
		fixture_test(times_are_utc_unless_they_name_a_zone),
		fixture_test(durations_count_back),
		fixture_test(what_is_ambiguous_is_refused),
		fixture_test(a_time_that_its_zone_skips_is_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
