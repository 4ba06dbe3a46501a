#include "base/output_file.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "base/replace.h"

#define MAX_LINKS 40

static bool leads_to(const char *path, const struct stat *file)
{
	struct stat status;

	return !stat(path, &status) && status.st_dev == file->st_dev &&
	       status.st_ino == file->st_ino;
}

bool output_is_stdout(const char *path)
{
	struct stat status;

	return !path || !strcmp(path, "-") ||
	       (!fstat(STDOUT_FILENO, &status) && leads_to(path, &status));
}

bool output_is_plain_file(const char *path)
{
	struct stat status;

	if (output_is_stdout(path) || g_str_has_prefix(path, "/dev/fd/"))
		return false;
	return stat(path, &status) ? errno != ELOOP : S_ISREG(status.st_mode);
}

bool output_is_same_file(const char *path, const char *other)
{
	struct stat status;

	return !stat(other, &status) && leads_to(path, &status);
}

static bool write_stream(FILE *stream, const char *name, const GString *bytes, GError **error)
{
	if (stream && fwrite(bytes->str, 1, bytes->len, stream) == bytes->len && !fflush(stream))
		return true;
	return fail_with(error, "cannot write to %s: %s. Name another file.", name,
			 g_strerror(errno));
}

char *output_follow_links(const char *path)
{
	char *current = g_strdup(path);

	for (int links = 0; links < MAX_LINKS; links++) {
		g_autofree char *target = g_file_read_link(current, NULL);

		if (!target)
			break;

		g_autofree char *directory = g_path_get_dirname(current);

		g_free(current);
		current = g_path_is_absolute(target) ? g_strdup(target)
						     : g_build_filename(directory, target, NULL);
	}
	return current;
}

static bool replace_target(const char *path, const char *model, const GString *bytes,
			   GError **error)
{
	g_autofree char *target = output_follow_links(path);
	int result = replace_file(target, model, bytes->str, bytes->len);

	if (!result)
		return true;
	return fail_with(error,
			 "cannot write %s: %s. Name a file in a writable directory that has room.",
			 path, g_strerror(-result));
}

bool output_write(const char *path, const GString *bytes, GError **error)
{
	return output_write_like(path, NULL, bytes, error);
}

bool output_write_like(const char *path, const char *model, const GString *bytes, GError **error)
{
	struct stat status;

	if (output_is_stdout(path))
		return write_stream(stdout, "standard output", bytes, error);
	if (stat(path, &status) ? errno != ELOOP : S_ISREG(status.st_mode))
		return replace_target(path, model, bytes, error);

	FILE *stream = fopen(path, "we");
	bool written = write_stream(stream, path, bytes, error);

	if (stream)
		(void)fclose(stream); /* flushed, and not a file on a disk */
	return written;
}
