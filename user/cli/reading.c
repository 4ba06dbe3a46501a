#include "cli/reading.h"

#include <stdlib.h>
#include <string.h>

#include "base/log.h"
#include "library/input_list.h"
#include "library/moment.h"
#include "library/values.h"
#include "perfdata/perfdata.h"

#define MAX_THREADS 1024
#define LEAST_WEIGHT 1e-6
#define MOST_WEIGHT 1e6

enum {
	OPTION_BINARY = OPTION_LONG_ONLY,
	OPTION_DEBUG_FILE,
	OPTION_DEBUG_DIR,
	OPTION_THREADS,
	OPTION_INPUTS_FROM,
	OPTION_SINCE,
	OPTION_UNTIL,
	OPTION_LABEL,
	OPTION_CPU_MODEL,
	OPTION_HALF_LIFE,
	OPTION_WEIGHT,
	OPTION_LABEL_WEIGHT,
};

#define THREADS_OPTION { "threads", OPTION_THREADS, "N", "how many threads to use (one per CPU)" }

void reading_init(struct reading *reading)
{
	*reading = (struct reading){
		.threads = g_get_num_processors(),
		.debug = { g_ptr_array_new_with_free_func(g_free),
			   g_ptr_array_new_with_free_func(g_free) },
	};
	filter_init(&reading->filter);
}

void reading_deinit(struct reading *reading)
{
	g_strfreev(reading->inputs);
	g_strfreev(reading->binaries);
	filter_deinit(&reading->filter);
	g_ptr_array_unref(reading->debug.files);
	g_ptr_array_unref(reading->debug.directories);
}

static int append(char ***list, size_t length, const char *text)
{
	*list = g_renew(char *, *list, (size_t)1 << g_bit_storage(length + 1));
	(*list)[length] = g_strdup(text);
	(*list)[length + 1] = NULL;
	return 0;
}

int reading_take_input(void *context, char *operand)
{
	struct reading *reading = context;

	return append(&reading->inputs, reading->input_count++, operand);
}

static int take_input_list(void *reading, int id, char *path)
{
	return input_list_read(path, reading_take_input, reading);
}

struct option_group reading_input_options(struct reading *reading)
{
	static const struct cli_option options[] = {
		{ "inputs-from", OPTION_INPUTS_FROM, "FILE",
		  "more inputs, one on each line; - is standard input" },
		{ 0 },
	};

	return (struct option_group){ "Inputs", options, take_input_list, reading };
}

static int take_binary_option(void *context, int id, char *value)
{
	struct reading *reading = context;
	uint64_t threads = 0;
	int error;

	switch (id) {
	case OPTION_BINARY:
		return append(&reading->binaries,
			      reading->binaries ? g_strv_length(reading->binaries) : 0, value);
	case OPTION_DEBUG_FILE:
		return parse_debug_file(value, reading->debug.files);
	case OPTION_DEBUG_DIR:
		return parse_debug_directory(value, reading->debug.directories);
	default:
		error = parse_whole_number("--threads", value, 1, MAX_THREADS, &threads);
		reading->threads = threads;
		return error;
	}
}

struct option_group reading_binary_options(struct reading *reading)
{
	static const struct cli_option options[] = {
		{ "binary", OPTION_BINARY, "ELF",
		  "a recorded program or library; may be repeated" },
		{ "debug-file", OPTION_DEBUG_FILE, "FILE",
		  "a separate debug file; may be repeated" },
		{ "debug-dir", OPTION_DEBUG_DIR, "DIR",
		  "a directory to search for debug files; may be repeated" },
		THREADS_OPTION,
		{ 0 },
	};

	return (struct option_group){ "Binaries", options, take_binary_option, reading };
}

struct option_group reading_thread_options(struct reading *reading)
{
	static const struct cli_option options[] = { THREADS_OPTION, { 0 } };

	return (struct option_group){ "Other", options, take_binary_option, reading };
}

/* In the form of catalog_label(). NULL after a message. */
static char *read_label(const char *text)
{
	g_autoptr(GTree) labels = labels_create();
	GTreeNode *label = parse_label(text, labels) ? NULL : g_tree_node_first(labels);

	return label ? catalog_label(g_tree_node_key(label), g_tree_node_value(label)) : NULL;
}

/* Splits "N,SUBJECT". */
static int read_weight(const char *option, const char *example, const char *text, double *weight,
		       const char **subject)
{
	const char *comma = strchr(text, ',');
	g_autofree char *number = g_strndup(text, strcspn(text, ","));

	if (!comma || !comma[1])
		return log_error(
			-EINVAL,
			"%s '%s' is not a number, a comma and what it applies to. Write it "
			"like %s.",
			option, text, example);
	*subject = comma + 1;
	return parse_number(option, number, "x", LEAST_WEIGHT, MOST_WEIGHT, weight);
}

static int set_weight(GTree *weights, const char *key, double weight, const char *subject)
{
	const double *earlier = g_tree_lookup(weights, key);

	if (earlier && *earlier != weight)
		return log_error(-EINVAL, "%s has two weights, %g and %g. Keep one.", subject,
				 *earlier, weight);
	g_tree_insert(weights, g_strdup(key), g_memdup2(&weight, sizeof(weight)));
	return 0;
}

static int take_path_weight(struct filter *filter, const char *text)
{
	const char *path;
	double weight;
	int error = read_weight("--weight", "2.5,host1", text, &weight, &path);

	if (error)
		return error;

	g_autofree char *real = realpath(path, NULL);

	if (!real)
		return log_error(
			-errno,
			"--weight '%s' names %s: %s. Name an input, or a file or directory "
			"in one, and use a dot for decimals.",
			text, path, g_strerror(errno));
	return set_weight(filter->path_weights, real, weight, path);
}

static int take_label_weight(struct filter *filter, const char *text)
{
	const char *subject;
	double weight;
	int error = read_weight("--label-weight", "2.5,service=api", text, &weight, &subject);

	if (error)
		return error;
	if (g_regex_match_simple("^[0-9]+,", subject, G_REGEX_RAW, 0))
		return log_error(-EINVAL,
				 "--label-weight '%s' has two commas. Use a dot for decimals.",
				 text);

	g_autofree char *label = read_label(subject);

	return label ? set_weight(filter->label_weights, label, weight, subject) : -EINVAL;
}

static int take_selection_option(void *context, int id, char *value)
{
	struct filter *filter = context;
	char *label;

	switch (id) {
	case OPTION_SINCE:
		return parse_moment("--since", value, false, &filter->since);
	case OPTION_UNTIL:
		return parse_moment("--until", value, true, &filter->until);
	case OPTION_LABEL:
		label = read_label(value);
		if (label)
			g_ptr_array_add(filter->labels, label);
		return label ? 0 : -EINVAL;
	case OPTION_CPU_MODEL:
		g_ptr_array_add(filter->cpu_models, g_strdup(value));
		return 0;
	case OPTION_HALF_LIFE:
		return parse_duration_ns("--half-life", value, &filter->half_life_ns);
	case OPTION_WEIGHT:
		return take_path_weight(filter, value);
	default:
		return take_label_weight(filter, value);
	}
}

struct option_group reading_selection_options(struct reading *reading)
{
	static const struct cli_option options[] = {
		{ "since", OPTION_SINCE, "WHEN",
		  "from a date or time (UTC), or such as 7d before the newest data" },
		{ "until", OPTION_UNTIL, "WHEN", "up to a time, or to the end of a date" },
		{ "label", OPTION_LABEL, "K=V", "only counts with this label; may be repeated" },
		{ "cpu-model", OPTION_CPU_MODEL, "TEXT",
		  "only from CPUs with this in their name; may be repeated" },
		{ "half-life", OPTION_HALF_LIFE, "T",
		  "halve the weight of counts for each T before the newest" },
		{ "weight", OPTION_WEIGHT, "N,PATH",
		  "multiply the counts of an input by N; may be repeated" },
		{ "label-weight", OPTION_LABEL_WEIGHT, "N,K=V", "likewise, those with a label" },
		{ 0 },
	};

	return (struct option_group){ "Selection", options, take_selection_option,
				      &reading->filter };
}

struct inputs reading_inputs(const struct reading *reading)
{
	return (struct inputs){ (const char *const *)reading->inputs, &perfdata_importer,
				&reading->filter, reading->threads };
}

int reading_sum(const struct reading *reading, GPtrArray **sums)
{
	const struct inputs inputs = reading_inputs(reading);

	return inputs_sum(&inputs, sums);
}
