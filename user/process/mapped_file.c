#include "process/mapped_file.h"

#include <inttypes.h>
#include <string.h>

#include "binary/debug_search.h"

struct mapped_files {
	struct process_access access;
	GHashTable *by_identity;
};

struct mapped_file *mapped_file_ref(struct mapped_file *file)
{
	if (file)
		file->references++;
	return file;
}

void mapped_file_unref(struct mapped_file *file)
{
	if (!file || --file->references)
		return;
	binary_destroy(file->binary);
	g_free(file);
}

struct mapped_files *mapped_files_create(const struct process_access *access)
{
	struct mapped_files *files = g_new0(struct mapped_files, 1);

	files->access = *access;
	files->by_identity = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
						   (GDestroyNotify)mapped_file_unref);
	return files;
}

void mapped_files_destroy(struct mapped_files *files)
{
	if (!files)
		return;
	g_hash_table_unref(files->by_identity);
	g_free(files);
}

size_t mapped_path_length(const char *path)
{
	static const char mark[] = " (deleted)";

	return strlen(path) - (g_str_has_suffix(path, mark) ? strlen(mark) : 0);
}

bool mapped_path_is_anonymous(const char *path)
{
	return g_str_has_prefix(path, "/dev/zero") || g_str_has_prefix(path, "/anon_hugepage") ||
	       g_str_has_prefix(path, "/SYSV");
}

/* `cp new old` keeps the inode and changes the code. */
static bool was_overwritten(const struct mapped_file *file)
{
	struct stat now;

	return fstat(file->binary->fd, &now) < 0 || now.st_size != file->status.st_size ||
	       now.st_ctim.tv_sec != file->status.st_ctim.tv_sec ||
	       now.st_ctim.tv_nsec != file->status.st_ctim.tv_nsec;
}

struct target_root {
	const struct process_access *access;
	pid_t tid;
};

static int open_in_root(void *context, const char *path)
{
	const struct target_root *root = context;

	return root->access->open_debug_file(root->access->context, root->tid, path);
}

static int open_file(const struct process_access *access, const struct mapping_report *report,
		     const char *path, struct mapped_file **result)
{
	auto_fd int fd = access->open_mapped_file(access->context, report);
	struct mapped_file file = { .references = 1 };

	if (fd < 0)
		return fd;
	if (fstat(fd, &file.status) < 0)
		return -errno;

	int error = binary_open_fd(fd, path, &file.binary);

	if (error)
		return error;
	/* Now, since a container's files are out of reach once its processes have ended. */
	if (access->open_debug_file)
		debug_search_root(open_in_root, &(struct target_root){ access, report->tid },
				  file.binary);
	*result = g_memdup2(&file, sizeof(file));
	return 0;
}

int mapped_files_open(struct mapped_files *files, const struct mapping_report *report,
		      struct mapped_file **result)
{
	g_autofree char *path = g_strndup(report->path, mapped_path_length(report->path));
	/* The subvolumes of one btrfs share a device and repeat inode numbers, hence the path. */
	g_autofree char *identity = g_strdup_printf("%x:%x %" PRIx64 ".%" PRIx64 " %s",
						    report->device_major, report->device_minor,
						    report->inode, report->inode_generation, path);
	struct mapped_file *file = g_hash_table_lookup(files->by_identity, identity);

	if (!file || was_overwritten(file)) {
		int error = open_file(&files->access, report, path, &file);

		if (error)
			return error;
		g_hash_table_replace(files->by_identity, g_steal_pointer(&identity), file);
	}
	file->used_since_sweep = true;
	*result = file;
	return 0;
}

static gboolean is_stale(void *identity, void *value, void *unused)
{
	struct mapped_file *file = value;
	bool stale = file->references == 1 && !file->used_since_sweep;

	file->used_since_sweep = false;
	return stale;
}

void mapped_files_sweep(struct mapped_files *files)
{
	g_hash_table_foreach_remove(files->by_identity, is_stale, NULL);
}
