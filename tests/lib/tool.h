/* What the tests' tools and the benchmarks share: counts on disk, and giving up at a failure. */
#pragma once

#include <stdlib.h>

#include "base/log.h"
#include "base/read.h"
#include "counts/file.h"
#include "input/input.h"
#include "store/parts.h"

/* Calls a function whose last argument is its error. If it fails, prints that and exits. */
#define must(function, ...)                                \
	do {                                               \
		g_autoptr(GError) must_error = NULL;       \
		if (!function(__VA_ARGS__, &must_error)) { \
			log_failure(must_error);           \
			exit(EXIT_FAILURE);                \
		}                                          \
	} while (0)

static inline bool write_counts_file(const struct counts *counts, const char *path, GError **error)
{
	return counts_write_file(counts, path, NULL, error) || fail_about(error, path);
}

static inline bool read_counts_file(const char *path, struct counts **counts, GError **error)
{
	g_autoptr(GBytes) bytes = NULL;
	auto_fd int fd = -1;

	return (operand_open_fd(path, &fd, error) &&
		counts_read_bytes(fd, EXTENT_WHOLE, &bytes, error) &&
		counts_decode(bytes, EXTENT_WHOLE, counts, error)) ||
	       fail_about(error, path);
}

static inline bool save_counts(const char *root, const struct counts *counts, GError **error)
{
	auto_ptr(store) store = store_create(root, NULL);

	return store_save(store, counts, NULL, error);
}

/* A struct counts for each build that `names` hold, by `options` or, with NULL, the defaults. */
static inline bool sum_inputs(const char *const *names, const struct input_options *options,
			      const struct listener *listener, GPtrArray **sums, GError **error)
{
	__attribute__((cleanup(input_options_deinit))) struct input_options defaults;
	auto_ptr(input) input = NULL;

	input_options_init(&defaults);
	for (; *names; names++)
		g_ptr_array_add(defaults.names, g_strdup(*names));
	if (!input_open(options ?: &defaults, defaults.names, listener, &input, error))
		return false;
	*sums = g_ptr_array_ref(input->sums);
	return true;
}
