#include "input/merge.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "base/log.h"
#include "base/text.h"
#include "counts/ageing.h"
#include "store/store.h"
#include "store/summing.h"

struct merge {
	const char *directory;
	const char *counts; /* DIRECTORY/counts */
	unsigned int threads;
	struct merge_totals totals;
};

/* The merging of one build. */
struct build {
	struct merge *merge;
	GTree *residents; /* the entries that lie in its directory of the store, by their parts */
	GHashTable *resident_names; /* their names there, by entry */
	GHashTable *kept;	    /* the names that make up the result */
	struct summing summing;
};

static bool is_sealed(const struct catalog_entry *entry)
{
	for (unsigned int i = 0; i < entry->part_count; i++) {
		if (!entry->parts[i].sealed)
			return false;
	}
	return true;
}

/* By the end, since a sum ends with its last part and so stays in the bucket. */
static uint64_t time_bucket(const struct catalog_entry *entry)
{
	return ageing_step_start(NS_PER_DAY, entry->end_unix_ns);
}

/* Entries that compare equal are summed, if they are sealed. */
static int compare_groups(const void *left, const void *right)
{
	const struct catalog_entry *a = *(void *const *)left, *b = *(void *const *)right;

	return COMPARE(is_sealed(a), is_sealed(b))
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

static void find_residents(struct build *build, const GPtrArray *entries, const char *home)
{
	for (unsigned int i = 0; i < entries->len; i++) {
		struct catalog_entry *entry = entries->pdata[i];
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
static GPtrArray *list_chosen(const struct build *build, const GPtrArray *entries)
{
	GPtrArray *chosen = g_ptr_array_new();

	for (unsigned int i = 0; i < entries->len; i++) {
		struct catalog_entry *entry = entries->pdata[i];

		if (entry->chosen)
			g_ptr_array_add(chosen, g_tree_lookup(build->residents, entry) ?: entry);
	}
	g_ptr_array_sort(chosen, compare_groups);
	return chosen;
}

/* Of the files that the group's sum replaces, the one with the fewest permissions; or NULL. */
static const char *most_private_resident(const struct build *build, struct catalog_entry **group,
					 size_t size)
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

static int store_group(struct build *build, struct catalog_entry **group, size_t size)
{
	auto_destroy(counts) struct counts *sum = counts_create(group[0]->build_id, "");
	bool stays = size == 1 && g_tree_lookup(build->residents, group[0]) == group[0];
	int result = summing_add_exactly(&build->summing, group, size, sum);

	if (result < 0)
		return result;
	build->merge->totals.files++;
	build->merge->totals.parts += sum->parts->len;
	g_hash_table_add(build->kept,
			 stays ? g_path_get_basename(group[0]->name) : store_file_name(sum));
	if (stays)
		return 0;
	return store_save_like(build->merge->directory, sum,
			       most_private_resident(build, group, size));
}

static int store_groups(struct build *build, const GPtrArray *entries)
{
	g_autoptr(GPtrArray) chosen = list_chosen(build, entries);
	struct catalog_entry **all = (struct catalog_entry **)chosen->pdata;
	int result = 0;

	for (size_t first = 0, end; !result && first < chosen->len; first = end) {
		for (end = first + 1; end < chosen->len && is_sealed(all[first]); end++) {
			if (compare_groups(&all[first], &all[end]))
				break;
		}
		result = store_group(build, &all[first], end - first);
	}
	return result;
}

/* Until these are gone, readers count each part once all the same. */
static int remove_superseded(const struct build *build, const char *home)
{
	GHashTableIter each;
	const char *name;

	g_hash_table_iter_init(&each, build->resident_names);
	while (g_hash_table_iter_next(&each, NULL, (void **)&name)) {
		g_autofree char *path = g_build_filename(home, name, NULL);
		int error_number =
			!g_hash_table_contains(build->kept, name) && unlink(path) < 0 ? errno : 0;

		if (error_number && error_number != ENOENT)
			return log_error(-error_number,
					 "%s has been merged, but cannot be removed: %s; remove it "
					 "as its owner",
					 path, g_strerror(error_number));
	}
	return 0;
}

static int merge_build(GPtrArray *entries, void *context, const char **culprit, char **problem)
{
	struct merge *merge = context;
	const struct catalog_entry *first = entries->pdata[0];
	g_autofree char *path = g_build_filename(merge->counts, first->build_id, NULL);
	g_autofree char *home = realpath(path, NULL);
	g_autoptr(GTree) residents = g_tree_new(compare_contents);
	g_autoptr(GHashTable) resident_names = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	g_autoptr(GHashTable) kept = string_set_create();
	struct build build = {
		merge, residents, resident_names, kept, { merge->threads, 0, culprit, problem }
	};

	merge->totals.builds++;
	if (home)
		find_residents(&build, entries, home);
	return store_groups(&build, entries) ?: remove_superseded(&build, home);
}

static void start_merge(void *context)
{
	((struct merge *)context)->totals = (struct merge_totals){ 0 };
}

/* Two merges at once would each sum the same parts with others, which cannot be undone. */
static int lock_store(const char *counts)
{
	auto_fd int fd = g_mkdir_with_parents(counts, 0777) < 0
				 ? -1
				 : open(counts, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (fd < 0)
		return -errno;
	if (flock(fd, LOCK_EX | LOCK_NB) < 0 && errno == EWOULDBLOCK) {
		log_info("waiting for another merge, or a recorder, in %s", counts);
		flock(fd, LOCK_EX);
	}
	return g_steal_fd(&fd);
}

int counts_merge(const struct inputs *inputs, const char *directory, struct merge_totals *totals)
{
	g_autofree char *counts = g_build_filename(directory, "counts", NULL);
	g_autofree char *problem = NULL;
	auto_fd int lock = lock_store(counts);

	if (lock < 0) {
		int result = counts_unwritable(-lock, &problem);

		return log_error(result, "%s %s", directory, problem);
	}

	struct merge merge = { directory, counts, inputs->threads };
	const struct inputs_visitor visitor = { counts, start_merge, merge_build, &merge };
	int result = inputs_visit(inputs, &visitor);

	if (!result)
		*totals = merge.totals;
	return result;
}
