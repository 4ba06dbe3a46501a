#include "export/overwrite.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "base/log.h"
#include "base/output_file.h"
#include "counts/file.h"

/* Room for the longest mangled name, with which a profile in text may start. */
#define START_BYTES (1 << 20)

static bool has_name(const char *path, const char *pattern)
{
	return pattern && g_regex_match_simple(pattern, path, G_REGEX_RAW | G_REGEX_CASELESS, 0);
}

static bool is_among(const char *path, char *const *others)
{
	for (; others && *others; others++) {
		if (output_is_same_file(path, strcmp(*others, "-") ? *others : "/dev/stdin"))
			return true;
	}
	return false;
}

static bool is_input(const struct reading *reading, const char *path)
{
	g_autofree char *directory = g_path_get_dirname(path);

	/* perf record --threads writes a directory, in which a new file would count too. */
	if (has_name(path, "(^|/)data(\\.[0-9]+)?$") && is_among(directory, reading->inputs))
		return true;
	return is_among(path, reading->inputs) || is_among(path, reading->input_lists) ||
	       is_among(path, reading->binaries);
}

/* Markup is left out, since a page that is not ours is somebody's work. */
static bool is_plain_text(GBytes *start)
{
	size_t size;
	const char *bytes = g_bytes_get_data(start, &size);

	return !memchr(bytes, '\0', size) && !memchr(bytes, '<', size);
}

static int check_contents(const struct output_kind *kind, const char *path, const char *target)
{
	auto_fd int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	g_autofree char *bytes = g_malloc(START_BYTES);
	ssize_t size = fd < 0 ? -1 : read_fully(fd, bytes, START_BYTES);

	if (size < 0)
		return log_error(
			-errno,
			"%s cannot be read to see whether it is %s: %m. %s, or remove it first.",
			path, kind->noun, kind->remedy);

	g_autoptr(GBytes) start = g_bytes_new_static(bytes, size);

	if (!size || kind->starts_like_one(start) ||
	    (has_name(target, kind->ending) && is_plain_text(start)))
		return 0;
	return log_error(-EEXIST, "%s exists and is not %s, so it stays. %s, or remove it first.",
			 path, kind->noun, kind->remedy);
}

int overwrite_refuse_input(const struct output_kind *kind, const char *path)
{
	return log_error(-EINVAL, "%s is one of the inputs. %s.", path, kind->remedy);
}

int overwrite_check(const struct output_kind *kind, const struct reading *reading, const char *path)
{
	if (output_is_stdout(path))
		return 0;

	g_autofree char *target = output_follow_links(path);
	struct stat status;
	bool exists = !stat(path, &status);

	if (g_str_has_suffix(path, COUNTS_SUFFIX) || g_str_has_suffix(target, COUNTS_SUFFIX))
		return log_error(-EINVAL,
				 "%s would be taken for stored counts, and may hold some. %s.",
				 path, kind->remedy);
	if (exists && S_ISBLK(status.st_mode))
		return log_error(-EINVAL, "%s is a disk. %s.", path, kind->remedy);
	if (exists && !S_ISREG(status.st_mode))
		return 0;
	if (is_input(reading, target))
		return overwrite_refuse_input(kind, path);
	if (!exists)
		return 0;
	/* A rename would not ask, and root is told that it may write anything. */
	if (!(status.st_mode & (S_IWUSR | S_IWGRP | S_IWOTH)) || eaccess(path, W_OK) < 0)
		return log_error(-EACCES, "%s is write-protected. %s, or change its permissions.",
				 path, kind->remedy);
	return check_contents(kind, path, target);
}
