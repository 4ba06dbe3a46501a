#include "record/broker/procfs.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "base/sysfs.h"

/* Task flags, from the kernel's include/linux/sched.h. */
#define PF_EXITING 0x00000004
#define PF_KTHREAD 0x00200000

/* Fields of /proc/PID/stat, counted from the one after the name. See proc(5). */
enum {
	STAT_PARENT = 1,
	STAT_FLAGS = 6,
	STAT_THREADS = 17,
	STAT_START = 19,
};

bool procfs_is_ours(void)
{
	g_autofree char *status = sysfs_text("/proc/self/status");
	g_autofree char *line = g_strdup_printf("\nNSpid:\t%d\n", getpid());

	/* The line has a number for each namespace from that of /proc down to ours. */
	return status && (strstr(status, line) || !strstr(status, "\nNSpid:"));
}

uint32_t procfs_pid_namespace(void)
{
	struct stat status;

	if (!stat("/proc/self/ns/pid", &status))
		return status.st_ino;
	/* A kernel without CONFIG_PID_NS has only the first. */
	return errno == ENOENT && !access("/proc/self/ns", F_OK) ? PROCFS_ROOT_PID_NAMESPACE : 0;
}

/* The number that follows `key` in `text`, which may be NULL. */
static int64_t number_after(const char *text, const char *key, int64_t if_absent)
{
	const char *line = text ? strstr(text, key) : NULL;

	return line ? strtoll(line + strlen(key), NULL, 10) : if_absent;
}

uint64_t procfs_context_switches(void)
{
	g_autofree char *text = sysfs_text("/proc/stat");

	return number_after(text, "\nctxt ", 0);
}

int procfs_state(pid_t pid, struct process_state *state)
{
	g_autofree char *text = sysfs_text("/proc/%d/stat", pid);
	/* The name may itself hold spaces and parentheses. */
	const char *name_end = text ? strrchr(text, ')') : NULL;

	if (!name_end || !name_end[1])
		return -ESRCH;

	g_auto(GStrv) fields = g_strsplit(name_end + 2, " ", STAT_START + 2);

	if (g_strv_length(fields) <= STAT_START)
		return -ESRCH;

	unsigned long flags = strtoul(fields[STAT_FLAGS], NULL, 10);

	*state = (struct process_state){
		.parent = (pid_t)strtol(fields[STAT_PARENT], NULL, 10),
		.start_ticks = strtoull(fields[STAT_START], NULL, 10),
		.threads = strtoul(fields[STAT_THREADS], NULL, 10),
		.leader_exited = flags & PF_EXITING,
		.is_kernel_thread = flags & PF_KTHREAD,
	};
	return 0;
}

bool process_state_is_alive(const struct process_state *state)
{
	return !state->leader_exited || state->threads > 1;
}

pid_t procfs_thread_group(pid_t tid)
{
	g_autofree char *text = sysfs_text("/proc/%d/status", tid);

	return (pid_t)number_after(text, "\nTgid:", -ESRCH);
}

static void append_numbered_entries(const char *path, GArray *numbers)
{
	g_autoptr(GDir) directory = g_dir_open(path, 0, NULL);

	for (const char *name; directory && (name = g_dir_read_name(directory));) {
		pid_t number = (pid_t)strtol(name, NULL, 10);

		if (number > 0)
			g_array_append_val(numbers, number);
	}
}

GArray *procfs_processes(void)
{
	GArray *pids = array_create(pid_t);

	append_numbered_entries("/proc", pids);
	return pids;
}

void procfs_threads(pid_t pid, GArray *tids)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/task", pid);

	append_numbered_entries(path, tids);
}

/* From each parent's pid to a GArray of its children. Few kernels have /proc/PID/children. */
static GHashTable *read_children(void)
{
	GHashTable *children =
		g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
	g_autoptr(GArray) everyone = procfs_processes();

	array_for_each(pid_t, pid, everyone) {
		struct process_state state;

		if (procfs_state(*pid, &state))
			continue;

		GArray *siblings = g_hash_table_lookup(children, GINT_TO_POINTER(state.parent));

		if (!siblings) {
			siblings = array_create(pid_t);
			g_hash_table_insert(children, GINT_TO_POINTER(state.parent), siblings);
		}
		g_array_append_val(siblings, *pid);
	}
	return children;
}

static void append_unseen(GArray *family, GHashTable *seen, const GArray *pids)
{
	array_for_each(const pid_t, pid, pids) {
		if (g_hash_table_add(seen, GINT_TO_POINTER(*pid)))
			g_array_append_val(family, *pid);
	}
}

GArray *procfs_family(const GArray *roots)
{
	g_autoptr(GHashTable) children = read_children();
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
	GArray *family = array_create(pid_t);

	g_hash_table_add(seen, GINT_TO_POINTER(getpid()));
	append_unseen(family, seen, roots);
	for (size_t i = 0; i < family->len; i++) {
		const GArray *offspring = g_hash_table_lookup(
			children, GINT_TO_POINTER(g_array_index(family, pid_t, i)));

		if (offspring)
			append_unseen(family, seen, offspring);
	}
	return family;
}
