#include "record/directory.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "base/cleanup.h"

struct created {
	int parent_fd;
	const char *name;
};

static void created_clear(void *created)
{
	close(((struct created *)created)->parent_fd);
}

/* Moves `*fd` down to `name`. What we create is never reached through a link put in its place. */
static int descend(int *fd, const char *name, const struct user *owner, GArray *created)
{
	auto_fd int parent = g_steal_fd(fd);

	if (mkdirat(parent, name, 0777) < 0) {
		int reason = errno;

		*fd = openat(parent, name, O_PATH | O_DIRECTORY | O_CLOEXEC);
		return *fd >= 0 ? 0 : errno == ENOENT ? -reason : -errno;
	}
	*fd = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	g_array_append_vals(created, &(struct created){ g_steal_fd(&parent), name }, 1);
	if (*fd < 0 ||
	    (owner && owner->uid != geteuid() && fchown(*fd, owner->uid, owner->gid) < 0))
		return -errno;
	return 0;
}

static int check_usable(const char *path)
{
	return access(path, W_OK | X_OK) < 0 ? -errno : 0;
}

/* For `owner`, or for ourselves if that is NULL. */
static int create(const char *path, const struct user *owner)
{
	g_auto(GStrv) names = g_strsplit(path, "/", 0);
	g_autoptr(GArray) created = array_create(struct created);
	auto_fd int fd = open(*path == '/' ? "/" : ".", O_PATH | O_DIRECTORY | O_CLOEXEC);
	int error = fd < 0 ? -errno : 0;

	g_array_set_clear_func(created, created_clear);
	for (char **name = names; *name && !error; name++) {
		if (**name)
			error = descend(&fd, *name, owner, created);
	}
	/* Root can always use it, even where the recorder, having no capabilities, cannot look. */
	if (!error && owner && owner->uid && created->len &&
	    !user_try(owner, check_usable, path, &error, NULL))
		error = -ECANCELED;
	for (size_t i = created->len; error && i--;) {
		const struct created *entry = &g_array_index(created, struct created, i);

		unlinkat(entry->parent_fd, entry->name, AT_REMOVEDIR);
	}
	return error;
}

static int create_for_ourselves(const char *path)
{
	return create(path, NULL);
}

bool directory_enter(const char *path, struct user *owner, bool owner_was_named, GError **error)
{
	struct stat status;
	int result;

	if (!user_try(owner, create_for_ourselves, path, &result, error))
		return false;
	if (result == -EACCES)
		result = create(path, owner);
	if (result)
		return fail_with(error,
				 "user %u cannot use %s as the output directory: %s. Name another "
				 "with -o%s.",
				 owner->uid, path, g_strerror(-result),
				 result == -EACCES ? ", or another user with --user" : "");
	if (chdir(path) < 0 || stat(".", &status) < 0)
		return fail_with(error,
				 "cannot use %s as the output directory: %m. Name another with -o.",
				 path);
	/* Without capabilities, root could not write there. */
	if (!owner->uid && !owner_was_named && status.st_uid) {
		user_deinit(owner);
		*owner = (struct user){ .uid = status.st_uid, .gid = status.st_gid };
	}
	return true;
}
