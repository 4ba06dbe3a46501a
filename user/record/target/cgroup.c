#include "record/target/cgroup.h"

#include <fcntl.h>
#include <string.h>

#include "base/permissions.h"
#include "base/sysfs.h"

/* Fields of /proc/PID/mountinfo. */
enum {
	MOUNT_ROOT = 3,
	MOUNT_POINT,
	MOUNT_REST
};

/* What is left of `name` below `ancestor`, or NULL if it lies elsewhere. */
static const char *below(const char *ancestor, const char *name)
{
	size_t length = strcmp(ancestor, "/") != 0 ? strlen(ancestor) : 0;

	if (!path_is_within(name, ancestor))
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

bool cgroup_has_hidden_processes(const struct cgroup *cgroup)
{
	g_autoptr(GPtrArray) pending = owning_list_create();

	g_ptr_array_add(pending, g_strdup(cgroup->directory));
	for (size_t i = 0; i < pending->len; i++) {
		const char *path = pending->pdata[i];
		g_autoptr(GDir) entries = g_dir_open(path, 0, NULL);

		if (!entries)
			continue;

		g_autofree char *text = sysfs_text("%s/cgroup.procs", path);
		g_auto(GStrv) pids = g_strsplit(text ?: "", "\n", 0);

		if (g_strv_contains((const char *const *)pids, "0"))
			return true;
		for (const char *name; (name = g_dir_read_name(entries));)
			g_ptr_array_add(pending, g_build_filename(path, name, NULL));
	}
	return false;
}
