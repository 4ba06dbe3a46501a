#include "record/cgroup.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#include "base/sysfs.h"
#include "broker/broker.h"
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

char *cgroup_directory(const char *name)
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

struct cgroup *cgroup_create(bool whole_machine)
{
	struct cgroup *cgroup = g_new(struct cgroup, 1);

	*cgroup = (struct cgroup){ whole_machine ? g_strdup(BROKER_WHOLE_MACHINE) : NULL, -1 };
	return cgroup;
}

void cgroup_point_at(struct cgroup *cgroup, const char *directory)
{
	fd_close(&cgroup->fd);
	g_free(cgroup->directory);
	cgroup->fd = directory ? open(directory, O_PATH | O_DIRECTORY | O_CLOEXEC) : -1;
	cgroup->directory = cgroup->fd < 0 ? NULL : g_strdup(directory);
}

bool cgroup_was_removed(const struct cgroup *cgroup)
{
	return cgroup->fd >= 0 && faccessat(cgroup->fd, "cgroup.procs", F_OK, 0) < 0 &&
	       errno == ENOENT;
}

/* Events on a cgroup also cover those below it. A process that we cannot see is listed as 0. */
static GArray *list_processes(const char *directory)
{
	g_autoptr(GPtrArray) pending = g_ptr_array_new_with_free_func(g_free);
	GArray *pids = g_array_new(false, false, sizeof(pid_t));

	g_ptr_array_add(pending, g_strdup(directory));
	for (size_t i = 0; i < pending->len; i++) {
		const char *path = pending->pdata[i];
		g_autoptr(GDir) entries = g_dir_open(path, 0, NULL);

		if (!entries)
			continue;

		g_autofree char *text = sysfs_text("%s/cgroup.procs", path);
		g_auto(GStrv) lines = g_strsplit(text ?: "", "\n", 0);

		for (char **line = lines; *line; line++)
			g_array_append_vals(pids, &(pid_t){ (pid_t)strtol(*line, NULL, 10) }, 1);
		for (const char *name; (name = g_dir_read_name(entries));)
			g_ptr_array_add(pending, g_build_filename(path, name, NULL));
	}
	return pids;
}

GArray *cgroup_processes(const struct cgroup *cgroup)
{
	return cgroup->fd < 0 ? procfs_processes() : list_processes(cgroup->directory);
}

static bool is_crowded(const struct cgroup *cgroup, const GArray *family)
{
	g_autoptr(GArray) pids = cgroup_processes(cgroup);

	/* The family is known to be in it, and so may we be. */
	unsigned int insiders = family->len;

	array_for_each(const pid_t, pid, pids)
		insiders += *pid == getpid();
	return pids->len > insiders + MOST_OUTSIDERS;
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
	auto_destroy(cgroup) struct cgroup *cgroup = cgroup_create(false);

	cgroup->name = cgroup_name_of(g_array_index(pids, pid_t, 0));

	g_autofree char *directory = cgroup->name ? cgroup_directory(cgroup->name) : NULL;

	cgroup_point_at(cgroup, directory);
	/* A container's root is named "/" too, but only the machine's has no type. */
	if (cgroup->fd < 0 || faccessat(cgroup->fd, "cgroup.type", F_OK, 0) < 0)
		return NULL;

	g_autoptr(GArray) family = procfs_family(pids);

	return !cgroup_holds(cgroup, family) || is_crowded(cgroup, family)
		       ? NULL
		       : g_steal_pointer(&cgroup);
}

void cgroup_destroy(struct cgroup *cgroup)
{
	if (!cgroup)
		return;
	cgroup_point_at(cgroup, NULL);
	g_free(cgroup->name);
	g_free(cgroup);
}
