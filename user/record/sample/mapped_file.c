#include "record/sample/mapped_file.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "binary/debug_search.h"
#include "binary/kernel.h"
#include "record/sample/kernel_code.h"
#include "record/target/bpf_object.h"

struct mapped_file *mapped_file_create(const struct file_access *access,
				       const struct inode_key *key, const char *path)
{
	struct mapped_file *file = g_new(struct mapped_file, 1);

	*file = (struct mapped_file){
		.access = access, .key = *key, .path = g_strdup(path), .references = 1
	};
	return file;
}

struct mapped_file *mapped_file_ref(struct mapped_file *file)
{
	file->references++;
	return file;
}

void mapped_file_unref(struct mapped_file *file)
{
	if (!file || --file->references)
		return;
	binary_destroy(file->binary);
	g_free(file->path);
	g_free(file);
}

/* BPF reads the key of `fd` just as it did that of the target's file. */
static bool has_key(const struct mapped_file *file, int fd)
{
	void *page = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE, fd, 0);
	uint64_t arguments[2 + sizeof(file->key) / sizeof(uint64_t)] = { fd, (uintptr_t)page };

	memcpy(&arguments[2], &file->key, sizeof(file->key));

	int result = object_run(file->access->check_fd, arguments, G_N_ELEMENTS(arguments));

	if (page != MAP_FAILED)
		munmap(page, 1);
	return result > 0;
}

static bool shares_mount(int fd, const char *directory)
{
	struct statx its, ours;

	return !statx(fd, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, STATX_MNT_ID, &its) &&
	       !statx(AT_FDCWD, directory, AT_STATX_DONT_SYNC, STATX_MNT_ID, &ours) &&
	       its.stx_mnt_id == ours.stx_mnt_id;
}

static int take(struct mapped_file *file, int fd)
{
	auto_ptr(binary) binary = NULL;

	if (!has_key(file, fd))
		return -ESTALE;
	file->is_on_our_mount = shares_mount(fd, "/") || shares_mount(fd, ".");
	if (file->binary) {
		file->binary->fd = fcntl(fd, F_DUPFD_CLOEXEC, 0);
		return file->binary->fd < 0 ? -errno : 0;
	}

	int error = binary_open_fd(fd, file->path, &binary);

	/* It may have been overwritten while we read it. */
	if (!has_key(file, fd))
		return -ESTALE;
	/* A process may map any file, but the offsets of these two kinds mean something else. */
	if (binary && binary->kernel_path)
		return -ENOEXEC;
	file->binary = g_steal_pointer(&binary);
	return error;
}

struct target_root {
	struct broker *broker;
	pid_t pid;
};

static int open_in_root(void *context, const char *path)
{
	const struct target_root *root = context;

	return broker_open_debug_file(root->broker, root->pid, path);
}

/* Now, since a container's files are out of reach once its processes have ended. */
static void find_debug_files(struct mapped_file *file, pid_t pid)
{
	debug_search_root(open_in_root, &(struct target_root){ file->access->broker, pid },
			  file->binary);
}

/* It keeps no file system busy. */
static int identify_kernel_code(struct mapped_file *file)
{
	file->is_on_our_mount = true;
	return file->binary ? 0
			    : kernel_code_identify(file->access->region_check_fd, &file->key,
						   file->path, &file->binary);
}

int mapped_file_open(struct mapped_file *file)
{
	/* The thread may have ended, and so may the main thread of a process that runs on. */
	pid_t pid = (pid_t)file->user.pid, tid = (pid_t)file->user.tid;
	const struct {
		enum file_route route;
		pid_t pid;
	} ways[] = {
		{ ROUTE_MAPPING, pid },	       { ROUTE_PATH, pid },
		{ ROUTE_MAPPING, tid },	       { ROUTE_PATH, tid },
		{ ROUTE_PROGRAM, pid },	       { ROUTE_PATH, file->parent_pid },
		{ ROUTE_PATH, BROKER_ITSELF },
	};
	int reason = -ENOENT;

	if (mapped_file_is_open(file))
		return 0;
	if (kernel_owns_path(file->path))
		return identify_kernel_code(file);
	for (size_t i = 0; i < G_N_ELEMENTS(ways); i++) {
		const struct file_location location = { ways[i].route, ways[i].pid,
							file->user.start, file->user.end,
							file->key.number };
		auto_fd int fd = broker_open_file(file->access->broker, &location, file->path);
		int error = fd < 0 ? fd : take(file, fd);

		if (!error)
			find_debug_files(file, ways[i].pid);
		if (!error || error == -ENOEXEC)
			return error;
		/* Mappings are refused without a capability that most files do not take. */
		if (error == -EACCES && ways[i].route == ROUTE_PATH)
			reason = error;
	}
	return reason;
}

int mapped_file_open_through(struct mapped_file *file, const struct mapped_file *other)
{
	if (!mapped_file_is_open(other) || other->key.number != file->key.number ||
	    other->key.device != file->key.device)
		return -ESTALE;

	int error = take(file, other->binary->fd);

	if (!error)
		find_debug_files(file, (pid_t)file->user.tid);
	return error;
}

void mapped_file_close(struct mapped_file *file)
{
	if (!file->binary)
		return;
	fd_close(&file->binary->fd);
	debug_file_set(&file->binary->debug, -1, NULL);
	debug_file_set(&file->binary->supplement, -1, NULL);
}
