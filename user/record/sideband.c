/* Record layouts are those of include/uapi/linux/perf_event.h. */
#include "record/sideband.h"

#include <poll.h>
#include <stddef.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <time.h>

#include "base/fd_array.h"
#include "base/log.h"
#include "base/sysfs.h"

#define RING_BYTES ((size_t)128 * 1024)

enum {
	EVENT_RING,
	EVENT_FOLLOW
};

struct ring {
	int cpu;
	int fd;
	struct perf_event_mmap_page *control;
	uint64_t last_time_ns;
	uint64_t lost;
};

struct sideband {
	struct broker *broker;
	uint32_t first_event;
	struct tracker *tracker;
	int epoll_fd;
	GArray *rings;		  /* struct ring, one for each CPU */
	GArray *followers;	  /* int: events on threads */
	GArray *cgroup_followers; /* int: events on a cgroup */
	GPtrArray *pending;	  /* union record *: read, but not yet known to be next in time */
	bool has_overflowed;
};

/* Each ends with its time. */
union record {
	struct perf_event_header header;
	struct {
		struct perf_event_header header;
		uint32_t pid, parent_pid, tid, parent_tid;
	} task;
	struct {
		struct perf_event_header header;
		uint32_t pid, tid;
		uint64_t start, size, file_offset;
		uint32_t device_major, device_minor;
		uint64_t inode, inode_generation;
		uint32_t protection, flags;
		char path[8];
	} mmap2;
	struct {
		struct perf_event_header header;
		uint64_t id, count;
	} lost;
};

void sideband_describe_events(struct broker_event events[SIDEBAND_EVENTS])
{
	struct perf_event_attr dummy = {
		.size = sizeof(dummy),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.sample_type = PERF_SAMPLE_TIME,
		.exclude_kernel = true,
		.exclude_hv = true,
		.sample_id_all = true,
		.use_clockid = true,
		.clockid = CLOCK_MONOTONIC,
	};
	struct perf_event_attr ring = dummy, follow = dummy;

	/* Rings belong to events on the broker, so that they outlive any target. */
	ring.disabled = true;
	ring.watermark = true;
	ring.wakeup_watermark = 1;
	/*
	 * Build ids are not asked for: the kernel would then mark the records of every other
	 * profiler of these processes as holding one, too.
	 */
	follow.inherit = follow.task = follow.comm = follow.comm_exec = true;
	follow.mmap = follow.mmap2 = true;
	events[EVENT_RING] = (struct broker_event){ .attr = ring, .program_fd = -1 };
	events[EVENT_FOLLOW] = (struct broker_event){ .attr = follow, .program_fd = -1 };
}

static int add_ring(struct sideband *sideband, int cpu)
{
	struct event_request request = { .index = sideband->first_event + EVENT_RING, .cpu = cpu };
	auto_fd int fd = broker_open_event(sideband->broker, &request);

	if (fd < 0)
		return fd;
	if (epoll_ctl(sideband->epoll_fd, EPOLL_CTL_ADD, fd,
		      &(struct epoll_event){ .events = EPOLLIN }) < 0)
		return -errno;

	void *memory =
		mmap(NULL, getpagesize() + RING_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	if (memory == MAP_FAILED)
		return -errno;
	g_array_append_vals(sideband->rings,
			    &(struct ring){ .cpu = cpu, .fd = g_steal_fd(&fd), .control = memory },
			    1);
	return 0;
}

static void ring_clear(void *pointer)
{
	struct ring *ring = pointer;

	munmap(ring->control, getpagesize() + RING_BYTES);
	close(ring->fd);
}

int sideband_create(struct broker *broker, uint32_t first_event, struct tracker *tracker,
		    struct sideband **result)
{
	auto_destroy(sideband) struct sideband *sideband = g_new(struct sideband, 1);
	/* Offline ones too, since they may come online. */
	g_autofree char *present = sysfs_text("/sys/devices/system/cpu/present");
	g_autoptr(GArray) cpus = present ? sysfs_parse_list(present) : NULL;

	*sideband = (struct sideband){
		.broker = broker,
		.first_event = first_event,
		.tracker = tracker,
		.epoll_fd = epoll_create1(EPOLL_CLOEXEC),
		.rings = g_array_new(false, false, sizeof(struct ring)),
		.followers = fd_array_create(),
		.cgroup_followers = fd_array_create(),
		.pending = g_ptr_array_new_with_free_func(g_free),
	};
	g_array_set_clear_func(sideband->rings, ring_clear);
	if (!cpus)
		return log_error(-ENOENT, "cannot list the CPUs. Mount /sys.");
	array_for_each(const int, cpu, cpus) {
		int error = add_ring(sideband, *cpu);

		if (error)
			return log_error(error,
					 "cannot set up a perf ring for CPU %d: %s. Raise `ulimit "
					 "-l` or kernel.perf_event_mlock_kb.",
					 *cpu, g_strerror(-error));
	}
	*result = g_steal_pointer(&sideband);
	return 0;
}

void sideband_destroy(struct sideband *sideband)
{
	if (!sideband)
		return;
	g_array_unref(sideband->followers);
	g_array_unref(sideband->cgroup_followers);
	g_array_unref(sideband->rings);
	g_ptr_array_unref(sideband->pending);
	fd_close(&sideband->epoll_fd);
	g_free(sideband);
}

/* One event for each CPU, because the kernel gives no ring to an inherited event on all of them. */
static int follow(struct sideband *sideband, pid_t tid, const char *cgroup, GArray *followers)
{
	array_for_each(const struct ring, ring, sideband->rings) {
		struct event_request request = {
			.index = sideband->first_event + EVENT_FOLLOW,
			.tid = tid,
			.cpu = ring->cpu,
		};
		int fd = cgroup ? broker_open_cgroup_event(sideband->broker, &request, cgroup)
				: broker_open_event(sideband->broker, &request);

		/* An offline CPU takes events only for threads. */
		if (fd == -ENODEV)
			continue;
		if (fd < 0)
			return fd;
		g_array_append_val(followers, fd);
		if (ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring->fd) < 0)
			return -errno;
	}
	return 0;
}

int sideband_follow(struct sideband *sideband, pid_t tid)
{
	return follow(sideband, tid, NULL, sideband->followers);
}

size_t sideband_follow_mark(const struct sideband *sideband)
{
	return sideband->followers->len;
}

void sideband_unfollow(struct sideband *sideband, size_t mark)
{
	g_array_set_size(sideband->followers, mark);
}

int sideband_follow_cgroup(struct sideband *sideband, const char *directory)
{
	g_autoptr(GArray) old = sideband->cgroup_followers;

	sideband->cgroup_followers = fd_array_create();
	return directory ? follow(sideband, 0, directory, sideband->cgroup_followers) : 0;
}

/* An event hangs up when its thread has ended, and all that inherited from it. */
void sideband_forget_ended(struct sideband *sideband)
{
	for (size_t i = sideband->followers->len; i--;) {
		struct pollfd follower = { .fd = g_array_index(sideband->followers, int, i) };

		if (poll(&follower, 1, 0) > 0)
			g_array_remove_index_fast(sideband->followers, i);
	}
	/* Polling has taken the rings' wake-ups. */
	sideband_read(sideband);
}

int sideband_fd(const struct sideband *sideband)
{
	return sideband->epoll_fd;
}

uint64_t sideband_lost(const struct sideband *sideband)
{
	uint64_t lost = 0;

	array_for_each(const struct ring, ring, sideband->rings)
		lost += ring->lost;
	return lost;
}

static uint64_t record_time(const union record *record)
{
	return ((const uint64_t *)record)[record->header.size / sizeof(uint64_t) - 1];
}

/*
 * The kernel reports a loss only with the next record that fits, which may never come. So a ring
 * without room for the largest record is taken to have overflowed.
 */
static bool may_have_overflowed(uint64_t used_bytes)
{
	return used_bytes > RING_BYTES - PATH_MAX - 2 * sizeof(union record);
}

static void read_ring(struct sideband *sideband, struct ring *ring)
{
	const char *data = (const char *)ring->control + ring->control->data_offset;
	uint64_t head = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
	uint64_t tail = ring->control->data_tail;

	sideband->has_overflowed |= may_have_overflowed(head - tail);
	while (tail < head) {
		size_t offset = tail % RING_BYTES;
		size_t size = ((const struct perf_event_header *)(data + offset))->size;
		size_t before_wrap = MIN(size, RING_BYTES - offset);
		union record *record = g_malloc(MAX(size, sizeof(*record)));

		memcpy(record, data + offset, before_wrap);
		memcpy((char *)record + before_wrap, data, size - before_wrap);
		g_ptr_array_add(sideband->pending, record);
		tail += size;
		if (record->header.type == PERF_RECORD_LOST) {
			ring->lost += record->lost.count;
			sideband->has_overflowed = true;
		}
		ring->last_time_ns = record_time(record);
	}
	__atomic_store_n(&ring->control->data_tail, tail, __ATOMIC_RELEASE);
}

static void apply_mapping(struct tracker *tracker, const union record *record)
{
	struct mapping_report report = {
		.pid = (pid_t)record->mmap2.pid,
		.tid = (pid_t)record->mmap2.tid,
		.start = record->mmap2.start,
		.end = record->mmap2.start + record->mmap2.size,
		.file_offset = record->mmap2.file_offset,
		.device_major = record->mmap2.device_major,
		.device_minor = record->mmap2.device_minor,
		.inode = record->mmap2.inode,
		.inode_generation = record->mmap2.inode_generation,
		.mapped_ns = record_time(record),
		.path = (const char *)record + offsetof(union record, mmap2.path),
	};

	tracker_map(tracker, &report, record_time(record));
}

static void apply(struct tracker *tracker, const union record *record)
{
	pid_t pid = (pid_t)record->task.pid;

	/* A cgroup may hold processes that have no pid in our namespace. */
	if (pid <= 0)
		return;
	switch (record->header.type) {
	case PERF_RECORD_FORK:
		if (record->task.pid == record->task.tid)
			tracker_fork(tracker, (pid_t)record->task.parent_pid, pid,
				     record_time(record));
		break;
	case PERF_RECORD_EXIT:
		tracker_thread_exit(tracker, pid, (pid_t)record->task.tid, record_time(record));
		break;
	case PERF_RECORD_COMM:
		if (record->header.misc & PERF_RECORD_MISC_COMM_EXEC)
			tracker_exec(tracker, pid, record_time(record));
		break;
	case PERF_RECORD_MMAP2:
		apply_mapping(tracker, record);
		break;
	default:
		break;
	}
}

static int compare_times(const void *a, const void *b)
{
	return COMPARE(record_time(*(union record *const *)a),
		       record_time(*(union record *const *)b));
}

/* Returns the time of the newest record so far. */
static uint64_t read_rings(struct sideband *sideband)
{
	uint64_t newest_ns = 0;

	array_for_each(struct ring, ring, sideband->rings) {
		read_ring(sideband, ring);
		newest_ns = MAX(newest_ns, ring->last_time_ns);
	}
	return newest_ns;
}

void sideband_read(struct sideband *sideband)
{
	GPtrArray *pending = sideband->pending;
	size_t applied = 0;

	/*
	 * A fork can reach a ring that we have passed, and its child's exec one that we have not. A
	 * second pass finds whatever came before the newest record of the first.
	 */
	uint64_t complete_ns = read_rings(sideband);

	read_rings(sideband);
	g_ptr_array_sort(pending, compare_times);
	while (applied < pending->len && record_time(pending->pdata[applied]) <= complete_ns)
		apply(sideband->tracker, pending->pdata[applied++]);
	g_ptr_array_remove_range(pending, 0, applied);

	if (sideband->has_overflowed)
		tracker_recover(sideband->tracker);
	sideband->has_overflowed = false;
}
