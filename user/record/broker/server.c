/* The privileged side. It trusts neither its client nor the targets. */
#include <elf.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/pidfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "base/mapped_path.h"
#include "record/broker/procfs.h"
#include "record/broker/protocol.h"

#define PROC_PATH_BYTES 96

static int or_errno(long result)
{
	return result < 0 ? -errno : (int)result;
}

int perf_event_open(const struct perf_event_attr *attr, pid_t tid, int cpu)
{
	return or_errno(syscall(SYS_perf_event_open, attr, tid, cpu, -1, PERF_FLAG_FD_CLOEXEC));
}

static int open_event(const struct broker_mandate *mandate, const struct event_request *request)
{
	if (request->index >= mandate->event_count)
		return -EINVAL;

	const struct broker_event *event = &mandate->events[request->index];
	struct perf_event_attr attr = event->attr;

	attr.sample_period = request->period;

	auto_fd int fd = perf_event_open(&attr, -1, request->cpu);

	if (fd >= 0 && ioctl(fd, PERF_EVENT_IOC_SET_BPF, event->program_fd) < 0)
		return -errno;
	return g_steal_fd(&fd);
}

static int file_holding(const void *bytes, size_t size)
{
	auto_fd int fd = or_errno(memfd_create("answer", MFD_CLOEXEC));

	return fd >= 0 && size && write(fd, bytes, size) < 0 ? -errno : g_steal_fd(&fd);
}

static int resolve_program(const char *program)
{
	char real[PATH_MAX];

	return realpath(program, real) ? file_holding(real, strlen(real)) : -errno;
}

static char *program_of_thread(pid_t tid)
{
	char link[PROC_PATH_BYTES];

	snprintf(link, sizeof(link), "/proc/%d/exe", tid);

	char *path = g_file_read_link(link, NULL);

	if (path)
		path[mapped_path_length(path)] = '\0';
	return path;
}

/* Once the main thread has left, only the others show it. */
static char *program_of_process(pid_t pid)
{
	char *path = program_of_thread(pid);
	g_autoptr(GArray) tids = array_create(pid_t);

	if (!path)
		procfs_threads(pid, tids);
	array_for_each(const pid_t, tid, tids)
		path = path ?: program_of_thread(*tid);
	return path;
}

/* By name alone, which also finds a replaced file, and cannot hang on a target's file system. */
static int find_program(const char *program)
{
	g_autoptr(GArray) everyone = procfs_processes();
	g_autoptr(GArray) found = array_create(pid_t);
	char real[PATH_MAX];
	const char *const names[] = { program, realpath(program, real), NULL };

	array_for_each(const pid_t, pid, everyone) {
		g_autofree char *path = program_of_process(*pid);

		if (path && g_strv_contains(names, path))
			g_array_append_val(found, *pid);
	}
	return file_holding(found->data, found->len * sizeof(pid_t));
}

static int open_proc(pid_t pid, const char *name, int flags)
{
	char path[PROC_PATH_BYTES];

	snprintf(path, sizeof(path), "/proc/%d/%s", pid == BROKER_ITSELF ? getpid() : pid, name);
	return or_errno(open(path, flags | O_CLOEXEC));
}

static bool is_elf(int fd)
{
	char magic[SELFMAG];

	return pread(fd, magic, SELFMAG, 0) == SELFMAG && !memcmp(magic, ELFMAG, SELFMAG);
}

/*
 * Takes the O_PATH descriptor, or passes on the error in its place. Opening a device or a pipe
 * could act or block.
 */
static int open_if_elf(int located, struct stat *status)
{
	auto_fd int location = located;
	char name[PROC_PATH_BYTES];

	if (location < 0)
		return location;
	if (fstat(location, status) < 0)
		return -errno;
	if (!S_ISREG(status->st_mode))
		return -ENOEXEC;
	snprintf(name, sizeof(name), "/proc/self/fd/%d", location);

	auto_fd int fd = or_errno(open(name, O_RDONLY | O_CLOEXEC | O_NONBLOCK));

	return fd >= 0 && !is_elf(fd) ? -ENOEXEC : g_steal_fd(&fd);
}

/* No path or link leads out of the process's root directory. */
static int locate_in_root(pid_t pid, const char *path, uint64_t restriction)
{
	struct open_how how = {
		.flags = O_PATH | O_CLOEXEC,
		.resolve = RESOLVE_IN_ROOT | restriction,
	};
	auto_fd int root = open_proc(pid, "root", O_PATH | O_DIRECTORY);

	return root < 0 ? root : or_errno(syscall(SYS_openat2, root, path, &how, sizeof(how)));
}

static int locate_file(const struct file_location *file, const char *path)
{
	char name[PROC_PATH_BYTES / 2];

	if (file->route == ROUTE_PATH)
		return locate_in_root(file->pid, path, RESOLVE_NO_SYMLINKS);
	snprintf(name, sizeof(name), "map_files/%" PRIx64 "-%" PRIx64, file->start, file->end);
	return open_proc(file->pid, file->route == ROUTE_MAPPING ? name : "exe", O_PATH);
}

static int open_file(const struct request *request)
{
	struct stat status = { 0 };
	int fd = open_if_elf(locate_file(&request->file, request->path), &status);

	/* overlayfs may mark an inode's high bits. */
	return fd == -ENOEXEC && (uint32_t)status.st_ino != (uint32_t)request->file.inode ? -ESTALE
											  : fd;
}

/* Many distributions fill their build-id directories with symbolic links. */
static int open_debug_file(const struct request *request)
{
	struct stat status;

	return open_if_elf(locate_in_root(request->file.pid, request->path, RESOLVE_NO_MAGICLINKS),
			   &status);
}

static int perform(const struct request *request, const struct broker_mandate *mandate)
{
	switch (request->operation) {
	case OPERATION_OPEN_EVENT:
		return open_event(mandate, &request->event);
	case OPERATION_RESOLVE_PROGRAM:
		return mandate->program ? resolve_program(mandate->program) : -EPERM;
	case OPERATION_FIND_PROGRAM:
		return mandate->program ? find_program(mandate->program) : -EPERM;
	case OPERATION_OPEN_FILE:
		return open_file(request);
	case OPERATION_OPEN_DEBUG_FILE:
		return open_debug_file(request);
	case OPERATION_SIGNAL_COMMAND:
		pidfd_send_signal(mandate->command_pidfd, request->signal, NULL, 0);
		return -ENODATA; /* there is no descriptor to give */
	}
	return -EINVAL;
}

void broker_serve(int socket, const struct broker_mandate *mandate)
{
	struct request request;

	while (TEMP_FAILURE_RETRY(recv(socket, &request, sizeof(request), 0)) == sizeof(request)) {
		request.path[sizeof(request.path) - 1] = '\0';

		auto_fd int result = perform(&request, mandate);

		if (protocol_send_result(socket, result))
			return;
	}
}
