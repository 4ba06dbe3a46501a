/* Between ordinary paths and those of BPF, which include/bpf/kernel_path.h describes. */
#pragma once

#include <glib.h>
#include <string.h>

#include "bpf/kernel_path.h"

/* `path` is absolute, has no empty names, and is shorter than KERNEL_PATH_BYTES. */
static inline void kernel_path_encode(struct kernel_path *encoded, const char *path)
{
	g_auto(GStrv) names = g_strsplit(path + 1, "/", 0);
	char *end = encoded->names;

	for (size_t i = g_strv_length(names); i--;)
		end = g_stpcpy(end, names[i]) + 1;
	encoded->size = end - encoded->names;
}

/* The caller frees it. */
static inline char *kernel_path_decode(const struct kernel_path *encoded)
{
	GString *path = g_string_new(NULL);

	for (size_t at = 0; at < encoded->size; at += strlen(&encoded->names[at]) + 1)
		g_string_prepend_c(g_string_prepend(path, &encoded->names[at]), '/');
	return g_string_free(path, false);
}
