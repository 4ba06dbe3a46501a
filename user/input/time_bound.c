#include "input/time_bound.h"

#include <string.h>

#include "base/clock.h"
#include "base/quantity.h"

/* Nanoseconds of Unix time end in 2262. */
#define FIRST_YEAR 1970
#define LAST_YEAR 2261

/* Spaces are single by the time that these apply. */
#define WEEKDAY "(?:(?<weekday>mon|tue|wed|thu|fri|sat|sun)(?:s|rs?|(?:s|nes|rs|ur)?day)?,? )?"
#define YEAR "(?<year>\\d{4})"
#define MONTH_NAME "(?<month>[a-z]{3,9})\\.?"
#define DAY "(?<day>\\d{1,2})"
#define TIME                                                                                   \
	"(?<hour>\\d{1,2}):(?<minute>\\d\\d)(?::(?<second>\\d\\d)(?:[.,](?<fraction>\\d+))?)?" \
	"(?: ?(?<noon>[ap]m)\\b)?"
#define ZONE                                                          \
	"(?: ?(?:(?:utc|gmt)?(?<offset>[-+]\\d\\d?(?::?\\d\\d)?)(?: " \
	"[a-z]+)?|(?<zone>[a-z][-+\\w/]*)))?"
#define TIME_OF_DAY "(?:(?:,? |[t_])" TIME ")?" ZONE

static const char *const forms[] = {
	"^" WEEKDAY YEAR "[-/.](?<month>\\d{1,2})[-/.]" DAY TIME_OF_DAY "$",
	"^" YEAR "(?<month>\\d\\d)(?<day>\\d\\d)"
	"(?:t(?<hour>\\d\\d)(?<minute>\\d\\d)(?<second>\\d\\d)?)?" ZONE "$",
	"^" WEEKDAY DAY "[- ]" MONTH_NAME "[- ]" YEAR TIME_OF_DAY "$",
	"^" WEEKDAY MONTH_NAME " " DAY ",? " YEAR TIME_OF_DAY "$",
	/* As date prints it, and git log. */
	"^" WEEKDAY MONTH_NAME " " DAY " " TIME " " YEAR ZONE "$",
	"^" WEEKDAY MONTH_NAME " " DAY " " TIME ZONE " " YEAR "$",
};

/* NULL if the text has another form. It must outlive the result. */
static GMatchInfo *match_form(const char *form, const char *text)
{
	g_autoptr(GRegex) regex = g_regex_new(form, G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
	g_autoptr(GMatchInfo) match = NULL;

	return g_regex_match(regex, text, 0, &match) ? g_steal_pointer(&match) : NULL;
}

static char *field(const GMatchInfo *match, const char *name)
{
	return g_match_info_fetch_named(match, name) ?: g_strdup("");
}

static int number_field(const GMatchInfo *match, const char *name)
{
	g_autofree char *digits = field(match, name);

	return (int)g_ascii_strtoll(digits, NULL, 10);
}

static int read_month(const GMatchInfo *match)
{
	static const char *const names[] = { "january",	  "february", "march",	  "april",
					     "may",	  "june",     "july",	  "august",
					     "september", "october",  "november", "december" };
	g_autofree char *name = field(match, "month");

	for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
		if (!g_ascii_strncasecmp(name, names[i], strlen(name)))
			return (int)i + 1;
	}
	return number_field(match, "month");
}

/* -1 for one such as 13 am. */
static int read_hour(const GMatchInfo *match)
{
	g_autofree char *noon = field(match, "noon");
	int hour = number_field(match, "hour");
	bool is_afternoon = g_ascii_tolower(*noon) == 'p';

	if (!*noon)
		return hour;
	if (hour > 12)
		return is_afternoon ? hour : -1;
	return hour % 12 + (is_afternoon ? 12 : 0);
}

static int64_t read_fraction_ns(const GMatchInfo *match)
{
	g_autofree char *digits = field(match, "fraction");
	g_autofree char *padded = g_strconcat(digits, "000000000", NULL);

	padded[9] = '\0';
	return g_ascii_strtoll(padded, NULL, 10);
}

/* NULL for an abbreviation such as IST, which means different things in different places. */
static GTimeZone *read_zone(const GMatchInfo *match)
{
	g_autofree char *offset = field(match, "offset");
	g_autofree char *name = field(match, "zone");

	if (*offset) {
		bool is_short = strspn(offset + 1, "0123456789") % 2;
		g_autofree char *padded =
			g_strdup_printf("%c%s%s", *offset, is_short ? "0" : "", offset + 1);

		return g_time_zone_new_identifier(padded);
	}
	if (g_regex_match_simple("^(z|utc?|gmt)?$", name, G_REGEX_CASELESS | G_REGEX_RAW, 0))
		return g_time_zone_new_utc();
	return strchr(name, '/') ? g_time_zone_new_identifier(name) : NULL;
}

static bool has_attached_minus(const GMatchInfo *match)
{
	const char *text = g_match_info_get_string(match);
	int start = -1;

	return g_match_info_fetch_named_pos(match, "offset", &start, NULL) && start > 0 &&
	       text[start] == '-' && g_ascii_isdigit(text[start - 1]);
}

/* GLib moves a time that a zone skips in spring, and ignores the weekday that was typed. */
static bool agrees_with_text(GDateTime *time, const GMatchInfo *match)
{
	static const char weekdays[] = "montuewedthufrisatsun";
	g_autofree char *weekday = field(match, "weekday");
	g_autofree char *hour = field(match, "hour");

	return !g_ascii_strncasecmp(weekday, &weekdays[3 * (g_date_time_get_day_of_week(time) - 1)],
				    strlen(weekday)) &&
	       g_date_time_get_day_of_month(time) == number_field(match, "day") &&
	       (!*hour || (g_date_time_get_hour(time) == read_hour(match) &&
			   g_date_time_get_minute(time) == number_field(match, "minute")));
}

static bool read_date(const char *option, const GMatchInfo *match, bool is_end, int64_t *unix_ns,
		      GError **error)
{
	const char *text = g_match_info_get_string(match);
	g_autoptr(GTimeZone) zone = read_zone(match);
	g_autofree char *hour = field(match, "hour");
	int year = number_field(match, "year");

	if (!*hour && has_attached_minus(match))
		return fail_with(error,
				 "%s '%s' may end in a time of day or a zone. Write it like "
				 "2026-03-01T14:00, or put a space before the zone.",
				 option, text);
	if (read_hour(match) < 0)
		return fail_with(
			error, "%s '%s' is not a moment: no hour after 12 is am. Leave out the am.",
			option, text);
	if (!zone)
		return fail_with(error,
				 "%s '%s' has a time zone that is unknown or ambiguous. Write an "
				 "offset such as +02:00, or a name such as Europe/Berlin.",
				 option, text);

	g_autoptr(GDateTime) time = g_date_time_new(
		zone, year, read_month(match), number_field(match, "day"), read_hour(match),
		number_field(match, "minute"), number_field(match, "second"));

	if (!time || year < FIRST_YEAR || year > LAST_YEAR)
		return fail_with(error,
				 "%s '%s' is not a moment of the years %d to %d. Write year, month "
				 "and day, as in 2026-03-01 14:00.",
				 option, text, FIRST_YEAR, LAST_YEAR);
	if (!agrees_with_text(time, match))
		return fail_with(
			error,
			"%s '%s' is not a moment: that date has another weekday, or its zone skips "
			"that time. Check it, and write it as in 2026-03-01 14:00.",
			option, text);

	g_autoptr(GDateTime) bound = g_date_time_add_days(time, is_end && !*hour);

	*unix_ns = g_date_time_to_unix(bound) * (int64_t)NS_PER_SECOND + read_fraction_ns(match);
	return true;
}

static bool read_moment(const char *option, const char *text, bool is_end,
			struct time_bound *moment, GError **error)
{
	g_autoptr(GMatchInfo) seconds =
		match_form("^@(?<all>[0-8]?\\d{1,9})(?:\\.(?<fraction>\\d+))?$", text);
	g_autoptr(GMatchInfo) duration =
		match_form("^(?:now ?)?-?(?<all>(?:[\\d.]+ ?[a-z]+ ?)+?)(?:ago)?$", text);
	g_autofree char *all = seconds || duration ? field(seconds ?: duration, "all") : NULL;
	uint64_t duration_ns = 0;

	for (size_t i = 0; i < G_N_ELEMENTS(forms); i++) {
		g_autoptr(GMatchInfo) match = match_form(forms[i], text);

		if (match)
			return read_date(option, match, is_end, &moment->ns, error);
	}
	if (seconds) {
		moment->ns = g_ascii_strtoll(all, NULL, 10) * (int64_t)NS_PER_SECOND +
			     read_fraction_ns(seconds);
		return true;
	}
	if (g_regex_match_simple("^\\d{9,10}(\\.\\d+)?$", text, G_REGEX_RAW, 0))
		return fail_with(
			error,
			"%s '%s' may be a date with an hour, or Unix time. Write a date like "
			"2026-03-01T14:00, or Unix time as @%s.",
			option, text, text);
	if (!duration)
		return fail_with(error,
				 "%s '%s' is neither a whole date with its year first, nor a time "
				 "before the newest data. Write 2026-03-01, '2026-03-01 14:00 "
				 "+01:00' or 7d; the clock is never consulted.",
				 option, text);
	if (!parse_duration_ns(option, all, &duration_ns, error))
		return false;
	moment->is_relative = true;
	moment->ns = (int64_t)duration_ns;
	return true;
}

bool parse_time_bound(const char *option, const char *text, bool is_end, struct time_bound *moment,
		      GError **error)
{
	g_autoptr(GRegex) spaces =
		g_regex_new("(?:\\s|\\xc2\\xa0|\\xe2\\x80\\xaf)+", G_REGEX_RAW, 0, NULL);
	g_autofree char *plain = g_regex_replace_literal(spaces, text, -1, 0, " ", 0, NULL);
	struct time_bound parsed = { 0 };

	if (!read_moment(option, g_strstrip(plain), is_end, &parsed, error))
		return false;
	g_free(moment->text);
	*moment = parsed;
	moment->text = g_steal_pointer(&plain);
	return true;
}
