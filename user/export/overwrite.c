#include "export/overwrite.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "base/output_file.h"
#include "base/read.h"
#include "counts/file.h"

/* Room for the longest mangled name, with which a profile in text may start. */
#define START_BYTES (1 << 20)

static bool is_among(const char *path, const GPtrArray *others)
{
	ptr_array_for_each(const char, other, others) {
		if (output_is_same_file(path, strcmp(other, "-") ? other : "/dev/stdin"))
			return true;
	}
	return false;
}

static bool is_input(const struct input_options *input, const char *path)
{
	g_autofree char *directory = g_path_get_dirname(path);

	/* perf record --threads writes a directory, in which a new file would count too. */
	if (g_regex_match_simple("(^|/)data(\\.[0-9]+)?$", path, G_REGEX_RAW, 0) &&
	    is_among(directory, input->names))
		return true;
	return is_among(path, input->names) || is_among(path, input->lists) ||
	       is_among(path, input->binaries);
}

/* Markup is left out, since a page that is not ours is somebody's work. */
static bool is_plain_text(GBytes *start)
{
	size_t size;
	const char *bytes = g_bytes_get_data(start, &size);

	return !memchr(bytes, '\0', size) && !memchr(bytes, '<', size);
}

static bool check_contents(const struct output_kind *kind, const char *path, const char *target,
			   GError **error)
{
	auto_fd int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	g_autofree char *bytes = g_malloc(START_BYTES);
	ssize_t size = fd < 0 ? -1 : read_fully(fd, bytes, START_BYTES);

	if (size < 0)
		return fail_with(
			error,
			"%s cannot be read to see whether it is %s: %m. %s, or remove it first.",
			path, kind->noun, kind->remedy);

	g_autoptr(GBytes) start = g_bytes_new_static(bytes, size);

	if (!size || kind->starts_like_one(start) ||
	    (kind->is_named_like_one && kind->is_named_like_one(target) && is_plain_text(start)))
		return true;
	return fail_with(error, "%s exists and is not %s, so it stays. %s, or remove it first.",
			 path, kind->noun, kind->remedy);
}

bool overwrite_refuse_input(const struct output_kind *kind, const char *path, GError **error)
{
	return fail_with(error, "%s is one of the inputs. %s.", path, kind->remedy);
}

bool overwrite_check(const struct output_kind *kind, const struct input_options *input,
		     const char *path, GError **error)
{
	if (output_is_stdout(path))
		return true;

	g_autofree char *target = output_follow_links(path);
	struct stat status;
	bool exists = !stat(path, &status);

	if (g_str_has_suffix(path, COUNTS_SUFFIX) || g_str_has_suffix(target, COUNTS_SUFFIX))
		return fail_with(error,
				 "%s would be taken for stored counts, and may hold some. %s.",
				 path, kind->remedy);
	if (exists && S_ISBLK(status.st_mode))
		return fail_with(error, "%s is a disk. %s.", path, kind->remedy);
	if (exists && !S_ISREG(status.st_mode))
		return true;
	if (is_input(input, target))
		return overwrite_refuse_input(kind, path, error);
	if (!exists)
		return true;
	/* A rename would not ask, and root is told that it may write anything. */
	if (!(status.st_mode & (S_IWUSR | S_IWGRP | S_IWOTH)) || eaccess(path, W_OK) < 0)
		return fail_with(error, "%s is write-protected. %s, or change its permissions.",
				 path, kind->remedy);
	return check_contents(kind, path, target, error);
}
