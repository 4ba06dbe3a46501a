#include "record/target/program_target.h"

#include <fcntl.h>
#include <string.h>

enum {
	PATH_AS_TYPED,
	PATH_WITHOUT_LINKS
};

static bool check_program(const char *path, GError **error)
{
	auto_fd int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	char start[2];

	if (g_file_test(path, G_FILE_TEST_IS_DIR))
		return fail_with(error, "--exe %s is a directory. Name the program in it.", path);
	if (fd >= 0 && pread(fd, start, sizeof(start), 0) == sizeof(start) &&
	    !memcmp(start, "#!", sizeof(start)))
		return fail_with(error,
				 "--exe %s is a script, which no process runs as its program. Name "
				 "its interpreter or the program that it starts, or use --unit.",
				 path);
	return true;
}

bool program_target_create(const char *typed, struct program_target **target, GError **error)
{
	bool is_bare = !strchr(typed, '/') && !g_file_test(typed, G_FILE_TEST_IS_REGULAR);
	g_autofree char *found = is_bare ? g_find_program_in_path(typed) : g_strdup(typed);

	if (!found)
		return fail_with(error,
				 "there is no program %s here or in PATH. Give --exe its whole "
				 "path; the file need not exist yet.",
				 typed);
	if (!check_program(found, error))
		return false;

	g_autofree char *path = g_canonicalize_filename(found, NULL);

	if (strlen(path) >= KERNEL_PATH_BYTES)
		return fail_with(error,
				 "the path of --exe has %zu bytes, and may have %d. Use --pid.",
				 strlen(path), KERNEL_PATH_BYTES - 1);
	*target = g_new0(struct program_target, 1);
	(*target)->path = g_steal_pointer(&path);
	return true;
}

void program_target_destroy(struct program_target *target)
{
	if (!target)
		return;
	g_free(target->path);
	g_free(target->real_path);
	g_free(target);
}

/* Returns whether they lead elsewhere than before. */
static bool follow_links(struct program_target *target, struct broker *broker,
			 struct membership *membership)
{
	g_autofree char *real_path = broker_resolve_program(broker);

	if (!real_path || !g_strcmp0(real_path, target->real_path))
		return false;
	membership_set_program(membership, PATH_WITHOUT_LINKS, real_path);
	g_free(target->real_path);
	target->real_path = g_steal_pointer(&real_path);
	return true;
}

/* After BPF has the path, so that no exec falls between the two. */
static bool add_running(struct broker *broker, struct membership *membership)
{
	g_autoptr(GArray) pids = broker_find_program(broker);

	membership_add_families(membership, pids);
	return pids->len;
}

bool program_target_start(struct program_target *target, struct broker *broker,
			  struct membership *membership)
{
	membership_set_program(membership, PATH_AS_TYPED, target->path);
	follow_links(target, broker, membership);
	return add_running(broker, membership);
}

void program_target_update(struct program_target *target, struct broker *broker,
			   struct membership *membership)
{
	if (follow_links(target, broker, membership))
		add_running(broker, membership);
}
