/* The paths that the kernel gives for mappings. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <string.h>

/* The length of a path, without the " (deleted)" that the kernel may have added. */
static inline size_t mapped_path_length(const char *path)
{
	static const char mark[] = " (deleted)";

	return strlen(path) - (g_str_has_suffix(path, mark) ? strlen(mark) : 0);
}

/* Shared and huge anonymous memory has an inode and a path, but is no file. */
static inline bool mapped_path_is_anonymous(const char *path)
{
	return g_str_has_prefix(path, "/dev/zero") || g_str_has_prefix(path, "/anon_hugepage") ||
	       g_str_has_prefix(path, "/SYSV");
}
