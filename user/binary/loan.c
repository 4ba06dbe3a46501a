#include "binary/loan.h"

#include <sys/stat.h>

#include "base/clock.h"
#include "base/read.h"

struct loan {
	struct binary *binary;
};

static char *describe_files(const struct binary *binary)
{
	const int fds[] = { binary->fd, binary->debug.fd, binary->supplement.fd };
	GString *description = g_string_new(NULL);
	struct stat status;

	for (size_t i = 0; i < G_N_ELEMENTS(fds); i++) {
		if (fds[i] >= 0 && !fstat(fds[i], &status))
			g_string_append_printf(description, "%ju:%ju:%jd:%jd ",
					       (uintmax_t)status.st_dev, (uintmax_t)status.st_ino,
					       (intmax_t)status.st_size,
					       (intmax_t)timespec_ns(status.st_mtim));
	}
	return g_string_free(description, false);
}

static void close_files(struct binary *binary)
{
	fd_close(&binary->fd);
	fd_close(&binary->debug.fd);
	fd_close(&binary->supplement.fd);
}

void binary_release_files(struct binary *binary)
{
	if (!binary || binary->fd < 0)
		return;
	g_free(binary->released_as);
	binary->released_as = describe_files(binary);
	close_files(binary);
}

void loan_destroy(struct loan *loan)
{
	if (loan)
		close_files(loan->binary);
	g_free(loan);
}

/* `path` is NULL for a debug file that the binary does without. */
static bool reopen(const char *path, int *fd, GError **error)
{
	if (!path)
		return true;

	int result = open_regular_file(path);

	if (result < 0)
		return fail_as(error, FAILURE_CHANGED,
			       "%s can no longer be read: %s. Try again, or name a copy of it.",
			       path, g_strerror(-result));
	*fd = result;
	return true;
}

bool binary_borrow_files(struct binary *binary, struct loan **result, GError **error)
{
	if (!binary || binary->fd >= 0)
		return true;

	auto_ptr(loan) loan = g_memdup2(&(struct loan){ binary }, sizeof(*loan));

	if (!descriptors_check_spare(error) || !reopen(binary->path, &binary->fd, error) ||
	    !reopen(binary->debug.path, &binary->debug.fd, error) ||
	    !reopen(binary->supplement.path, &binary->supplement.fd, error))
		return false;

	g_autofree char *description = describe_files(binary);

	if (g_strcmp0(description, binary->released_as) != 0)
		return fail_as(
			error, FAILURE_CHANGED,
			"%s or its debug file changed while it was being read. Try again, or "
			"name a copy of it.",
			binary->path);
	*result = g_steal_pointer(&loan);
	return true;
}
