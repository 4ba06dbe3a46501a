#include "input/search.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "base/read.h"
#include "base/wording.h"
#include "binary/binary.h"
#include "counts/file.h"
#include "input/repeats.h"
#include "perfdata/perfdata.h"
#include "store/store.h"

/* How often to start again when files are removed or rewritten under us. */
#define MAX_ATTEMPTS 4

struct scan {
	const struct search *search;
	GPtrArray *streams; /* catalog entries that outlive an attempt, since pipes are read once */
	GHashTable *streamed;	  /* the inputs that they came from */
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

static void walk_enqueue(struct walk *walk, const char *path, const struct stat *status)
{
	char *identity =
		g_strdup_printf("%ju:%ju", (uintmax_t)status->st_dev, (uintmax_t)status->st_ino);

	if (g_hash_table_add(walk->visited, identity))
		g_queue_push_tail(&walk->pending, g_strdup(path));
}

static bool add_file(struct scan *scan, const char *path, GError **error)
{
	struct catalog_entry *entry;

	if (!catalog_entry_from_file(path, &entry, error))
		return fail_about(error, path);
	g_ptr_array_add(scan->files, entry);
	tell_progress(scan->search->listener, "finding counts: %s files",
		      words_for_count(scan->files->len).text);
	return true;
}

static bool walk_item(struct walk *walk, const char *path, GError **error)
{
	const struct listener *listener = walk->scan->search->listener;
	g_autoptr(GError) cause = NULL;
	struct stat status;
	int error_number = stat(path, &status) < 0 ? errno : 0;

	if (!error_number && S_ISDIR(status.st_mode)) {
		walk_enqueue(walk, path, &status);
		return true;
	}
	if (!g_str_has_suffix(path, COUNTS_SUFFIX)) {
		if (strstr(strrchr(path, '/') ?: path, "perf.data"))
			tell_warning(listener,
				     "%s is skipped: a directory is searched only for stored "
				     "counts. Name the file itself to use it.",
				     path);
		/* A broken link holds nothing, but what cannot be examined might. */
		if (!error_number || error_number == ENOENT || error_number == ELOOP ||
		    error_number == ENOTDIR)
			return true;
	} else if (!error_number && !S_ISREG(status.st_mode)) {
		tell_warning(listener, "%s is not a regular file, and is skipped", path);
		return true;
	}
	if (add_file(walk->scan, path, &cause))
		return true;
	if (!error_is(cause, FAILURE_MISSING) || g_file_test(path, G_FILE_TEST_IS_SYMLINK))
		return fail_from(error, &cause);
	walk->scan->file_vanished = true;
	return true;
}

static bool walk_directory(struct walk *walk, const char *directory, GError **error)
{
	auto_ptr(store) store = store_create(directory, NULL);
	g_autofree char *counts = store_path(store, STORE_COUNTS, NULL, NULL);
	enum store_kind kind = store_recognize(store);
	g_autoptr(GPtrArray) names = NULL;
	g_autoptr(GError) cause = NULL;

	/* Only those below the operand, which is the first directory of a walk. */
	if (walk->scan->search->stores && g_hash_table_size(walk->visited) > 1) {
		if (g_file_test(directory, G_FILE_TEST_IS_SYMLINK))
			g_ptr_array_extend_and_steal(walk->scan->search->stores,
						     store_find_around(&directory, 1));
		else if (kind)
			g_ptr_array_add(walk->scan->search->stores, g_steal_pointer(&store));
	}
	if (kind == STORE_WHOLE)
		return walk_item(walk, counts, error);
	if (!read_directory(directory, &names, &cause))
		return error_is(cause, FAILURE_MISSING) || fail_from(error, &cause) ||
		       fail_about(error, directory);
	for (unsigned int i = 0; i < names->len; i++) {
		g_autofree char *path = g_build_filename(directory, names->pdata[i], NULL);

		if (!walk_item(walk, path, error))
			return false;
	}
	return true;
}

static bool walk_tree(struct scan *scan, const char *root, const struct stat *status,
		      GError **error)
{
	g_autoptr(GHashTable) visited = string_set_create();
	struct walk walk = { scan, G_QUEUE_INIT, visited };
	bool ok = true;

	walk_enqueue(&walk, root, status);
	while (ok && !g_queue_is_empty(&walk.pending)) {
		g_autofree char *directory = g_queue_pop_head(&walk.pending);

		ok = walk_directory(&walk, directory, error);
	}
	g_queue_clear_full(&walk.pending, g_free);
	return ok;
}

static bool scan_tree(struct scan *scan, const char *root, const struct stat *status,
		      GError **error)
{
	unsigned int before = scan->files->len;

	if (!walk_tree(scan, root, status, error))
		return false;
	return scan->files->len > before ||
	       fail_with(error,
			 "%s holds no counts (*" COUNTS_SUFFIX
			 " files); name the output directory of a recording that took samples",
			 root);
}

/* `former_run_id` is NULL for all but an import. */
static bool hold_bytes(struct scan *scan, GBytes *bytes, const char *name,
		       const uint8_t *former_run_id, GError **error)
{
	struct catalog_entry *entry;

	if (!catalog_entry_from_bytes(bytes, name, &entry, error))
		return false;
	entry->is_imported = former_run_id;
	if (former_run_id)
		memcpy(entry->former_run_id, former_run_id, RUN_ID_BYTES);
	g_ptr_array_add(scan->streams, entry);
	return true;
}

/* Nothing is made of both a kernel and a program, so the first tells. */
static bool names_kernel(const GPtrArray *binaries)
{
	auto_ptr(binary) first =
		binaries && binaries->len ? binary_open_quietly(binaries->pdata[0]) : NULL;

	return first && first->kernel_path;
}

/* Imports are held as files would be, which is a small fraction of their size as counts. */
static bool import(struct scan *scan, int fd, const char *name, const GByteArray *head,
		   GError **error)
{
	g_autoptr(GPtrArray) imported = g_ptr_array_new_with_free_func(counts_free);
	const GPtrArray *binaries = scan->search->binaries;
	const struct perfdata_input input = { fd, name, head,
					      binaries && binaries->len == 1 ? binaries->pdata[0]
									     : NULL,
					      names_kernel(binaries) };
	uint8_t former_run_id[RUN_ID_BYTES];

	if (!perfdata_import(&input, scan->search->listener, imported, former_run_id, error))
		return false;
	for (unsigned int i = 0; i < imported->len; i++) {
		g_autoptr(GBytes) bytes = NULL;

		if (!counts_encode(imported->pdata[i], &bytes, error) ||
		    !hold_bytes(scan, bytes, name, former_run_id, error))
			return false;
	}
	return true;
}

/* As much as tells the kind of input, which takes more than a magic only for text. NULL with errno.
 */
static GByteArray *read_head(int fd)
{
	g_autofree uint8_t *bytes = g_malloc(PERFDATA_HEAD_BYTES);
	ssize_t length = read_fully(fd, bytes, PERFDATA_MAGIC_BYTES), more = 0;

	if (length == PERFDATA_MAGIC_BYTES &&
	    memcmp(bytes, COUNTS_SIGNATURE, strlen(COUNTS_SIGNATURE)) != 0 &&
	    !perfdata_recognizes(bytes, length))
		more = read_fully(fd, bytes + length, PERFDATA_HEAD_BYTES - length);
	return length < 0 || more < 0
		       ? NULL
		       : g_byte_array_new_take(g_steal_pointer(&bytes), length + more);
}

static bool read_stream(struct scan *scan, int fd, const char *name, GError **error)
{
	g_autoptr(GBytes) bytes = NULL;
	g_autoptr(GByteArray) head = read_head(fd);

	if (!head)
		return fail_reading(error, errno);
	if (perfdata_recognizes(head->data, head->len))
		return import(scan, fd, name, head, error);
	return counts_read_rest(fd, head->data, head->len, EXTENT_WHOLE, &bytes, error) &&
	       hold_bytes(scan, bytes, name, NULL, error);
}

static bool scan_stream(struct scan *scan, const char *input, GError **error)
{
	const char *name = operand_name(input);
	auto_fd int fd = -1;

	if (scan->search->is_repeated)
		return fail_with(error, "%s cannot be read twice", name);
	if (!g_hash_table_add(scan->streamed, g_strdup(input)))
		return true;
	return (operand_open_fd(input, &fd, error) && read_stream(scan, fd, name, error)) ||
	       fail_about(error, name);
}

static bool is_perfdata(const char *path)
{
	auto_fd int fd = open_regular_file(path);
	g_autoptr(GByteArray) head = fd < 0 ? NULL : read_head(fd);

	return head && perfdata_recognizes(head->data, head->len);
}

static bool scan_input(struct scan *scan, const char *input, GError **error)
{
	g_autofree char *member = g_build_filename(input, PERFDATA_DIRECTORY_MEMBER, NULL);
	struct stat status;

	/* If stat() fails, opening fails too, and says why. */
	if (!strcmp(input, "-") || stat(input, &status) < 0)
		return scan_stream(scan, input, error);
	if (S_ISDIR(status.st_mode))
		return is_perfdata(member) ? scan_stream(scan, member, error)
					   : scan_tree(scan, input, &status, error);
	if (!S_ISREG(status.st_mode) || is_perfdata(input))
		return scan_stream(scan, input, error);
	return add_file(scan, input, error);
}

static bool scan_inputs(struct scan *scan, GError **error)
{
	const struct search *search = scan->search;
	struct stat status;

	if (search->stores)
		g_ptr_array_set_size(search->stores, 0);
	for (unsigned int i = 0; i < search->names->len; i++) {
		if (!scan_input(scan, search->names->pdata[i], error))
			return false;
	}
	scan->input_files = scan->files->len;
	return !search->extra_tree || stat(search->extra_tree, &status) < 0 ||
	       walk_tree(scan, search->extra_tree, &status, error);
}

static bool visit_build(const struct search *search, GPtrArray *entries, GError **error)
{
	struct overlap overlap;

	if (!catalog_choose(entries, &overlap))
		return fail_with(error,
				 "%s and %s overlap: some of their counts are the same, and cannot "
				 "be taken out of a merged file; leave one out, or add the files "
				 "that they were merged from",
				 overlap.left_out->name, overlap.other->name);
	if (search->filter && filter_has_weights(search->filter) &&
	    catalog_find_weight_conflict(entries, &overlap))
		return fail_with(error,
				 "%s and %s hold the same counts, which count once, but differ in "
				 "weight; give both the same --weight, or leave one out",
				 overlap.left_out->name, overlap.other->name);
	return search->visit(search->context, entries, error);
}

static int compare_builds(const void *a, const void *b)
{
	return strcmp((*(struct catalog_entry *const *)a)->build_id,
		      (*(struct catalog_entry *const *)b)->build_id);
}

static bool visit_builds(const struct scan *scan, GError **error)
{
	const struct search *search = scan->search;
	g_autoptr(GPtrArray) all = g_ptr_array_new();

	g_ptr_array_extend(all, scan->streams, NULL, NULL);
	for (unsigned int i = 0; i < scan->input_files; i++)
		g_ptr_array_add(all, scan->files->pdata[i]);
	if (search->filter && !filter_apply(search->filter, all, search->listener, error))
		return false;
	for (unsigned int i = scan->input_files; i < scan->files->len; i++)
		g_ptr_array_add(all, scan->files->pdata[i]);
	repeats_drop(all);
	g_ptr_array_sort(all, compare_builds);

	struct file_progress progress = { search->listener, "adding up counts", all->len };

	search->start(search->context);
	for (unsigned int i = 0; i < all->len;) {
		struct catalog_entry *first = all->pdata[i];
		g_autoptr(GPtrArray) entries = g_ptr_array_new();

		for (; i < all->len && !compare_builds(&first, &all->pdata[i]); i++)
			g_ptr_array_add(entries, all->pdata[i]);
		ptr_array_for_each(struct catalog_entry, entry, entries)
			entry->progress = &progress;
		if (!visit_build(search, entries, error))
			return false;
	}
	return true;
}

bool search_run(const struct search *search, GError **error)
{
	g_autoptr(GPtrArray) streams = catalog_create();
	g_autoptr(GHashTable) streamed = string_set_create();
	PROGRESS_SCOPE(search->listener);

	if (!descriptors_check_spare(error))
		return false;
	for (int attempt = 1;; attempt++) {
		g_autoptr(GPtrArray) files = catalog_create();
		g_autoptr(GError) cause = NULL;
		struct scan scan = { search, streams, streamed, files };
		bool is_last = attempt == MAX_ATTEMPTS;

		if (!scan_inputs(&scan, error))
			return false;
		if (scan.file_vanished && !is_last)
			continue;
		if (visit_builds(&scan, &cause))
			return true;
		if (is_last || !error_is(cause, FAILURE_CHANGED))
			return fail_from(error, &cause);
	}
}
