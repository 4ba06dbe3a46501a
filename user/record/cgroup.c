#include "record/cgroup.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#include "base/sysfs.h"
#include "process/procfs.h"

/* Enough for a terminal's scope or a service. Each of them is interrupted too. */
#define MOST_OUTSIDERS 8

/* Fields of /proc/PID/mountinfo. */
enum {
	MOUNT_ROOT = 3,
	MOUNT_POINT,
	MOUNT_REST
};

static char *cgroup_name_of(pid_t pid)
{
	g_autofree char *text = sysfs_text("/proc/%d/cgroup", pid);
	g_auto(GStrv) lines = g_strsplit(text ?: "", "\n", 0);

	for (char **line = lines; *line; line++) {
		if (g_str_has_prefix(*line, "0::"))
			return g_strdup(*line + strlen("0::"));
	}
	return NULL;
}

/* What is left of `name` below `ancestor`, or NULL if it lies elsewhere. */
static const char *below(const char *ancestor, const char *name)
{
	size_t length = strcmp(ancestor, "/") != 0 ? strlen(ancestor) : 0;

	if (strncmp(name, ancestor, length) != 0 || (name[length] && name[length] != '/'))
		return NULL;
	/* That is how a cgroup outside our cgroup namespace is named. */
	return g_str_has_prefix(name + length, "/..") ? NULL : name + length;
}

static char *find_directory(const char *name)
{
	g_autofree char *text = sysfs_text("/proc/self/mountinfo");
	g_auto(GStrv) lines = g_strsplit(text ?: "", "\n", 0);

	for (char **line = lines; *line; line++) {
		g_auto(GStrv) fields = g_strsplit(*line, " ", MOUNT_REST + 1);

		if (g_strv_length(fields) <= MOUNT_REST ||
		    !strstr(fields[MOUNT_REST], " - cgroup2 "))
			continue;

		g_autofree char *root = g_strcompress(fields[MOUNT_ROOT]);
		g_autofree char *mount_point = g_strcompress(fields[MOUNT_POINT]);
		const char *rest = below(root, name);

		if (rest)
			return g_strconcat(mount_point, rest, NULL);
	}
	return NULL;
}

/* Events on a cgroup also cover those below it. */
static bool is_crowded(const char *directory, GHashTable *insiders)
{
	g_autoptr(GPtrArray) pending = g_ptr_array_new_with_free_func(g_free);
	unsigned int outsiders = 0;

	g_ptr_array_add(pending, g_strdup(directory));
	for (size_t i = 0; i < pending->len && outsiders <= MOST_OUTSIDERS; i++) {
		const char *path = pending->pdata[i];
		g_autoptr(GDir) entries = g_dir_open(path, 0, NULL);

		if (!entries)
			continue;

		g_autofree char *text = sysfs_text("%s/cgroup.procs", path);
		g_auto(GStrv) pids = g_strsplit(text ?: "", "\n", 0);

		for (char **pid = pids; *pid; pid++)
			outsiders += !g_hash_table_contains(
				insiders, GINT_TO_POINTER(strtol(*pid, NULL, 10)));
		for (const char *name; (name = g_dir_read_name(entries));)
			g_ptr_array_add(pending, g_build_filename(path, name, NULL));
	}
	return outsiders > MOST_OUTSIDERS;
}

bool cgroup_holds(const struct cgroup *cgroup, const GArray *pids)
{
	array_for_each(const pid_t, pid, pids) {
		g_autofree char *name = cgroup_name_of(*pid);

		if (name && !below(cgroup->name, name))
			return false;
	}
	return true;
}

struct cgroup *cgroup_around(const GArray *pids)
{
	g_autofree char *name = cgroup_name_of(g_array_index(pids, pid_t, 0));
	g_autofree char *directory = name ? find_directory(name) : NULL;
	auto_fd int fd = directory ? open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;

	/* A container's root is named "/" too, but only the machine's has no type. */
	if (fd < 0 || faccessat(fd, "cgroup.type", F_OK, 0) < 0)
		return NULL;

	g_autoptr(GArray) family = procfs_family(pids);
	g_autoptr(GHashTable) insiders = g_hash_table_new(NULL, NULL);

	g_hash_table_add(insiders, GINT_TO_POINTER(getpid()));
	array_for_each(const pid_t, pid, family)
		g_hash_table_add(insiders, GINT_TO_POINTER(*pid));
	if (!cgroup_holds(&(struct cgroup){ fd, name }, family) || is_crowded(directory, insiders))
		return NULL;

	struct cgroup *cgroup = g_new(struct cgroup, 1);

	*cgroup = (struct cgroup){ g_steal_fd(&fd), g_steal_pointer(&name) };
	return cgroup;
}

void cgroup_destroy(struct cgroup *cgroup)
{
	if (!cgroup)
		return;
	close(cgroup->fd);
	g_free(cgroup->name);
	g_free(cgroup);
}
