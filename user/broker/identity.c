#include "broker/identity.h"

#include <linux/fs.h>
#include <linux/magic.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/sysmacros.h>
#include <sys/vfs.h>

#include "base/clock.h"
#include "base/sysfs.h"

static bool is_after_mapping(struct timespec time, const struct request *request)
{
	if (!request->mapped_ns)
		return false;

	/* In this order, so that a pause between the two cannot make the mapping seem older. */
	uint64_t age_ns = clock_ns(CLOCK_MONOTONIC) - request->mapped_ns;

	return time.tv_sec * NS_PER_SECOND + time.tv_nsec > clock_ns(CLOCK_REALTIME) - age_ns;
}

/* Not every file system has generations, and /proc/PID/maps shows none. */
static bool generation_differs(int fd, const struct request *request)
{
	long generation = 0;

	return request->inode_generation && !ioctl(fd, FS_IOC_GETVERSION, &generation) &&
	       (uint32_t)generation != (uint32_t)request->inode_generation;
}

static bool shares_our_mounts(pid_t tid)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/ns/mnt", tid);
	struct stat theirs, ours;

	return !stat(path, &theirs) && !stat("/proc/self/ns/mnt", &ours) &&
	       theirs.st_ino == ours.st_ino;
}

/* On btrfs and overlayfs, the device of a mapping is not the one that stat gives. */
static bool maps_with_device(int fd, dev_t device)
{
	void *page = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE, fd, 0);

	if (page == MAP_FAILED)
		return false;

	g_autofree char *maps = sysfs_text("/proc/self/maps");
	g_autofree char *line =
		g_strdup_printf("%08lx ---p 00000000 %02x:%02x ",
				(unsigned long)page + getpagesize(), major(device), minor(device));

	munmap(page, 1);
	return maps && strstr(maps, line);
}

static bool is_on_device(int fd, const struct stat *status, dev_t device)
{
	struct statfs system;

	if (status->st_dev == device || maps_with_device(fd, device))
		return true;
	/* Some kernels report the disk below an overlay, which nothing else reveals. */
	return major(device) && !fstatfs(fd, &system) && system.f_type == OVERLAYFS_SUPER_MAGIC;
}

bool identity_matches(int fd, const struct request *request, enum route route)
{
	struct stat status;

	if (fstat(fd, &status) < 0 || generation_differs(fd, request))
		return false;
	/* Unlinking changes the ctime too, and must not cost us a file that is still mapped. */
	if (is_after_mapping(status.st_ctim, request) &&
	    (route != ROUTE_MAP_FILES || is_after_mapping(status.st_mtim, request)))
		return false;
	return route != ROUTE_OUR_ROOT || is_on_device(fd, &status, request->device) ||
	       shares_our_mounts(request->tid);
}
