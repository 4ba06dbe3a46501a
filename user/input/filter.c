#include "input/filter.h"

#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/text.h"
#include "input/choices.h"

/* Counts may lie ahead of our clock by this part of the span that is selected, or by this long. */
#define HARMLESS_SKEW_ONE_IN 10
#define HARMLESS_SKEW_NS (600 * (int64_t)NS_PER_SECOND)

/* One filter_apply(). */
struct sieve {
	const struct filter *filter;
	const struct listener *listener;
	GHashTable *latest; /* by interned build id, the entry that gives a sum its path */
	int64_t since_unix_ns;
	int64_t until_unix_ns;
};

typedef bool entry_test(const struct sieve *sieve, const struct catalog_entry *entry);

void filter_init(struct filter *filter)
{
	*filter = (struct filter){
		.labels = owning_list_create(),
		.cpu_models = owning_list_create(),
		.programs = owning_list_create(),
		.path_weights = labels_create(),
		.label_weights = labels_create(),
	};
}

bool filter_is_set(const struct filter *filter)
{
	return filter->since.text || filter->until.text || filter->labels->len ||
	       filter->cpu_models->len || filter->programs->len || filter->half_life_ns ||
	       filter_has_weights(filter);
}

void filter_deinit(struct filter *filter)
{
	g_free(filter->since.text);
	g_free(filter->until.text);
	g_ptr_array_unref(filter->labels);
	g_ptr_array_unref(filter->cpu_models);
	g_ptr_array_unref(filter->programs);
	g_tree_unref(filter->path_weights);
	g_tree_unref(filter->label_weights);
}

bool filter_has_weights(const struct filter *filter)
{
	return g_tree_nnodes(filter->path_weights) || g_tree_nnodes(filter->label_weights);
}

bool filter_names_program(const char *typed, const char *recorded_path)
{
	if (!strchr(typed, '/'))
		return !strcmp(typed, basename(recorded_path));

	g_autofree char *absolute = g_canonicalize_filename(typed, NULL);
	g_autofree char *real = realpath(typed, NULL);

	return !strcmp(typed, recorded_path) || !strcmp(absolute, recorded_path) ||
	       !g_strcmp0(real, recorded_path);
}

static bool is_of_program(const struct sieve *sieve, const struct catalog_entry *entry)
{
	const struct catalog_entry *latest = g_hash_table_lookup(sieve->latest, entry->build_id);

	ptr_array_for_each(const char, program, sieve->filter->programs) {
		if (filter_names_program(program, latest->path))
			return true;
	}
	return !sieve->filter->programs->len;
}

static bool is_of_runs(const struct catalog_entry *entry, GHashTable *runs)
{
	for (unsigned int i = 0; i < entry->part_count; i++) {
		if (g_hash_table_contains(runs, entry->parts[i].run_id))
			return true;
	}
	return false;
}

/* Those that --program does not name, but that have been recorded beside what it names. */
static GPtrArray *list_other_libraries(const struct sieve *sieve, const GPtrArray *entries)
{
	g_autoptr(GHashTable) runs = run_set_create();
	g_autoptr(GHashTable) paths = g_hash_table_new(NULL, NULL); /* interned */
	GPtrArray *libraries = g_ptr_array_new();

	if (!sieve->filter->programs->len)
		return libraries;
	ptr_array_for_each(const struct catalog_entry, entry, entries) {
		for (unsigned int i = is_of_program(sieve, entry) ? entry->part_count : 0; i--;)
			g_hash_table_add(runs, entry->parts[i].run_id);
	}
	ptr_array_for_each(const struct catalog_entry, entry, entries) {
		if (is_of_runs(entry, runs))
			g_hash_table_add(paths, entry->path);
	}
	ptr_array_for_each(struct catalog_entry, entry, entries) {
		if (!entry->is_program && g_hash_table_contains(paths, entry->path) &&
		    !is_of_program(sieve, entry))
			g_ptr_array_add(libraries, entry);
	}
	return libraries;
}

static void warn_of_idle_programs(const struct sieve *sieve, const GPtrArray *entries)
{
	ptr_array_for_each(const char, program, sieve->filter->programs) {
		bool found = false;

		for (unsigned int i = 0; !found && i < entries->len; i++)
			found = filter_names_program(
				program, ((const struct catalog_entry *)entries->pdata[i])->path);
		if (!found)
			tell_warning(sieve->listener,
				     "none of the selected counts is of %s. Check its spelling.",
				     program);
	}
}

/* Each key must have one of the values that were given for it. */
static bool has_labels(const struct sieve *sieve, const struct catalog_entry *entry)
{
	ptr_array_for_each(const char, label, sieve->filter->labels) {
		size_t key_length = strcspn(label, "=") + 1;
		bool found = false;

		ptr_array_for_each(const char, other, sieve->filter->labels)
			found |= !strncmp(label, other, key_length) && strstr(entry->labels, other);
		if (!found)
			return false;
	}
	return true;
}

/* So that "intel xeon" finds "Intel(R) Xeon(R)". */
static char *plain_cpu_model(const char *model)
{
	GString *plain = g_string_ascii_down(g_string_new(model));

	g_string_replace(plain, "(r)", "", 0);
	g_string_replace(plain, "(tm)", "", 0);
	while (g_string_replace(plain, "  ", " ", 0))
		continue;
	return g_strstrip(g_string_free(plain, false));
}

static bool has_cpu_model(const struct sieve *sieve, const struct catalog_entry *entry)
{
	ptr_array_for_each(const char, model, sieve->filter->cpu_models) {
		g_autofree char *recorded = plain_cpu_model(entry->cpu_model);
		g_autofree char *wanted = plain_cpu_model(model);

		if (strstr(recorded, wanted))
			return true;
	}
	return !sieve->filter->cpu_models->len;
}

static bool is_in_time(const struct sieve *sieve, const struct catalog_entry *entry)
{
	return entry->end_unix_ns >= sieve->since_unix_ns &&
	       (!sieve->filter->until.text || entry->end_unix_ns < sieve->until_unix_ns);
}

/* A relative end is not known until the programs are chosen. */
static bool is_before_fixed_end(const struct filter *filter, const struct catalog_entry *entry)
{
	return !filter->until.text || filter->until.is_relative ||
	       entry->end_unix_ns < filter->until.ns;
}

static const struct catalog_entry *find_newest(const struct filter *filter,
					       const GPtrArray *entries)
{
	const struct catalog_entry *newest = NULL;

	ptr_array_for_each(const struct catalog_entry, entry, entries) {
		if (is_before_fixed_end(filter, entry) &&
		    (!newest || entry->end_unix_ns > newest->end_unix_ns))
			newest = entry;
	}
	return newest;
}

static int64_t resolve(const struct filter *filter, const struct time_bound *moment,
		       const GPtrArray *entries)
{
	if (!moment->text)
		return INT64_MIN;

	const struct catalog_entry *newest = find_newest(filter, entries);

	return moment->is_relative ? MAX(newest ? newest->end_unix_ns : 0, 0) - moment->ns
				   : moment->ns;
}

/* Our own clock can only refuse an export, so those that succeed can still be repeated. */
static bool check_clocks(const struct filter *filter, const GPtrArray *entries, GError **error)
{
	const struct catalog_entry *newest = find_newest(filter, entries);
	int64_t span_ns = filter->half_life_ns ? (int64_t)filter->half_life_ns : INT64_MAX;

	span_ns = filter->since.is_relative ? MIN(span_ns, filter->since.ns) : span_ns;
	span_ns = filter->until.is_relative ? MIN(span_ns, filter->until.ns) : span_ns;

	int64_t now_unix_ns = unix_now_ns();

	if (!newest || span_ns == INT64_MAX ||
	    newest->end_unix_ns <=
		    now_unix_ns + MAX(span_ns / HARMLESS_SKEW_ONE_IN, HARMLESS_SKEW_NS))
		return true;

	g_autofree char *end = unix_ns_text(newest->end_unix_ns), *now = unix_ns_text(now_unix_ns);

	return fail_with(error,
			 "%s is dated %s, which lies in the future and would make all other counts "
			 "look old. Mend the clock of its machine or of this one, or leave it out "
			 "with --until %.10s.",
			 newest->name, end, now);
}

static int compare_namers(const struct filter *filter, const struct catalog_entry *a,
			  const struct catalog_entry *b)
{
	return COMPARE(is_before_fixed_end(filter, a), is_before_fixed_end(filter, b))
		       ?: COMPARE(a->end_unix_ns, b->end_unix_ns) ?: strcmp(a->path, b->path);
}

static void find_latest(const struct sieve *sieve, const GPtrArray *entries)
{
	ptr_array_for_each(struct catalog_entry, entry, entries) {
		const struct catalog_entry *other =
			g_hash_table_lookup(sieve->latest, entry->build_id);

		if (!other || compare_namers(sieve->filter, entry, other) > 0)
			g_hash_table_insert(sieve->latest, entry->build_id, entry);
	}
}

static void warn_of_straddling(const struct sieve *sieve, const GPtrArray *entries,
			       const char *option, int64_t bound_unix_ns, const char *outcome)
{
	const struct catalog_entry *first = NULL;
	unsigned int count = 0;

	ptr_array_for_each(const struct catalog_entry, entry, entries) {
		if (catalog_entry_earliest_end(entry) < bound_unix_ns &&
		    bound_unix_ns <= entry->end_unix_ns && !count++)
			first = entry;
	}
	if (count)
		tell_warning(sieve->listener,
			     "%s falls within %u merged file%s, such as %s, which cannot be split "
			     "and %s. For an exact bound, give a date, which means midnight UTC.",
			     option, count, plural(count), first->name, outcome);
}

/* The node of the innermost of `path` and its directories that has one; NULL if none has. */
static GTreeNode *find_real_path(GTree *weights, const char *path)
{
	g_autofree char *real = realpath(path, NULL);

	for (char *slash; real; *slash = '\0') {
		GTreeNode *node = g_tree_lookup_node(weights, *real ? real : "/");

		slash = strrchr(real, '/');
		if (node || !slash)
			return node;
	}
	return NULL;
}

/* Likewise, but a link also lies in the directories that it was found through. */
static GTreeNode *find_path(GTree *weights, const char *name)
{
	g_autofree char *path = g_strdup(name);

	while (*path) {
		g_autofree char *real = realpath(path, NULL);
		GTreeNode *node = real ? g_tree_lookup_node(weights, real) : NULL;
		char *slash = strrchr(path, '/');

		if (node)
			return node;
		/* What comes before ".." does not hold what comes after it. */
		if (!slash || g_str_has_suffix(path, ".."))
			break;
		*slash = '\0';
	}

	const char *start = !*path ? "/" : g_str_has_suffix(path, "..") ? path : ".";

	return find_real_path(weights, name) ?: find_real_path(weights, start);
}

static void apply_weight(GTreeNode *weight, struct catalog_entry *entry, GHashTable *applied)
{
	entry->weight *= *(const double *)g_tree_node_value(weight);
	g_hash_table_add(applied, weight);
}

/* Adds to `applied` the nodes of the weights that match. */
static void set_weight(const struct filter *filter, struct catalog_entry *entry,
		       GHashTable *applied)
{
	entry->weight = 1;
	if (g_tree_nnodes(filter->path_weights)) {
		GTreeNode *path = find_path(filter->path_weights, entry->name);

		if (path)
			apply_weight(path, entry, applied);
	}
	for (GTreeNode *label = g_tree_node_first(filter->label_weights); label;
	     label = g_tree_node_next(label)) {
		if (strstr(entry->labels, g_tree_node_key(label)))
			apply_weight(label, entry, applied);
	}
}

static void warn_of_idle_weights(GTree *weights, GHashTable *applied, char *(*show)(const char *),
				 const struct listener *listener)
{
	for (GTreeNode *node = g_tree_node_first(weights); node; node = g_tree_node_next(node)) {
		g_autofree char *subject = show(g_tree_node_key(node));

		if (!g_hash_table_contains(applied, node))
			tell_warning(listener,
				     "the weight of %s applies to none of the selected counts. "
				     "Check that they are among the inputs.",
				     subject);
	}
}

void filter_warn_of_idle_weights(const struct filter *filter, GHashTable *applied,
				 const struct listener *listener)
{
	warn_of_idle_weights(filter->path_weights, applied, g_strdup, listener);
	warn_of_idle_weights(filter->label_weights, applied, catalog_label_text, listener);
}

static void set_weights(const struct filter *filter, const GPtrArray *entries,
			const struct listener *listener)
{
	g_autoptr(GHashTable) applied = g_hash_table_new(NULL, NULL);

	for (unsigned int i = 0; i < entries->len; i++)
		set_weight(filter, entries->pdata[i], filter->applied_weights ?: applied);
	if (!filter->applied_weights)
		filter_warn_of_idle_weights(filter, applied, listener);
}

/* Fails if nothing passes, with an inventory of what had come this far. */
static bool sift(const struct sieve *sieve, entry_test *test, const char *options,
		 GPtrArray *entries, GError **error)
{
	int kept = 0;

	ptr_array_for_each(struct catalog_entry, entry, entries) {
		if (test(sieve, entry))
			entries->pdata[kept++] = entry;
	}
	if (kept) {
		g_ptr_array_set_size(entries, kept);
		return true;
	}
	fail_with(error, "no counts match %s. Choose among what there is:", options);
	choices_add_to_error(entries, error);
	return false;
}

bool filter_apply(const struct filter *filter, GPtrArray *entries, const struct listener *listener,
		  GError **error)
{
	g_autoptr(GHashTable) latest = g_hash_table_new(NULL, NULL);
	struct sieve sieve = { filter, listener, latest };
	const char *bounds = !filter->until.text  ? "--since"
			     : filter->since.text ? "--since and --until"
						  : "--until";

	if (!sift(&sieve, has_labels, "--label", entries, error) ||
	    !sift(&sieve, has_cpu_model, "--cpu-model", entries, error))
		return false;
	/* An outdated copy ends earlier, and would stand in for a part that is left out. */
	if (filter->until.text)
		catalog_drop_outdated(entries);
	find_latest(&sieve, entries);

	g_autoptr(GPtrArray) libraries = list_other_libraries(&sieve, entries);

	if (!sift(&sieve, is_of_program, "--program", entries, error))
		return false;
	if (!check_clocks(filter, entries, error))
		return false;
	sieve.since_unix_ns = resolve(filter, &filter->since, entries);
	sieve.until_unix_ns = resolve(filter, &filter->until, entries);
	warn_of_straddling(&sieve, entries, "--since", sieve.since_unix_ns, "is used whole");
	warn_of_straddling(&sieve, entries, "--until", sieve.until_unix_ns, "is left out");
	if (!sift(&sieve, is_in_time, bounds, entries, error))
		return false;
	warn_of_idle_programs(&sieve, entries);
	ptr_array_for_each(struct catalog_entry, library, libraries) {
		library->is_companion = true;
		if (is_in_time(&sieve, library))
			g_ptr_array_add(entries, library);
	}
	set_weights(filter, entries, listener);
	return true;
}
