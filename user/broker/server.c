/* The privileged side. It trusts neither its client nor the targets. */
#include <elf.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/pidfd.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include "broker/protocol.h"

#define PROC_PATH_BYTES 96

static int or_errno(long result)
{
	return result < 0 ? -errno : (int)result;
}

int perf_event_open(const struct perf_event_attr *attr, pid_t tid, int cpu)
{
	return or_errno(syscall(SYS_perf_event_open, attr, tid, cpu, -1, PERF_FLAG_FD_CLOEXEC));
}

static int open_event(const struct broker_event *event, const struct event_request *request)
{
	struct perf_event_attr attr = event->attr;

	if (request->tid < 0)
		return -EINVAL;
	attr.sample_period = request->period;
	attr.enable_on_exec = request->enable_on_exec;

	auto_fd int fd = perf_event_open(&attr, request->tid, request->cpu);

	if (fd >= 0 && event->program_fd >= 0 &&
	    ioctl(fd, PERF_EVENT_IOC_SET_BPF, event->program_fd) < 0)
		return -errno;
	return g_steal_fd(&fd);
}

static int open_proc(pid_t tid, const char *name, int flags)
{
	char path[PROC_PATH_BYTES];

	snprintf(path, sizeof(path), "/proc/%d/%s", tid, name);
	return or_errno(open(path, flags | O_CLOEXEC));
}

/*
 * Opens what an O_PATH descriptor names, if it is ELF and has `inode`, which may be NULL. Opening a
 * device or a pipe could act or block, so the type is checked first.
 */
static int open_if_elf(int located, const uint64_t *inode)
{
	auto_fd int location = located;
	char name[PROC_PATH_BYTES], magic[SELFMAG];
	struct stat status;

	if (location < 0)
		return location;
	if (fstat(location, &status) < 0)
		return -errno;
	/* Devices differ on overlayfs and btrfs, and overlayfs may mark an inode's high bits. */
	if (inode && (uint32_t)status.st_ino != (uint32_t)*inode)
		return -ESTALE;
	if (!S_ISREG(status.st_mode))
		return -ENOEXEC;
	snprintf(name, sizeof(name), "/proc/self/fd/%d", location);

	auto_fd int fd = or_errno(open(name, O_RDONLY | O_CLOEXEC | O_NONBLOCK));

	if (fd >= 0 &&
	    (pread(fd, magic, SELFMAG, 0) != SELFMAG || memcmp(magic, ELFMAG, SELFMAG) != 0))
		return -ENOEXEC;
	return g_steal_fd(&fd);
}

static int open_if_mapped_elf(int located, uint64_t inode)
{
	return open_if_elf(located, &inode);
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

	int fd = open_if_mapped_elf(open_proc(request->tid, name, O_PATH), request->inode);

	/* The mapping has changed shape, or we lack CAP_CHECKPOINT_RESTORE. */
	if (fd < 0 && fd != -ENOEXEC)
		fd = open_if_mapped_elf(
			locate_in_root(request->tid, request->path, RESOLVE_NO_SYMLINKS),
			request->inode);
	/* The process has gone, or is in a chroot. Its file may be ours too. */
	if (fd < 0 && fd != -ENOEXEC)
		fd = open_if_mapped_elf(
			locate_in_root(getpid(), request->path, RESOLVE_NO_SYMLINKS),
			request->inode);
	return fd;
}

static int perform(const struct request *request, const struct broker_mandate *mandate)
{
	switch (request->operation) {
	case OPERATION_OPEN_EVENT:
		if (request->event.index >= mandate->event_count)
			return -EINVAL;
		return open_event(&mandate->events[request->event.index], &request->event);
	case OPERATION_OPEN_MAPS:
		return open_proc(request->tid, "maps", O_RDONLY);
	case OPERATION_OPEN_MAPPED_FILE:
		return open_mapped_file(request);
	case OPERATION_OPEN_DEBUG_FILE:
		/* Many distributions fill their build-id directories with links. */
		return open_if_elf(
			locate_in_root(request->tid, request->path, RESOLVE_NO_MAGICLINKS), NULL);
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
