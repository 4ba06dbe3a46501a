#include "record/discovery.h"

#include <fcntl.h>
#include <string.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/sysfs.h"
#include "base/watch.h"
#include "process/procfs.h"

/* Searches take at most one part in so many of a core: with a hint, and without. */
#define HINTED_GAP_PER_COST 200
#define UNHINTED_GAP_PER_COST 10000
#define SHORTEST_UNHINTED_GAP_NS (2 * NS_PER_SECOND)
#define LONGEST_CHARGE_NS (2 * NS_PER_SECOND)
/* A program is opened before its process shows it, by a time that has no bound. */
#define FIRST_FOLLOW_UP_NS (4 * NS_PER_MS)
#define FOLLOW_UP_GROWTH 8

static int check_program(const char *path)
{
	auto_fd int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	char start[2];

	if (g_file_test(path, G_FILE_TEST_IS_DIR))
		return log_error(-EISDIR, "--exe %s is a directory. Name the program in it.", path);
	if (fd >= 0 && pread(fd, start, sizeof(start), 0) == sizeof(start) &&
	    !memcmp(start, "#!", sizeof(start)))
		return log_error(-ENOEXEC,
				 "--exe %s is a script, which no process runs as its program. Name "
				 "its interpreter or the program that it starts, or use --unit.",
				 path);
	return 0;
}

static int locate_program(const char *typed, char **path)
{
	bool is_bare = !strchr(typed, '/') && !g_file_test(typed, G_FILE_TEST_IS_REGULAR);
	g_autofree char *found = is_bare ? g_find_program_in_path(typed) : g_strdup(typed);

	if (!found)
		return log_error(-ENOENT,
				 "there is no program %s here or in PATH. Give --exe its whole "
				 "path; the file need not exist yet.",
				 typed);

	int error = check_program(found);

	if (!error)
		*path = g_canonicalize_filename(found, NULL);
	return error;
}

int discovery_create(const char *program, struct discovery **result)
{
	char *path = NULL;
	int error = program ? locate_program(program, &path) : 0;

	if (error)
		return error;
	*result = g_new(struct discovery, 1);
	**result = (struct discovery){
		.program = path,
		.watch_fd = path ? watch_create() : -1,
		.watch = -1,
	};
	return 0;
}

void discovery_destroy(struct discovery *discovery)
{
	if (!discovery)
		return;
	fd_close(&discovery->watch_fd);
	g_free(discovery->program);
	g_free(discovery);
}

int discovery_fd(const struct discovery *discovery)
{
	/* Until the search that it has asked for, a hint has nothing to add. */
	return discovery->due_ns > discovery->allowed_ns ? discovery->watch_fd : -1;
}

static bool program_may_have_started(struct discovery *discovery)
{
	int before = discovery->watch;

	discovery->watch = inotify_add_watch(discovery->watch_fd, discovery->program, IN_OPEN);
	if (before >= 0 && before != discovery->watch)
		inotify_rm_watch(discovery->watch_fd, before);
	if (!watch_take(discovery->watch_fd) && before == discovery->watch)
		return false;
	discovery->follow_up_ns = FIRST_FOLLOW_UP_NS;
	return true;
}

/* Whoever enters a PID namespace takes a new pid in it. */
static bool process_may_have_started(struct discovery *discovery)
{
	int64_t before = discovery->last_pid;

	discovery->last_pid = sysfs_number(-1, "/proc/sys/kernel/ns_last_pid");
	return discovery->last_pid < 0 || discovery->last_pid != before;
}

void discovery_take_hints(struct discovery *discovery)
{
	if (discovery->program ? program_may_have_started(discovery)
			       : process_may_have_started(discovery))
		discovery->due_ns = MIN(discovery->due_ns, discovery->allowed_ns);
}

static uint64_t cpu_time_ns(const struct broker *broker)
{
	return clock_ns(CLOCK_THREAD_CPUTIME_ID) + broker_cpu_time_ns(broker);
}

static void plan_next_search(struct discovery *discovery, uint64_t cost_ns)
{
	uint64_t now_ns = clock_ns(CLOCK_MONOTONIC);
	uint64_t gap_ns = MAX(cost_ns * UNHINTED_GAP_PER_COST, SHORTEST_UNHINTED_GAP_NS);

	/* Without a watch no hint will come, as for a program in another container. */
	if (discovery->program && discovery->watch < 0)
		gap_ns = MAX(gap_ns / 4, NS_PER_SECOND);
	if (discovery->follow_up_ns >= gap_ns)
		discovery->follow_up_ns = 0;
	discovery->allowed_ns = now_ns + cost_ns * HINTED_GAP_PER_COST;
	discovery->due_ns =
		MAX(now_ns + (discovery->follow_up_ns ?: gap_ns), discovery->allowed_ns);
	discovery->follow_up_ns *= FOLLOW_UP_GROWTH;
}

GArray *discovery_search(struct discovery *discovery, struct broker *broker)
{
	discovery_take_hints(discovery);

	uint64_t before_ns = cpu_time_ns(broker);
	GArray *pids = discovery->program ? broker_find_program(broker) : procfs_processes();
	uint64_t after_ns = cpu_time_ns(broker);

	plan_next_search(discovery, after_ns > before_ns ? after_ns - before_ns : 0);
	return pids;
}

void discovery_charge(struct discovery *discovery, uint64_t cost_ns)
{
	discovery->allowed_ns += MIN(cost_ns * HINTED_GAP_PER_COST, LONGEST_CHARGE_NS);
	discovery->due_ns = MAX(discovery->due_ns, discovery->allowed_ns);
}
