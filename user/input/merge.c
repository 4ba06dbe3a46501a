#include "input/merge.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/text.h"
#include "binary/build_id.h"
#include "binary/debug_link.h"
#include "counts/ageing.h"
#include "input/search.h"
#include "store/copies.h"
#include "store/parts.h"
#include "store/summing.h"

/* What the store holds afterwards. */
struct merge_totals {
	size_t builds;
	size_t files;
	size_t parts;
};

struct merge {
	const struct store *store;
	struct summing summing;
	GHashTable *build_ids; /* of all that the store holds */
	struct merge_totals totals;
};

struct merged_build {
	struct merge *merge;
	GTree *residents; /* the entries that lie in its directory of the store, by their parts */
	GHashTable *resident_names; /* their names there, by entry */
	GHashTable *kept;	    /* the names that make up the result */
};

/* By the end, since a sum ends with its last part and so stays in the bucket. */
static uint64_t time_bucket(const struct catalog_entry *entry)
{
	return ageing_step_start(NS_PER_DAY, entry->end_unix_ns);
}

/* Entries that compare equal are summed, if they are sealed. */
static int compare_groups(const void *left, const void *right)
{
	const struct catalog_entry *a = *(void *const *)left, *b = *(void *const *)right;

	return COMPARE(catalog_entry_is_sealed(a), catalog_entry_is_sealed(b))
		       ?: COMPARE(time_bucket(a), time_bucket(b)) ?: strcmp(a->cpu_model, b->cpu_model) ?: strcmp(a->labels, b->labels);
}

static int compare_contents(const void *left, const void *right)
{
	const struct catalog_entry *a = left, *b = right;
	int order = COMPARE(a->part_count, b->part_count);

	for (unsigned int i = 0; !order && i < a->part_count; i++)
		order = part_compare(&a->parts[i], &b->parts[i])
				?: COMPARE(a->parts[i].generation, b->parts[i].generation)
				?: COMPARE(a->parts[i].sealed, b->parts[i].sealed);
	return order;
}

static void find_residents(struct merged_build *build, const GPtrArray *entries, const char *home)
{
	ptr_array_for_each(struct catalog_entry, entry, entries) {
		g_autofree char *parent = g_path_get_dirname(entry->name);
		g_autofree char *real_parent = entry->held ? NULL : realpath(parent, NULL);

		if (g_strcmp0(real_parent, home) != 0)
			continue;
		g_hash_table_insert(build->resident_names, entry, g_path_get_basename(entry->name));
		/* A link is copied, since what it leads to may be about to go. */
		if (!g_file_test(entry->name, G_FILE_TEST_IS_SYMLINK))
			g_tree_insert(build->residents, entry, entry);
	}
}

/* A file that is in place already is preferred to its copy: a recorder may be writing it. */
static GPtrArray *list_chosen(const struct merged_build *build, const GPtrArray *entries)
{
	GPtrArray *chosen = g_ptr_array_new();

	ptr_array_for_each(struct catalog_entry, entry, entries) {
		if (entry->chosen)
			g_ptr_array_add(chosen, g_tree_lookup(build->residents, entry) ?: entry);
	}
	g_ptr_array_sort(chosen, compare_groups);
	return chosen;
}

/* Of the files that the group's sum replaces, the one with the fewest permissions; or NULL. */
static const char *most_private_resident(const struct merged_build *build,
					 struct catalog_entry **group, size_t size)
{
	const char *path = NULL;
	int fewest = INT_MAX;

	for (size_t i = 0; i < size; i++) {
		struct stat status;

		if (!g_hash_table_contains(build->resident_names, group[i]) ||
		    stat(group[i]->name, &status) < 0)
			continue;

		int permissions = __builtin_popcount(status.st_mode & (S_IRWXG | S_IRWXO));

		if (permissions < fewest) {
			fewest = permissions;
			path = group[i]->name;
		}
	}
	return path;
}

static bool store_group(struct merged_build *build, struct catalog_entry **group, size_t size,
			GError **error)
{
	auto_ptr(counts) sum = counts_create(group[0]->build_id, "");
	bool stays = size == 1 && g_tree_lookup(build->residents, group[0]) == group[0];

	if (!summing_add_exactly(&build->merge->summing, group, size, sum, error))
		return false;
	build->merge->totals.files++;
	build->merge->totals.parts += sum->parts->len;
	g_hash_table_add(build->kept,
			 stays ? g_path_get_basename(group[0]->name) : store_file_name(sum));
	return stays || store_save(build->merge->store, sum,
				   most_private_resident(build, group, size), error);
}

static bool store_groups(struct merged_build *build, const GPtrArray *entries, GError **error)
{
	g_autoptr(GPtrArray) chosen = list_chosen(build, entries);
	struct catalog_entry **all = (struct catalog_entry **)chosen->pdata;

	for (size_t first = 0, end; first < chosen->len; first = end) {
		for (end = first + 1; end < chosen->len && catalog_entry_is_sealed(all[first]);
		     end++) {
			if (compare_groups(&all[first], &all[end]))
				break;
		}
		if (!store_group(build, &all[first], end - first, error))
			return false;
	}
	return true;
}

/* Until these are gone, readers count each part once all the same. */
static bool remove_superseded(const struct merged_build *build, const char *home, GError **error)
{
	GHashTableIter each;
	const char *name;

	g_hash_table_iter_init(&each, build->resident_names);
	while (g_hash_table_iter_next(&each, NULL, (void **)&name)) {
		g_autofree char *path = g_build_filename(home, name, NULL);

		if (!g_hash_table_contains(build->kept, name) && unlink(path) < 0 &&
		    errno != ENOENT)
			return fail_with(error,
					 "%s has been merged, but cannot be removed: %m; remove it "
					 "as its owner",
					 path);
	}
	return true;
}

/* perf keeps no copy beside its recording. Binaries without debug info are mostly the system's. */
static void keep_imported_binary(const struct store *store, const GPtrArray *entries)
{
	auto_ptr(binary) binary = NULL;

	ptr_array_for_each(const struct catalog_entry, entry, entries) {
		if (entry->is_imported)
			binary_consider(entry->path, entry->build_id, &binary);
	}

	auto_ptr(debug_links) links = binary ? debug_links_read(binary->fd) : NULL;

	if (links && links->has_dwarf)
		binary_copy_keep(store, binary, COPY_ANY, NULL);
}

static bool merge_build(void *context, GPtrArray *entries, GError **error)
{
	struct merge *merge = context;
	const struct catalog_entry *first = entries->pdata[0];
	g_autofree char *path = store_path(merge->store, STORE_COUNTS, first->build_id, NULL);
	g_autofree char *home = realpath(path, NULL);
	g_autoptr(GTree) residents = g_tree_new(compare_contents);
	g_autoptr(GHashTable) resident_names = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	g_autoptr(GHashTable) kept = string_set_create();
	struct merged_build build = { merge, residents, resident_names, kept };

	merge->totals.builds++;
	if (home)
		find_residents(&build, entries, home);
	if (!store_groups(&build, entries, error) || !remove_superseded(&build, home, error))
		return false;
	g_hash_table_add(merge->build_ids, g_strdup(first->build_id));
	keep_imported_binary(merge->store, entries);
	return true;
}

static void start_merge(void *context)
{
	((struct merge *)context)->totals = (struct merge_totals){ 0 };
}

static bool check_request(const struct input_options *options, const char *directory,
			  GError **error)
{
	if (!options->names->len)
		return fail_as(error, FAILURE_USAGE,
			       "merge needs an INPUT, as in spgo-bpf merge perf.data -o spgo-out");
	if (!directory || !*directory || !strcmp(directory, "-"))
		return fail_as(error, FAILURE_USAGE,
			       "merge writes a directory. Name it with -o DIR.");
	if (options->filter.half_life_ns || filter_has_weights(&options->filter))
		return fail_as(error, FAILURE_USAGE,
			       "merge keeps counts exact, and so neither ages nor weighs them. "
			       "Give --half-life and weights to export, report or diff: merged "
			       "files keep their days and labels.");
	return true;
}

bool merge_run(const struct input_options *options, const char *directory,
	       const struct listener *listener, GError **error)
{
	if (!check_request(options, directory, error))
		return false;

	auto_ptr(store) store = store_create(directory, listener);
	g_autofree char *counts = store_path(store, STORE_COUNTS, NULL, NULL);
	g_autoptr(GHashTable) build_ids = string_set_create();
	g_autoptr(GPtrArray) sources = g_ptr_array_new_with_free_func(store_free);
	struct merge merge = { store, { options->threads }, build_ids };
	const struct merge_totals *totals = &merge.totals;
	const struct search search = { options->names,
				       &options->filter,
				       listener,
				       .binaries = options->binaries,
				       .extra_tree = counts,
				       .stores = sources,
				       .start = start_merge,
				       .visit = merge_build,
				       .context = &merge };
	auto_fd int lock = -1;

	if (!store_lock_counts(store, &lock, error) || !search_run(&search, error))
		return false;
	g_ptr_array_extend_and_steal(
		sources,
		store_find_around((const char *const *)options->names->pdata, options->names->len));
	ptr_array_for_each(const struct store, source, sources)
		binary_copies_carry(source, build_ids, store);
	tell_info(listener, "%s holds %zu part%s of %zu build%s in %zu file%s", directory,
		  totals->parts, plural(totals->parts), totals->builds, plural(totals->builds),
		  totals->files, plural(totals->files));
	return true;
}
