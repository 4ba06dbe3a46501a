#include "input/options.h"

#include <stdlib.h>
#include <string.h>

#include "base/quantity.h"
#include "base/read.h"
#include "input/time_bound.h"

#define MAX_THREADS 1024
#define LEAST_WEIGHT 1e-6
#define MOST_WEIGHT 1e6
#define UTF8_MARK "\xef\xbb\xbf"

#define FIELD(member) offsetof(struct input_options, member)

void input_options_init(struct input_options *options)
{
	*options = (struct input_options){
		.names = owning_list_create(),
		.lists = owning_list_create(),
		.binaries = owning_list_create(),
		.threads = g_get_num_processors(),
	};
	filter_init(&options->filter);
	debug_search_init(&options->debug);
}

void input_options_deinit(struct input_options *options)
{
	g_ptr_array_unref(options->names);
	g_ptr_array_unref(options->lists);
	g_ptr_array_unref(options->binaries);
	filter_deinit(&options->filter);
	debug_search_deinit(&options->debug);
}

/* Checked at once, or a large file that is no list would fill memory with its lines. */
static bool add_listed(const char *name, GPtrArray *names, GError **error)
{
	if (strcmp(name, "-") != 0 && access(name, F_OK) < 0 && errno != EACCES)
		return fail_with(
			error,
			"lists '%.200s': %m. List only the paths of inputs, one on each line.",
			name);
	g_ptr_array_add(names, g_strdup(name));
	return true;
}

/* A name on each line that is not blank, or else in each string that ends in a zero byte. */
static bool split_list(GString *list, GPtrArray *names, GError **error)
{
	bool has_lines = strlen(list->str) == list->len;
	unsigned int before = names->len;

	if (g_str_has_prefix(list->str, COUNTS_SIGNATURE) || g_str_has_prefix(list->str, "PERFILE"))
		return fail_with(
			error,
			"holds counts, and not a list of paths. Name it without the option.");
	if (g_str_has_prefix(list->str, "\xff\xfe") || g_str_has_prefix(list->str, "\xfe\xff"))
		return fail_with(error,
				 "is UTF-16 text. Convert it with iconv -f UTF-16 -t UTF-8.");
	if (list->len && !*list->str)
		return fail_with(error, "is not text. List one input on each line.");
	if (g_str_has_prefix(list->str, UTF8_MARK))
		g_string_erase(list, 0, strlen(UTF8_MARK));
	for (char *next = list->str; next < list->str + list->len;) {
		char *name = next;

		next += strcspn(name, has_lines ? "\r\n" : "");
		*next++ = '\0';
		/* Spaces around a name are a slip, unless there is such a file. */
		if (has_lines && *name && !g_file_test(name, G_FILE_TEST_EXISTS))
			g_strstrip(name);
		if (*name && !add_listed(name, names, error))
			return false;
	}
	return names->len > before || fail_with(error, "is empty. List one input on each line.");
}

static bool add_list(const char *option, const char *path, void *field, GError **error)
{
	struct input_options *options = field;
	g_autoptr(GString) list = g_string_new(NULL);
	auto_fd int fd = -1;

	g_ptr_array_add(options->lists, g_strdup(path));
	if (operand_open_fd(path, &fd, error) &&
	    read_to_end(fd, "a list; list directories in place of their files", list, error) &&
	    split_list(list, options->names, error))
		return true;
	error_prefix(error, "%s %s ", option, path);
	return false;
}

static bool set_threads(const char *option, const char *text, void *field, GError **error)
{
	uint64_t threads;

	if (!parse_whole_number(option, text, 1, MAX_THREADS, &threads, error))
		return false;
	*(unsigned int *)field = threads;
	return true;
}

/* In the form of catalog_label(). */
static bool read_label(const char *option, const char *text, char **label, GError **error)
{
	g_autoptr(GTree) labels = labels_create();

	if (!parse_label(option, text, &labels, error))
		return false;
	*label = catalog_label(g_tree_node_key(g_tree_node_first(labels)),
			       g_tree_node_value(g_tree_node_first(labels)));
	return true;
}

/* Splits "N,SUBJECT". */
static bool read_weight(const char *option, const char *example, const char *text, double *weight,
			const char **subject, GError **error)
{
	const char *comma = strchr(text, ',');
	g_autofree char *number = g_strndup(text, strcspn(text, ","));

	if (!comma || !comma[1])
		return fail_with(error,
				 "%s '%s' is not a number, a comma and what it applies to. Write "
				 "it like %s.",
				 option, text, example);
	*subject = comma + 1;
	return parse_number(option, number, "x", LEAST_WEIGHT, MOST_WEIGHT, weight, error);
}

static bool set_weight(GTree **weights, const char *key, double weight, const char *subject,
		       GError **error)
{
	const double *earlier = g_tree_lookup(*weights, key);

	if (earlier && *earlier != weight)
		return fail_with(error, "%s has two weights, %g and %g. Keep one.", subject,
				 *earlier, weight);
	g_tree_insert(*weights, g_strdup(key), g_memdup2(&weight, sizeof(weight)));
	return true;
}

static bool add_path_weight(const char *option, const char *text, void *weights, GError **error)
{
	const char *path;
	double weight;

	if (!read_weight(option, "2.5,host1", text, &weight, &path, error))
		return false;

	g_autofree char *real = realpath(path, NULL);

	if (!real)
		return fail_with(error,
				 "%s '%s' names %s: %m. Name an input, or a file or directory in "
				 "one, and use a dot for decimals.",
				 option, text, path);
	return set_weight(weights, real, weight, path, error);
}

static bool add_label_weight(const char *option, const char *text, void *weights, GError **error)
{
	g_autofree char *label = NULL;
	const char *subject;
	double weight;

	if (!read_weight(option, "2.5,service=api", text, &weight, &subject, error))
		return false;
	if (g_regex_match_simple("^[0-9]+,", subject, G_REGEX_RAW, 0))
		return fail_with(error, "%s '%s' has two commas. Use a dot for decimals.", option,
				 text);
	return read_label(option, subject, &label, error) &&
	       set_weight(weights, label, weight, subject, error);
}

static bool set_since(const char *option, const char *text, void *bound, GError **error)
{
	return parse_time_bound(option, text, false, bound, error);
}

static bool set_until(const char *option, const char *text, void *bound, GError **error)
{
	return parse_time_bound(option, text, true, bound, error);
}

static bool add_label(const char *option, const char *text, void *labels, GError **error)
{
	g_autofree char *label = NULL;

	return read_label(option, text, &label, error) && append_text(option, label, labels, error);
}

static bool add_cpu_model(const char *option, const char *text, void *models, GError **error)
{
	if (!text[strspn(text, " \t\r\n")])
		return fail_with(error, "%s is empty. Give part of a name, such as epyc.", option);
	return append_text(option, text, models, error);
}

const struct option_row input_list_options[] = {
	{ "inputs-from", "FILE", "more inputs, one on each line; - is standard input", add_list },
	{ 0 },
};

const struct option_row input_selection_options[] = {
	{ "since", "WHEN", "from a date or time (UTC), or such as 7d before the newest data",
	  set_since, FIELD(filter.since) },
	{ "until", "WHEN", "up to a time, or to the end of a date", set_until,
	  FIELD(filter.until) },
	{ "label", "K=V", "only counts with this label; may be repeated", add_label,
	  FIELD(filter.labels) },
	{ "cpu-model", "TEXT", "only from CPUs with this in their name; may be repeated",
	  add_cpu_model, FIELD(filter.cpu_models) },
	{ 0 },
};

const struct option_row input_weighing_options[] = {
	{ "half-life", "T", "halve the weight of counts for each T before the newest", parse_age_ns,
	  FIELD(filter.half_life_ns) },
	{ "weight", "N,PATH", "multiply the counts of an input by N; may be repeated",
	  add_path_weight, FIELD(filter.path_weights) },
	{ "label-weight", "N,K=V", "likewise, those with a label", add_label_weight,
	  FIELD(filter.label_weights) },
	{ 0 },
};

const struct option_row input_program_options[] = {
	{ "program", "NAME", "all builds of this program or library; may be repeated", append_text,
	  FIELD(filter.programs) },
	{ 0 },
};

const struct option_row input_correction_options[] = {
	{ "no-correction", NULL, "keep look-ahead's counts raw, even where they are biased",
	  set_flag, FIELD(keep_raw) },
	{ 0 },
};

const struct option_row input_binary_options[] = {
	{ "binary", "ELF", "a recorded program or library; may be repeated", append_text,
	  FIELD(binaries) },
	{ 0 },
};

const struct option_row input_thread_options[] = {
	{ "threads", "N", "how many threads to use (one per CPU)", set_threads, FIELD(threads) },
	{ 0 },
};
