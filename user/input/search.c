#include "input/search.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

#include "base/log.h"
#include "base/text.h"
#include "store/summing.h"

#define STANDARD_INPUT "standard input"

/* How often to start again when files are removed or rewritten under us. */
#define MAX_ATTEMPTS 4

struct scan {
	const struct importer *importer;
	GPtrArray *streams; /* catalog entries that outlive an attempt, since pipes are read once */
	GHashTable *streamed; /* the inputs that they came from */
	const struct filter *filter;
	GPtrArray *files;	  /* catalog entries */
	unsigned int input_files; /* how many of those come before the extra tree's */
	bool file_vanished;	  /* as when a merge replaces it with one that was not listed */
};

/* The search of one directory argument. */
struct walk {
	struct scan *scan;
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
		if (strstr(strrchr(path, '/') ?: path, "perf.data") && walk->scan->importer)
			log_warning("%s is skipped: a directory is searched only for stored "
				    "counts. Name the file itself to use it.",
				    path);
		/* A broken link holds nothing, but what cannot be examined might. */
		if (!error_number || error_number == ENOENT || error_number == ELOOP ||
		    error_number == ENOTDIR)
			return 0;
	} else if (!error_number && !S_ISREG(status.st_mode)) {
		log_warning("%s is not a regular file, and is skipped", path);
		return 0;
	}

	int result = catalog_entry_from_file(path, &entry, &problem);

	if (result == -ENOENT && !g_file_test(path, G_FILE_TEST_IS_SYMLINK)) {
		walk->scan->file_vanished = true;
		return 0;
	}
	if (result < 0)
		return log_error(result, "%s %s", path, problem);
	g_ptr_array_add(walk->scan->files, entry);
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

static int walk_tree(struct scan *scan, const char *root, const struct stat *status)
{
	g_autoptr(GHashTable) visited = string_set_create();
	struct walk walk = { scan, G_QUEUE_INIT, visited };
	int result = 0;

	walk_enqueue(&walk, root, status);
	while (!result && !g_queue_is_empty(&walk.pending)) {
		g_autofree char *directory = g_queue_pop_head(&walk.pending);

		result = walk_directory(&walk, directory);
	}
	g_queue_clear_full(&walk.pending, g_free);
	return result;
}

static int scan_tree(struct scan *scan, const char *root, const struct stat *status)
{
	unsigned int before = scan->files->len;
	int result = walk_tree(scan, root, status);

	if (!result && scan->files->len == before)
		return log_error(-ENOENT,
				 "%s holds no counts (*" COUNTS_SUFFIX " files); name the output "
				 "directory of a recording that took samples",
				 root);
	return result;
}

static int hold_bytes(struct scan *scan, GBytes *bytes, const char *name, bool is_imported,
		      char **problem)
{
	struct catalog_entry *entry;
	int result = catalog_entry_from_bytes(bytes, name, &entry, problem);

	if (result < 0)
		return result;
	entry->is_imported = is_imported;
	g_ptr_array_add(scan->streams, entry);
	return 0;
}

/* Imports are held as files would be, which is a small fraction of their size as counts. */
static int import(struct scan *scan, int fd, const char *name, const uint8_t *magic, char **problem)
{
	g_autoptr(GPtrArray) imported = g_ptr_array_new_with_free_func(counts_free);
	int result = scan->importer->import(fd, name, magic, imported, problem);

	for (unsigned int i = 0; !result && i < imported->len; i++) {
		g_autoptr(GBytes) bytes = NULL;

		result = counts_encode(imported->pdata[i], &bytes, problem)
				 ?: hold_bytes(scan, bytes, name, true, problem);
	}
	return result;
}

static int read_stream(struct scan *scan, int fd, const char *name, char **problem)
{
	g_autoptr(GBytes) bytes = NULL;
	uint8_t magic[IMPORT_MAGIC_BYTES];
	ssize_t length = fd < 0 ? -1 : read_fully(fd, magic, sizeof(magic));

	if (length < 0)
		return counts_unreadable(errno, problem);
	if (length == sizeof(magic) && scan->importer && scan->importer->recognizes(magic))
		return import(scan, fd, name, magic, problem);
	return counts_read_rest(fd, magic, length, &bytes, problem)
		       ?: hold_bytes(scan, bytes, name, false, problem);
}

static int scan_stream(struct scan *scan, const char *input)
{
	if (!g_hash_table_add(scan->streamed, g_strdup(input)))
		return 0;

	bool is_standard = !strcmp(input, "-");
	const char *name = is_standard ? STANDARD_INPUT : input;
	g_autofree char *problem = NULL;
	auto_fd int fd = is_standard ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
				     : open(input, O_RDONLY | O_CLOEXEC | O_NOCTTY);

	if (fd >= 0 && isatty(fd))
		return log_error(-EINVAL,
				 "%s is a terminal; pipe a .spgo or perf.data file in, or name one",
				 name);

	int result = read_stream(scan, fd, name, &problem);

	return result < 0 ? log_error(result, "%s %s", name, problem) : 0;
}

static bool is_importable(const struct importer *importer, const char *path)
{
	uint8_t magic[IMPORT_MAGIC_BYTES];
	auto_fd int fd = importer && g_file_test(path, G_FILE_TEST_IS_REGULAR)
				 ? open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK)
				 : -1;

	return fd >= 0 && read_fully(fd, magic, sizeof(magic)) == sizeof(magic) &&
	       importer->recognizes(magic);
}

static int scan_input(struct scan *scan, const char *input)
{
	const struct importer *importer = scan->importer;
	g_autofree char *member =
		importer ? g_build_filename(input, importer->directory_member, NULL) : NULL;
	g_autofree char *problem = NULL;
	struct catalog_entry *entry;
	struct stat status;

	/* If stat() fails, opening fails too, and says why. */
	if (!strcmp(input, "-") || stat(input, &status) < 0)
		return scan_stream(scan, input);
	if (S_ISDIR(status.st_mode))
		return is_importable(importer, member) ? scan_stream(scan, member)
						       : scan_tree(scan, input, &status);
	if (!S_ISREG(status.st_mode) || is_importable(importer, input))
		return scan_stream(scan, input);

	int result = catalog_entry_from_file(input, &entry, &problem);

	if (result < 0)
		return log_error(result, "%s %s", input, problem);
	g_ptr_array_add(scan->files, entry);
	return 0;
}

static int scan_inputs(struct scan *scan, const char *const *inputs, const char *extra_tree)
{
	struct stat status;
	int result = 0;

	for (size_t i = 0; !result && inputs[i]; i++)
		result = scan_input(scan, inputs[i]);
	scan->input_files = scan->files->len;
	if (!result && extra_tree && !stat(extra_tree, &status))
		result = walk_tree(scan, extra_tree, &status);
	return result;
}

/* Logs every failure but -ESTALE, unless this is the last attempt. */
static int visit_build(const struct scan *scan, GPtrArray *entries,
		       const struct inputs_visitor *visitor, bool last_attempt)
{
	g_autofree char *problem = NULL;
	const char *culprit = NULL;
	struct overlap overlap;

	if (!catalog_choose(entries, &overlap))
		return log_error(-EINVAL,
				 "%s and %s overlap: some of their counts are the same, and cannot "
				 "be taken out of a merged file; leave one out, or add the files "
				 "that they were merged from",
				 overlap.left_out->name, overlap.other->name);
	if (scan->filter && filter_has_weights(scan->filter) &&
	    catalog_find_weight_conflict(entries, &overlap))
		return log_error(-EINVAL,
				 "%s and %s hold the same counts, which count once, but differ in "
				 "weight; give both the same --weight, or leave one out",
				 overlap.left_out->name, overlap.other->name);

	int result = visitor->visit(entries, visitor->context, &culprit, &problem);

	if (!result || !problem || (result == -ESTALE && !last_attempt))
		return result;
	return log_error(result, "%s %s", culprit, problem);
}

static int compare_builds(const void *a, const void *b)
{
	return strcmp((*(struct catalog_entry *const *)a)->build_id,
		      (*(struct catalog_entry *const *)b)->build_id);
}

static int visit_builds(const struct scan *scan, const struct inputs_visitor *visitor,
			bool last_attempt)
{
	g_autoptr(GPtrArray) all = g_ptr_array_new();
	int result = 0;

	g_ptr_array_extend(all, scan->streams, NULL, NULL);
	for (unsigned int i = 0; i < scan->input_files; i++)
		g_ptr_array_add(all, scan->files->pdata[i]);
	if (scan->filter)
		result = filter_apply(scan->filter, all);
	for (unsigned int i = scan->input_files; i < scan->files->len; i++)
		g_ptr_array_add(all, scan->files->pdata[i]);
	g_ptr_array_sort(all, compare_builds);
	visitor->start(visitor->context);
	for (unsigned int i = 0; !result && i < all->len;) {
		struct catalog_entry *first = all->pdata[i];
		g_autoptr(GPtrArray) entries = g_ptr_array_new();

		for (; i < all->len && !compare_builds(&first, &all->pdata[i]); i++)
			g_ptr_array_add(entries, all->pdata[i]);
		result = visit_build(scan, entries, visitor, last_attempt);
	}
	return result;
}

int inputs_visit(const struct inputs *inputs, const struct inputs_visitor *visitor)
{
	g_autoptr(GPtrArray) streams = catalog_create();
	g_autoptr(GHashTable) streamed = string_set_create();

	if (!inputs->names || !inputs->names[0])
		return log_error(-EINVAL,
				 "there is no input; name an output directory or a .spgo file");
	for (int attempt = 1;; attempt++) {
		g_autoptr(GPtrArray) files = catalog_create();
		struct scan scan = { inputs->importer, streams, streamed, inputs->filter, files };
		bool is_last = attempt == MAX_ATTEMPTS;
		int result = scan_inputs(&scan, inputs->names, visitor->extra_tree);

		if (result < 0)
			return result;
		if (scan.file_vanished && !is_last)
			continue;
		result = visit_builds(&scan, visitor, is_last);
		if (result != -ESTALE || is_last)
			return result;
	}
}

struct totalling {
	const struct inputs *inputs;
	GPtrArray *sums;
};

static void forget_sums(void *totalling)
{
	g_ptr_array_set_size(((struct totalling *)totalling)->sums, 0);
}

static int sum_build(GPtrArray *entries, void *context, const char **culprit, char **problem)
{
	const struct totalling *totalling = context;
	const struct filter *filter = totalling->inputs->filter;
	const struct summing summing = { totalling->inputs->threads,
					 filter ? filter->half_life_ns : 0, culprit, problem };
	struct counts *sum =
		counts_create(((struct catalog_entry *)entries->pdata[0])->build_id, "");

	g_ptr_array_add(totalling->sums, sum);
	return summing_add_weighed(&summing, entries, sum);
}

int inputs_sum(const struct inputs *inputs, GPtrArray **sums)
{
	g_autoptr(GPtrArray) summed = g_ptr_array_new_with_free_func(counts_free);
	struct totalling totalling = { inputs, summed };
	const struct inputs_visitor visitor = { NULL, forget_sums, sum_build, &totalling };
	int result = inputs_visit(inputs, &visitor);

	if (!result)
		*sums = g_steal_pointer(&summed);
	return result;
}

int inputs_read(const char *const *inputs, const struct importer *importer, GPtrArray **sums)
{
	return inputs_sum(&(struct inputs){ inputs, importer }, sums);
}
