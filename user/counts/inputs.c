#include "counts/inputs.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

#include "base/log.h"
#include "counts/catalog.h"

#define STANDARD_INPUT "standard input"

/* How often to start again when files are removed or rewritten under us. */
#define MAX_ATTEMPTS 4

struct scan {
	GPtrArray *streams; /* catalog entries that outlive an attempt, since pipes are read once */
	GPtrArray *files;   /* catalog entries */
};

/* The search of one directory argument. */
struct walk {
	GPtrArray *files;
	GQueue pending;	     /* paths of directories */
	GHashTable *visited; /* "device:inode", since links can lead in circles */
};

static bool holds(const char *directory, const char *name, GFileTest test)
{
	g_autofree char *path = g_build_filename(directory, name, NULL);

	return g_file_test(path, test);
}

static bool is_output_directory(const char *path)
{
	return holds(path, "counts", G_FILE_TEST_IS_DIR) &&
	       (holds(path, "status.json", G_FILE_TEST_EXISTS) ||
		holds(path, "cache", G_FILE_TEST_IS_DIR) ||
		holds(path, "profiles", G_FILE_TEST_IS_DIR));
}

static void walk_enqueue(struct walk *walk, const char *path, const struct stat *status)
{
	char *identity =
		g_strdup_printf("%ju:%ju", (uintmax_t)status->st_dev, (uintmax_t)status->st_ino);

	if (g_hash_table_add(walk->visited, identity))
		g_queue_push_tail(&walk->pending, g_strdup(path));
}

static int walk_item(struct walk *walk, const char *path)
{
	g_autofree char *problem = NULL;
	struct catalog_entry *entry;
	struct stat status;
	int error_number = stat(path, &status) < 0 ? errno : 0;

	if (!error_number && S_ISDIR(status.st_mode)) {
		walk_enqueue(walk, path, &status);
		return 0;
	}
	if (!g_str_has_suffix(path, COUNTS_SUFFIX)) {
		/* A broken link holds nothing, but what cannot be examined might. */
		if (!error_number || error_number == ENOENT || error_number == ELOOP ||
		    error_number == ENOTDIR)
			return 0;
	} else if (!error_number && !S_ISREG(status.st_mode)) {
		log_warning("%s is not a regular file, and is skipped", path);
		return 0;
	}

	int result = catalog_entry_from_file(path, &entry, &problem);

	if (result == -ENOENT && !g_file_test(path, G_FILE_TEST_IS_SYMLINK))
		return 0; /* removed since it was listed */
	if (result < 0)
		return log_error(result, "%s %s", path, problem);
	g_ptr_array_add(walk->files, entry);
	return 0;
}

static int walk_directory(struct walk *walk, const char *directory)
{
	g_autoptr(GPtrArray) names = NULL;
	g_autofree char *problem = NULL;

	if (is_output_directory(directory)) {
		g_autofree char *counts = g_build_filename(directory, "counts", NULL);

		return walk_item(walk, counts);
	}

	int result = catalog_list_directory(directory, &names, &problem);

	if (result < 0)
		return result == -ENOENT ? 0 : log_error(result, "%s %s", directory, problem);
	for (unsigned int i = 0; !result && i < names->len; i++) {
		g_autofree char *path = g_build_filename(directory, names->pdata[i], NULL);

		result = walk_item(walk, path);
	}
	return result;
}

static int scan_tree(GPtrArray *files, const char *root, const struct stat *status)
{
	g_autoptr(GHashTable) visited =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	struct walk walk = { files, G_QUEUE_INIT, visited };
	unsigned int before = files->len;
	int result = 0;

	walk_enqueue(&walk, root, status);
	while (!result && !g_queue_is_empty(&walk.pending)) {
		g_autofree char *directory = g_queue_pop_head(&walk.pending);

		result = walk_directory(&walk, directory);
	}
	g_queue_clear_full(&walk.pending, g_free);
	if (!result && files->len == before)
		return log_error(-ENOENT,
				 "%s holds no counts (*" COUNTS_SUFFIX " files); name the output "
				 "directory of a recording that took samples",
				 root);
	return result;
}

static int scan_stream(GPtrArray *streams, const char *input)
{
	bool is_standard = !strcmp(input, "-");
	const char *name = is_standard ? STANDARD_INPUT : input;

	for (unsigned int i = 0; i < streams->len; i++) {
		if (!strcmp(((struct catalog_entry *)streams->pdata[i])->name, name))
			return 0;
	}

	g_autofree char *problem = NULL;
	struct catalog_entry *entry = NULL;
	auto_fd int fd = is_standard ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
				     : open(input, O_RDONLY | O_CLOEXEC | O_NOCTTY);

	if (fd >= 0 && isatty(fd))
		return log_error(-EINVAL, "%s is a terminal; pipe a .spgo file in, or name one",
				 name);

	int result = fd < 0 ? counts_unreadable(errno, &problem)
			    : catalog_entry_from_stream(fd, name, &entry, &problem);

	if (result < 0)
		return log_error(result, "%s %s", name, problem);
	g_ptr_array_add(streams, entry);
	return 0;
}

static int scan_input(struct scan *scan, const char *input)
{
	g_autofree char *problem = NULL;
	struct catalog_entry *entry;
	struct stat status;

	/* If stat() fails, opening fails too, and says why. */
	if (!strcmp(input, "-") || stat(input, &status) < 0)
		return scan_stream(scan->streams, input);
	if (S_ISDIR(status.st_mode))
		return scan_tree(scan->files, input, &status);
	if (!S_ISREG(status.st_mode))
		return scan_stream(scan->streams, input);

	int result = catalog_entry_from_file(input, &entry, &problem);

	if (result < 0)
		return log_error(result, "%s %s", input, problem);
	g_ptr_array_add(scan->files, entry);
	return 0;
}

/* Logs every failure but -ESTALE, unless this is the last attempt. */
static int sum_build(GPtrArray *entries, struct counts *sum, bool last_attempt)
{
	struct overlap overlap;

	if (!catalog_choose(entries, &overlap))
		return log_error(-EINVAL,
				 "%s and %s overlap: some of their counts are the same, and cannot "
				 "be taken out of a merged file; leave one out, or add the files "
				 "that they were merged from",
				 overlap.left_out->name, overlap.other->name);
	for (unsigned int i = 0; i < entries->len; i++) {
		const struct catalog_entry *entry = entries->pdata[i];
		g_autofree char *problem = NULL;
		int result = catalog_add(entry, entry->chosen ? sum : NULL, &problem);

		if (!result || (result == -ESTALE && !entry->chosen))
			continue;
		if (result == -ESTALE && !last_attempt)
			return result;
		return log_error(result, "%s %s", entry->name, problem);
	}
	return 0;
}

static int compare_builds(const void *a, const void *b)
{
	return strcmp((*(struct catalog_entry *const *)a)->build_id,
		      (*(struct catalog_entry *const *)b)->build_id);
}

static int sum_builds(const struct scan *scan, bool last_attempt, GPtrArray *sums)
{
	g_autoptr(GPtrArray) all = g_ptr_array_new();
	int result = 0;

	g_ptr_array_extend(all, scan->streams, NULL, NULL);
	g_ptr_array_extend(all, scan->files, NULL, NULL);
	g_ptr_array_sort(all, compare_builds);
	for (unsigned int i = 0; !result && i < all->len;) {
		struct catalog_entry *first = all->pdata[i];
		g_autoptr(GPtrArray) entries = g_ptr_array_new();
		struct counts *sum = counts_create(first->build_id, "");

		for (; i < all->len && !compare_builds(&first, &all->pdata[i]); i++)
			g_ptr_array_add(entries, all->pdata[i]);
		g_ptr_array_add(sums, sum);
		result = sum_build(entries, sum, last_attempt);
	}
	return result;
}

static void destroy_sum(void *sum)
{
	counts_destroy(sum);
}

int inputs_read(const char *const *inputs, GPtrArray **sums)
{
	g_autoptr(GPtrArray) streams = catalog_create();

	if (!inputs || !inputs[0])
		return log_error(-EINVAL,
				 "there is no input; name an output directory or a .spgo file");
	for (int attempt = 1;; attempt++) {
		g_autoptr(GPtrArray) files = catalog_create();
		g_autoptr(GPtrArray) summed = g_ptr_array_new_with_free_func(destroy_sum);
		struct scan scan = { streams, files };
		int result = 0;

		for (size_t i = 0; !result && inputs[i]; i++)
			result = scan_input(&scan, inputs[i]);
		if (result < 0)
			return result;
		result = sum_builds(&scan, attempt == MAX_ATTEMPTS, summed);
		if (!result)
			*sums = g_steal_pointer(&summed);
		if (result != -ESTALE || attempt == MAX_ATTEMPTS)
			return result;
	}
}
