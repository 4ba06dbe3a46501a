#include "base/quantity.h"

#include <errno.h>
#include <math.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/log.h"
#include "counts/validate.h"
#include "export/export.h"

#define SHORTEST_DURATION_SECONDS 0.01
#define LONGEST_DURATION_SECONDS (100 * 365 * 86400.0)
#define LARGEST_PID (1 << 22)
#define MAX_GCC_VERSION 99
#define LONGEST_LABEL 1024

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

int parse_duration_ns(const char *option, const char *text, uint64_t *duration_ns)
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
		return log_error(-EINVAL,
				 "%s '%s' is not a time from 10ms to 100 years. Write it like "
				 "0.5s, 90s, 5m, 1h30m, 7d.",
				 option, text);
	*duration_ns = (uint64_t)llround(seconds * NS_PER_SECOND);
	return 0;
}

int parse_age_ns(const char *option, const char *text, uint64_t *age_ns)
{
	const char *rest = text;
	double number = 0;
	g_autofree char *unit = take_quantity(&rest, &number);

	if (unit && !*unit && !*rest)
		return log_error(-EINVAL,
				 "%s needs a unit. Write %gd for days, %gh for hours or %gs for "
				 "seconds.",
				 option, number, number, number);
	return parse_duration_ns(option, text, age_ns);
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

int parse_number(const char *option, const char *text, const char *unit, double least, double most,
		 double *result)
{
	double number = read_number(text, unit);

	if (!(number >= least && number <= most))
		return log_error(-EINVAL,
				 "%s '%s' is not a number from %g to %g. Write digits, with a dot "
				 "for decimals and no separators.",
				 option, text, least, most);
	*result = number;
	return 0;
}

int parse_whole_number(const char *option, const char *text, uint64_t least, uint64_t most,
		       uint64_t *result)
{
	double number = read_number(text, "");

	if (!(number >= (double)least && number <= (double)most) ||
	    fabs(number - round(number)) > 1e-6)
		return log_error(-EINVAL,
				 "%s '%s' is not a whole number from %" G_GUINT64_FORMAT
				 " to %" G_GUINT64_FORMAT ". Write digits, with no separators.",
				 option, text, least, most);
	*result = (uint64_t)llround(number);
	return 0;
}

int parse_source(const char *text, enum source *source)
{
	for (enum source known = 0; known <= SOURCE_IP; known++) {
		if (!g_ascii_strcasecmp(text, known ? source_name(known) : "auto")) {
			*source = known;
			return 0;
		}
	}
	return log_error(-EINVAL, "there is no source '%s'. Use auto, lbr, lookahead or ip.", text);
}

int parse_gcc_version(const char *text, unsigned int *version)
{
	g_autofree char *major = g_strndup(text, strcspn(text, "."));
	uint64_t value;

	if (text[strspn(text, "0123456789.")] ||
	    !g_ascii_string_to_unsigned(major, 10, OLDEST_TESTED_GCC, MAX_GCC_VERSION, &value,
					NULL))
		return log_error(
			-EINVAL,
			"--gcc-version takes the release of GCC that will read the profile, "
			"%u or later, not \"%s\". gcc -dumpversion prints it.",
			OLDEST_TESTED_GCC, text);
	*version = (unsigned int)value;
	return 0;
}

int parse_pids(const char *text, GArray *pids)
{
	g_auto(GStrv) words = g_strsplit_set(text, ", \t\r\n", 0);

	for (char **word = words; *word; word++) {
		guint64 number;

		if (!**word)
			continue;
		if (!g_ascii_string_to_unsigned(*word, 10, 1, LARGEST_PID, &number, NULL))
			return log_error(-EINVAL,
					 "'%s' is not a pid. Use --pid $(pidof NAME) for a running "
					 "program, and put -- before a command.",
					 *word);
		g_array_append_vals(pids, &(pid_t){ (pid_t)number }, 1);
	}
	return 0;
}

int parse_label(const char *text, GTree *labels)
{
	g_auto(GStrv) sides = g_strsplit(text, "=", 2);

	if (g_strv_length(sides) != 2 || !*g_strstrip(sides[0]) || !g_utf8_validate(text, -1, NULL))
		return log_error(
			-EINVAL,
			"--label '%s' is not KEY=VALUE in UTF-8. Write it like service=api.", text);
	if (strlen(text) > LONGEST_LABEL || (unsigned int)g_tree_nnodes(labels) >= MAX_LABELS)
		return log_error(
			-E2BIG,
			"the limit is %u labels of %d bytes each. Use fewer or shorter ones.",
			MAX_LABELS, LONGEST_LABEL);

	const char *earlier = g_tree_lookup(labels, sides[0]);

	if (earlier && strcmp(earlier, g_strstrip(sides[1])) != 0)
		return log_error(-EINVAL, "--label gives %s two values, '%s' and '%s'. Keep one.",
				 sides[0], earlier, sides[1]);
	g_tree_insert(labels, g_strdup(sides[0]), g_strdup(g_strstrip(sides[1])));
	return 0;
}

/* The recorder changes its directory. */
static char *absolute_path(const char *path)
{
	return realpath(path, NULL) ?: g_strdup(path);
}

int parse_debug_file(const char *path, GPtrArray *files)
{
	if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
		return log_error(
			-ENOENT,
			"--debug-file %s is not a file. Check the path, or use --debug-dir "
			"for a directory.",
			path);
	g_ptr_array_add(files, absolute_path(path));
	return 0;
}

int parse_debug_directory(const char *path, GPtrArray *directories)
{
	if (!g_file_test(path, G_FILE_TEST_IS_DIR))
		return log_error(-ENOENT,
				 "--debug-dir %s is not a directory. Check the path, or use "
				 "--debug-file for a file.",
				 path);
	g_ptr_array_add(directories, absolute_path(path));
	return 0;
}
