#include "record/target/cgroup_target.h"

#include <limits.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/vfs.h>

/* inotify is only a hint to look again, since a user may run out of instances or watches. */
#define UPDATES_PER_SEARCH 10
#define COMES_OR_GOES (IN_CREATE | IN_DELETE | IN_ONLYDIR)

/* Discards the waiting events. Returns whether there were any. */
static bool watch_take(int fd)
{
	char events[16 * (sizeof(struct inotify_event) + NAME_MAX + 1)];

	return read(fd, events, sizeof(events)) > 0;
}

static struct cgroup_target *create(const char *start, char *title, char *unit)
{
	struct cgroup_target *target = g_new(struct cgroup_target, 1);

	*target = (struct cgroup_target){ { NULL, -1 }, title, g_strdup(start), unit };
	target->watch_fd = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
	return target;
}

void cgroup_target_destroy(struct cgroup_target *target)
{
	if (!target)
		return;
	fd_close(&target->watch_fd);
	cgroup_point_at(&target->cgroup, NULL);
	g_free(target->title);
	g_free(target->start);
	g_free(target->unit);
	g_free(target);
}

static bool explain_no_hierarchy(const char *option, GError **error)
{
	return fail_with(error,
			 "%s needs cgroup v2, which is not mounted here. Mount it, or use --exe or "
			 "--pid; in a container, --all.",
			 option);
}

/* The real path of a cgroup's directory, or of the one that holds a cgroup's file. */
static char *resolve(const char *path)
{
	char real[PATH_MAX];
	struct statfs system;

	if (!path || !realpath(path, real) || statfs(real, &system) < 0 ||
	    system.f_type != CGROUP2_SUPER_MAGIC)
		return NULL;
	if (g_file_test(real, G_FILE_TEST_IS_DIR))
		return g_strdup(real);
	return g_str_has_suffix(real, "/cgroup.procs") ? g_path_get_dirname(real) : NULL;
}

static char *resolve_name(const char *name)
{
	g_autofree char *rooted = g_strconcat("/", name + (name[0] == '/'), NULL);
	g_autofree char *directory = cgroup_directory(rooted);

	return resolve(directory);
}

/* perf takes a name for each event, as in `-G web,web`. */
static char *without_repeats(const char *list)
{
	g_auto(GStrv) names = g_strsplit(list, ",", 0);

	for (char **name = names; *name; name++) {
		if (strcmp(*name, names[0]) != 0)
			return g_strdup(list);
	}
	return g_strdup(names[0]);
}

bool cgroup_target_from_path(const char *typed, struct cgroup_target **target, GError **error)
{
	static const char usual_mount[] = "/sys/fs/cgroup/", line_start[] = "0::";
	g_autofree char *text = g_strstrip(without_repeats(typed));
	const char *path = text + (g_str_has_prefix(text, line_start) ? strlen(line_start) : 0);
	/* "." is the working directory, as for any other program, and not the root. */
	g_autofree char *directory = path[0] == '.' || !path[0] ? NULL : resolve_name(path);
	g_autofree char *hierarchy = cgroup_directory("/");

	directory = directory ?: resolve(path);
	/* Beside v1, the hierarchy is mounted further down. */
	if (!directory && g_str_has_prefix(path, usual_mount))
		directory = resolve_name(path + strlen(usual_mount));
	if (!directory && !hierarchy)
		return explain_no_hierarchy("--cgroup", error);
	if (!directory)
		return fail_with(error,
				 "there is no cgroup %s in %s. Take its name from the 0:: line of "
				 "/proc/PID/cgroup, or use --unit, which waits for a service.",
				 path, hierarchy);
	*target = create(directory, g_strconcat("cgroup ", directory, NULL), NULL);
	return true;
}

/* As systemctl reads a name; see systemd.unit(5). */
static char *full_unit_name(const char *name)
{
	static const char types[] =
		"\\.(service|scope|slice|socket|mount|swap|target|timer|path|device|automount)$";
	GString *unit = g_string_new(NULL);

	for (const char *c = name; *c; c++) {
		if (g_ascii_isalnum(*c) || strchr(":_.-@\\", *c))
			g_string_append_c(unit, *c);
		else if (*c == '/')
			g_string_append_c(unit, '-');
		else
			g_string_append_printf(unit, "\\x%02x", (unsigned char)*c);
	}
	if (!g_regex_match_simple(types, unit->str, 0, 0))
		g_string_append(unit, ".service");
	return g_string_free(unit, false);
}

/* An alias, such as sshd for ssh, is a link to the unit's file. The cgroup has the file's name. */
static char *resolve_alias(const char *unit)
{
	static const char *const directories[] = { "/etc", "/run", "/usr/lib", "/lib" };

	for (size_t i = 0; i < G_N_ELEMENTS(directories); i++) {
		g_autofree char *file =
			g_build_filename(directories[i], "systemd/system", unit, NULL);
		char real[PATH_MAX];

		if (!realpath(file, real))
			continue;

		const char *name = strrchr(real, '/') + 1;
		/* A masked unit leads to /dev/null, and an instance may lead to its template. */
		bool is_alias = g_str_has_suffix(name, strrchr(unit, '.')) && !strstr(name, "@.");

		return g_strdup(is_alias ? name : unit);
	}
	return g_strdup(unit);
}

static bool check_unit(const char *typed, const char *unit, GError **error)
{
	if (strpbrk(typed, "*?[") || typed[0] == '/')
		return fail_with(error,
				 "--unit takes one unit's name, which %s is not. Name a slice for "
				 "several, or use --cgroup for a path.",
				 typed);
	if (g_regex_match_simple("\\.(target|timer|path|device|automount|socket)$", unit, 0, 0))
		return fail_with(error,
				 "%s runs no program of its own. Name the service that it starts.",
				 unit);
	return true;
}

/* All instances of a template are in one slice, unless they ask for another. */
static char *slice_of_template(const char *unit)
{
	g_autofree char *prefix = g_strndup(unit, strcspn(unit, "@"));
	g_autoptr(GString) escaped = g_string_new(prefix);

	g_string_replace(escaped, "\\", "\\x5c", 0);
	g_string_replace(escaped, "-", "\\x2d", 0);
	return g_strdup_printf("system-%s.slice", escaped->str);
}

bool cgroup_target_from_unit(const char *name, struct cgroup_target **target, GError **error)
{
	g_autofree char *hierarchy = cgroup_directory("/");
	g_autofree char *root = resolve(hierarchy);
	g_autofree char *stripped = g_strstrip(g_strdup(name));
	g_autofree char *full = full_unit_name(stripped);

	if (!check_unit(stripped, full, error))
		return false;
	if (!root)
		return explain_no_hierarchy("--unit", error);
	if (!strcmp(full, "-.slice"))
		return cgroup_target_from_path("/", target, error);

	char *unit =
		g_str_has_suffix(full, "@.service") ? slice_of_template(full) : resolve_alias(full);

	*target = create(root, g_strdup(unit), unit);
	return true;
}

/*
 * Looks only in slices: below a unit, its own processes may make cgroups of any name. Each slice is
 * watched before it is read, so nothing can slip in between.
 */
static char *find_unit(const struct cgroup_target *target)
{
	g_autoptr(GPtrArray) slices = owning_list_create();

	g_ptr_array_add(slices, g_strdup(target->start));
	for (size_t i = 0; i < slices->len; i++) {
		const char *slice = slices->pdata[i];

		inotify_add_watch(target->watch_fd, slice, COMES_OR_GOES);

		g_autoptr(GDir) entries = g_dir_open(slice, 0, NULL);

		for (const char *name; entries && (name = g_dir_read_name(entries));) {
			/* systemd puts _ before a name that could be a controller's file. */
			if (!strcmp(name + (name[0] == '_'), target->unit))
				return g_build_filename(slice, name, NULL);
			if (g_str_has_suffix(name, ".slice"))
				g_ptr_array_add(slices, g_build_filename(slice, name, NULL));
		}
	}
	return NULL;
}

static char *find_path(const struct cgroup_target *target)
{
	for (const char *slash = target->start; (slash = strchr(slash + 1, '/'));) {
		g_autofree char *ancestor = g_strndup(target->start, slash - target->start);

		inotify_add_watch(target->watch_fd, ancestor, COMES_OR_GOES);
	}
	return g_strdup(target->start);
}

bool cgroup_target_update(struct cgroup_target *target)
{
	struct cgroup *cgroup = &target->cgroup;
	bool existed = cgroup->directory;
	bool is_hinted = watch_take(target->watch_fd);

	if (existed ? !cgroup_was_removed(cgroup)
		    : !is_hinted && target->quiet_updates++ % UPDATES_PER_SEARCH)
		return false;

	g_autofree char *directory = target->unit ? find_unit(target) : find_path(target);

	cgroup_point_at(cgroup, directory);
	return existed || cgroup->directory;
}
