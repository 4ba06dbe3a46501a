#include "record/target/scope.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/mapped_path.h"
#include "base/sysfs.h"
#include "record/broker/procfs.h"

static void add_family(GHashTable *names, pid_t pid, const struct process_state *state)
{
	g_hash_table_add(names, g_strdup_printf("family %d %" PRIu64, pid, state->start_ticks));
}

static void add_family_of(GHashTable *names, pid_t pid)
{
	struct process_state state;

	if (!procfs_state(pid, &state))
		add_family(names, pid, &state);
}

/* In both of these, `path` may be NULL. */
static void add_program(GHashTable *names, const char *path)
{
	if (path)
		g_hash_table_add(names, g_strdup_printf("program %.*s",
							(int)mapped_path_length(path), path));
}

static void add_typed_program(GHashTable *names, const char *path)
{
	g_autofree char *real = path ? realpath(path, NULL) : NULL;

	add_program(names, path);
	add_program(names, real);
}

static void add_unit(GHashTable *names, const char *unit)
{
	g_hash_table_add(names, g_strconcat("unit ", unit, NULL));
}

static void add_cgroup(GHashTable *names, const char *directory)
{
	g_autofree char *canonical = g_canonicalize_filename(directory, NULL);

	g_hash_table_add(names, g_strconcat("cgroup ", canonical, NULL));
}

/* A unit's cgroup bears its name. */
static void add_cgroup_and_above(GHashTable *names, const char *directory)
{
	g_autofree char *path = g_canonicalize_filename(directory, NULL);

	for (char *slash; (slash = strrchr(path, '/')) && slash != path; *slash = '\0') {
		add_cgroup(names, path);
		add_unit(names, slash + 1);
	}
}

struct scope *scope_create(const struct targets *targets)
{
	/* Containers that share a directory have the same pids and paths for different things. */
	struct scope scope = { targets->options->kernel
				       ? g_strdup("kernel")
				       : g_strdup_printf("%u", procfs_pid_namespace()),
			       string_set_create(), string_set_create() };
	const struct cgroup_target *cgroup = targets->cgroup;

	g_hash_table_add(scope.enclosing, g_strdup(SCOPE_EVERYTHING));
	if (target_kind_of(targets->options) >= TARGET_NAMESPACE)
		g_hash_table_add(scope.own, g_strdup(SCOPE_EVERYTHING));
	array_for_each(const pid_t, pid, targets->pids)
		add_family_of(scope.own, *pid);
	if (!target_is_attached(targets->options)) {
		g_autofree char *program = g_find_program_in_path(targets->options->command[0]);

		add_family_of(scope.own, targets->launch->pid);
		add_typed_program(scope.enclosing, program);
	}
	if (targets->program)
		add_typed_program(scope.own, targets->program->path);
	if (cgroup && cgroup->unit) {
		add_unit(scope.own, cgroup->unit);
	} else if (cgroup) {
		add_cgroup(scope.own, cgroup->start);
		add_cgroup_and_above(scope.enclosing, cgroup->start);
	}
	return g_memdup2(&scope, sizeof(scope));
}

void scope_destroy(struct scope *scope)
{
	if (!scope)
		return;
	g_free(scope->realm);
	g_hash_table_unref(scope->own);
	g_hash_table_unref(scope->enclosing);
	g_free(scope);
}

static void add_cgroups_of(GHashTable *names, pid_t pid, const char *hierarchy)
{
	g_autofree char *text = sysfs_text("/proc/%d/cgroup", pid);
	g_auto(GStrv) lines = g_strsplit(text ?: "", "\n", 0);

	for (char **line = lines; *line; line++) {
		if (!g_str_has_prefix(*line, "0::"))
			continue;

		g_autofree char *directory = g_strconcat(hierarchy, *line + strlen("0::"), NULL);

		add_cgroup_and_above(names, directory);
	}
}

/* Children are recorded with their parents, and so belong to the parents' programs too. */
static GHashTable *sets_holding(pid_t pid, const char *hierarchy)
{
	GHashTable *names = string_set_create();
	struct process_state state;

	if (hierarchy)
		add_cgroups_of(names, pid, hierarchy);
	for (; pid && !procfs_state(pid, &state); pid = state.parent) {
		g_autofree char *link = g_strdup_printf("/proc/%d/exe", pid);
		g_autofree char *program = g_file_read_link(link, NULL);

		add_family(names, pid, &state);
		add_program(names, program);
	}
	return names;
}

static gboolean is_in(void *name, void *unused, void *names)
{
	return g_hash_table_contains(names, name);
}

static gboolean move_to(void *name, void *unused, void *names)
{
	g_hash_table_add(names, name);
	return true;
}

void scope_add_current(const struct scope *scope, GHashTable *names)
{
	g_autoptr(GArray) everyone = procfs_processes();
	g_autofree char *hierarchy = cgroup_directory("/");

	array_for_each(const pid_t, pid, everyone) {
		g_autoptr(GHashTable) sets = sets_holding(*pid, hierarchy);

		if (*pid != getpid() && g_hash_table_find(sets, is_in, scope->own))
			g_hash_table_foreach_steal(sets, move_to, names);
	}
}
