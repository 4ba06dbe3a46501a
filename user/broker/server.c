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
#include <sys/syscall.h>

#include "broker/identity.h"
#include "broker/protocol.h"
#include "process/procfs.h"

#define PROC_PATH_BYTES 96

static int or_errno(long result)
{
	return result < 0 ? -errno : (int)result;
}

int perf_event_open(const struct perf_event_attr *attr, pid_t tid, int cpu)
{
	return or_errno(syscall(SYS_perf_event_open, attr, tid, cpu, -1, PERF_FLAG_FD_CLOEXEC));
}

/* `target` and `flags` are as for perf_event_open(2). */
static int open_event(const struct broker_mandate *mandate, const struct event_request *request,
		      int target, unsigned long flags)
{
	if (request->index >= mandate->event_count)
		return -EINVAL;

	const struct broker_event *event = &mandate->events[request->index];
	struct perf_event_attr attr = event->attr;

	attr.sample_period = request->period;
	attr.enable_on_exec = request->enable_on_exec;
	attr.inherit &= target >= 0 && !flags;

	auto_fd int fd = or_errno(syscall(SYS_perf_event_open, &attr, target, request->cpu, -1,
					  PERF_FLAG_FD_CLOEXEC | flags));

	if (fd >= 0 && event->program_fd >= 0 &&
	    ioctl(fd, PERF_EVENT_IOC_SET_BPF, event->program_fd) < 0)
		return -errno;
	return g_steal_fd(&fd);
}

static int open_cgroup_event(const struct broker_mandate *mandate, const struct request *request)
{
	if (!mandate->cgroups || !g_pattern_match_simple(mandate->cgroups, request->path) ||
	    strstr(request->path, "/../"))
		return -EPERM;
	if (!strcmp(mandate->cgroups, BROKER_WHOLE_MACHINE))
		return open_event(mandate, &request->event, -1, 0);

	auto_fd int directory = or_errno(open(request->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC));

	return directory < 0
		       ? directory
		       : open_event(mandate, &request->event, directory, PERF_FLAG_PID_CGROUP);
}

/* By name alone, which also finds a replaced file, and cannot hang on a target's file system. */
static int find_program(const char *program)
{
	g_autoptr(GArray) pids = procfs_processes();
	auto_fd int list = or_errno(memfd_create("pids", MFD_CLOEXEC));
	char real[PATH_MAX], link[PROC_PATH_BYTES];
	const char *const names[] = { program, realpath(program, real), NULL };

	array_for_each(const pid_t, pid, pids) {
		snprintf(link, sizeof(link), "/proc/%d/exe", *pid);

		g_autofree char *path = g_file_read_link(link, NULL);

		if (!path)
			continue;
		path[mapped_path_length(path)] = '\0';
		if (g_strv_contains(names, path) && write(list, pid, sizeof(*pid)) < 0)
			return -errno;
	}
	return g_steal_fd(&list);
}

static int open_proc(pid_t tid, const char *name, int flags)
{
	char path[PROC_PATH_BYTES];

	snprintf(path, sizeof(path), "/proc/%d/%s", tid, name);
	return or_errno(open(path, flags | O_CLOEXEC));
}

/*
 * Opens what an O_PATH descriptor names, if it is a regular file. Opening a device or a pipe could
 * act or block.
 */
static int open_if_regular(int location, const struct stat *status)
{
	char name[PROC_PATH_BYTES];

	if (!S_ISREG(status->st_mode))
		return -ENOEXEC;
	snprintf(name, sizeof(name), "/proc/self/fd/%d", location);
	return or_errno(open(name, O_RDONLY | O_CLOEXEC | O_NONBLOCK));
}

static bool is_elf(int fd)
{
	char magic[SELFMAG];

	return pread(fd, magic, SELFMAG, 0) == SELFMAG && !memcmp(magic, ELFMAG, SELFMAG);
}

static int open_if_mapped_elf(int located, const struct request *request, enum route route)
{
	auto_fd int location = located;
	struct stat status;

	if (location < 0)
		return location;
	if (fstat(location, &status) < 0)
		return -errno;
	/* Devices differ on overlayfs and btrfs, and overlayfs may mark an inode's high bits. */
	if ((uint32_t)status.st_ino != (uint32_t)request->inode)
		return -ESTALE;

	auto_fd int fd = open_if_regular(location, &status);

	if (fd >= 0 && !identity_matches(fd, request, route))
		return -ESTALE;
	return fd >= 0 && !is_elf(fd) ? -ENOEXEC : g_steal_fd(&fd);
}

/* No path or link leads out of the thread's root directory. */
static int locate_in_root(pid_t tid, const char *path, uint64_t restriction)
{
	struct open_how how = {
		.flags = O_PATH | O_CLOEXEC,
		.resolve = RESOLVE_IN_ROOT | restriction,
	};
	auto_fd int root = open_proc(tid, "root", O_PATH | O_DIRECTORY);

	return root < 0 ? root : or_errno(syscall(SYS_openat2, root, path, &how, sizeof(how)));
}

static int open_mapped_file(const struct request *request)
{
	char name[PROC_PATH_BYTES / 2];

	/* This crosses mount namespaces, and finds a file that has been replaced or deleted. */
	snprintf(name, sizeof(name), "map_files/%" PRIx64 "-%" PRIx64, request->start,
		 request->end);

	int fd =
		open_if_mapped_elf(open_proc(request->tid, name, O_PATH), request, ROUTE_MAP_FILES);

	/* The mapping has changed shape, or we lack CAP_CHECKPOINT_RESTORE. */
	if (fd < 0 && fd != -ENOEXEC)
		fd = open_if_mapped_elf(
			locate_in_root(request->tid, request->path, RESOLVE_NO_SYMLINKS), request,
			ROUTE_TARGET_ROOT);
	/* The process has gone, or is in a chroot. Its file may be ours too. */
	if (fd < 0 && fd != -ENOEXEC)
		fd = open_if_mapped_elf(
			locate_in_root(getpid(), request->path, RESOLVE_NO_SYMLINKS), request,
			ROUTE_OUR_ROOT);
	return fd;
}

static int open_debug_file(const struct request *request)
{
	/* Many distributions fill their build-id directories with symbolic links. */
	auto_fd int location = locate_in_root(request->tid, request->path, RESOLVE_NO_MAGICLINKS);
	struct stat status;

	if (location < 0)
		return location;

	auto_fd int fd = fstat(location, &status) < 0 ? -errno : open_if_regular(location, &status);

	return fd >= 0 && !is_elf(fd) ? -ENOEXEC : g_steal_fd(&fd);
}

static int perform(const struct request *request, const struct broker_mandate *mandate)
{
	switch (request->operation) {
	case OPERATION_OPEN_EVENT:
		if (request->event.tid < 0 || (request->event.tid && !mandate->on_threads))
			return -EPERM;
		return open_event(mandate, &request->event, request->event.tid, 0);
	case OPERATION_OPEN_CGROUP_EVENT:
		return open_cgroup_event(mandate, request);
	case OPERATION_FIND_PROGRAM:
		return mandate->program ? find_program(mandate->program) : -EPERM;
	case OPERATION_OPEN_MAPS:
		return open_proc(request->tid, "maps", O_RDONLY);
	case OPERATION_OPEN_MAPPED_FILE:
		return open_mapped_file(request);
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
