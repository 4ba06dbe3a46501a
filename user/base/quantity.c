#include "base/quantity.h"

#include <math.h>
#include <string.h>

#include "base/clock.h"

#define SHORTEST_DURATION_SECONDS 0.01
#define LONGEST_DURATION_SECONDS (100 * 365 * 86400.0)

static const struct {
	const char *names;
	double seconds;
} time_units[] = {
	{ " ms msec ", 0.001 },
	{ " s sec secs second seconds ", 1 },
	{ " m min mins minute minutes ", 60 },
	{ " h hr hrs hour hours ", 3600 },
	{ " d day days ", 86400 },
	{ " w week weeks ", 604800 },
};

static const char *skip_spaces(const char *text)
{
	return text + strspn(text, " \t\r\n");
}

/* Reads a plain decimal number, and the letters after it. NULL if there is no number. */
static char *take_quantity(const char **text, double *number)
{
	const char *start = skip_spaces(*text);
	g_autofree char *digits = g_strndup(start, strspn(start, "0123456789."));
	char *end;

	*number = g_ascii_strtod(digits, &end);
	if (end == digits || *end)
		return NULL;

	const char *unit = skip_spaces(start + strlen(digits));
	size_t length = 0;

	while (g_ascii_isalpha(unit[length]) || unit[length] == '%')
		length++;
	*text = skip_spaces(unit + length);
	return g_strndup(unit, length);
}

static double seconds_per_unit(const char *unit)
{
	g_autofree char *lower = g_ascii_strdown(unit, -1);
	g_autofree char *word = g_strdup_printf(" %s ", lower);

	/* Elsewhere, a lone M means months. */
	for (size_t i = 0; strcmp(unit, "M") != 0 && i < G_N_ELEMENTS(time_units); i++) {
		if (strstr(time_units[i].names, word))
			return time_units[i].seconds;
	}
	return NAN;
}

bool parse_duration_ns(const char *option, const char *text, void *duration_ns, GError **error)
{
	const char *rest = text;
	double seconds = 0;

	do {
		bool is_first = rest == text;
		double number = 0;
		g_autofree char *unit = take_quantity(&rest, &number);

		if (!unit)
			seconds = NAN;
		else
			seconds = fma(number,
				      !*unit && is_first && !*rest ? 1 : seconds_per_unit(unit),
				      seconds);
	} while (*rest && !isnan(seconds));

	if (!(seconds >= SHORTEST_DURATION_SECONDS && seconds <= LONGEST_DURATION_SECONDS))
		return fail_with(error,
				 "%s '%s' is not a time from 10ms to 100 years. Write it like "
				 "0.5s, 90s, 5m, 1h30m, 7d.",
				 option, text);
	*(uint64_t *)duration_ns = (uint64_t)llround(seconds * NS_PER_SECOND);
	return true;
}

bool parse_age_ns(const char *option, const char *text, void *age_ns, GError **error)
{
	const char *rest = text;
	double number = 0;
	g_autofree char *unit = take_quantity(&rest, &number);

	if (unit && !*unit && !*rest)
		return fail_with(
			error,
			"%s needs a unit. Write %gd for days, %gh for hours or %gs for seconds.",
			option, number, number, number);
	return parse_duration_ns(option, text, age_ns, error);
}

static double read_number(const char *text, const char *unit)
{
	double number = 0;
	g_autofree char *suffix = take_quantity(&text, &number);

	if (!suffix || *text)
		return NAN;

	double factor = g_ascii_tolower(*suffix) == 'k' ? 1e3 : *suffix == 'M' ? 1e6 : 1;
	const char *rest = suffix + (factor > 1);

	return !*rest || !g_ascii_strcasecmp(rest, unit) ? number * factor : NAN;
}

bool parse_number(const char *option, const char *text, const char *unit, double least, double most,
		  double *result, GError **error)
{
	double number = read_number(text, unit);

	if (!(number >= least && number <= most))
		return fail_with(error,
				 "%s '%s' is not a number from %g to %g. Write digits, with a dot "
				 "for decimals and no separators.",
				 option, text, least, most);
	*result = number;
	return true;
}

bool parse_whole_number(const char *option, const char *text, uint64_t least, uint64_t most,
			uint64_t *result, GError **error)
{
	double number = read_number(text, "");

	if (!(number >= (double)least && number <= (double)most) ||
	    fabs(number - round(number)) > 1e-6)
		return fail_with(error,
				 "%s '%s' is not a whole number from %" G_GUINT64_FORMAT
				 " to %" G_GUINT64_FORMAT ". Write digits, with no separators.",
				 option, text, least, most);
	*result = (uint64_t)llround(number);
	return true;
}
