#include "input/options.h"

#include <stdlib.h>
#include <string.h>

#include "base/log.h"
#include "base/quantity.h"
#include "input/input_list.h"
#include "input/time_bound.h"
#include "perfdata/perfdata.h"

#define MAX_THREADS 1024
#define LEAST_WEIGHT 1e-6
#define MOST_WEIGHT 1e6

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
	g_strfreev(reading->input_lists);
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

static int take_input_list(struct reading *reading, const char *value)
{
	append(&reading->input_lists,
	       reading->input_lists ? g_strv_length(reading->input_lists) : 0, value);
	return input_list_read(value, reading_take_input, reading);
}

static int take_binary(struct reading *reading, const char *value)
{
	return append(&reading->binaries, reading->binaries ? g_strv_length(reading->binaries) : 0,
		      value);
}

static int take_debug_file(struct reading *reading, const char *value)
{
	return parse_debug_file(value, reading->debug.files);
}

static int take_debug_directory(struct reading *reading, const char *value)
{
	return parse_debug_directory(value, reading->debug.directories);
}

static int take_threads(struct reading *reading, const char *value)
{
	uint64_t threads = reading->threads;
	int error = parse_whole_number("--threads", value, 1, MAX_THREADS, &threads);

	reading->threads = threads;
	return error;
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

static int take_path_weight(struct reading *reading, const char *text)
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
	return set_weight(reading->filter.path_weights, real, weight, path);
}

static int take_label_weight(struct reading *reading, const char *text)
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

	return label ? set_weight(reading->filter.label_weights, label, weight, subject) : -EINVAL;
}

static int take_program(struct reading *reading, const char *value)
{
	g_ptr_array_add(reading->filter.programs, g_strdup(value));
	return 0;
}

static int take_since(struct reading *reading, const char *value)
{
	return parse_time_bound("--since", value, false, &reading->filter.since);
}

static int take_until(struct reading *reading, const char *value)
{
	return parse_time_bound("--until", value, true, &reading->filter.until);
}

static int take_label(struct reading *reading, const char *value)
{
	char *label = read_label(value);

	if (label)
		g_ptr_array_add(reading->filter.labels, label);
	return label ? 0 : -EINVAL;
}

static int take_cpu_model(struct reading *reading, const char *value)
{
	if (!value[strspn(value, " \t\r\n")])
		return log_error(-EINVAL,
				 "--cpu-model is empty. Give part of a name, such as epyc.");
	g_ptr_array_add(reading->filter.cpu_models, g_strdup(value));
	return 0;
}

static int take_half_life(struct reading *reading, const char *value)
{
	return parse_age_ns("--half-life", value, &reading->filter.half_life_ns);
}

const struct reading_option *reading_find_option(const char *name)
{
	static const struct reading_option options[] = {
		{ "inputs-from", take_input_list, true },
		{ "program", take_program, true },
		{ "since", take_since, true },
		{ "until", take_until, true },
		{ "label", take_label, true },
		{ "cpu-model", take_cpu_model, true },
		{ "half-life", take_half_life, true },
		{ "weight", take_path_weight, true },
		{ "label-weight", take_label_weight, true },
		{ "binary", take_binary, false },
		{ "debug-file", take_debug_file, false },
		{ "debug-dir", take_debug_directory, false },
		{ "threads", take_threads, false },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(options); i++) {
		if (!strcmp(name, options[i].name))
			return &options[i];
	}
	return NULL;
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
