#include "store/limits.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>

#include "store/recovery.h"

bool limits_announce(const struct store *store, const struct retention_limits *limits)
{
	g_autofree char *path = store_path(store, STORE_RUNS, limits->run_name, NULL);
	auto_fd int fd = open(path, O_WRONLY | O_CLOEXEC | O_NOFOLLOW);

	return fd >= 0 &&
	       dprintf(fd, "%" PRIu64 " %" PRIu64 "\n", limits->keep_ns, limits->max_bytes) > 0;
}

/* A recorder that has not said, such as one of 0.1.0, may want everything kept. */
static struct retention_limits read_announcement(const struct store *store, const char *run_name)
{
	g_autofree char *path = store_path(store, STORE_RUNS, run_name, NULL);
	g_autofree char *text = NULL;
	struct retention_limits limits = { 0 };

	if (g_file_get_contents(path, &text, NULL, NULL) && g_str_has_suffix(text, "\n")) {
		char *rest;

		limits.keep_ns = g_ascii_strtoull(text, &rest, 10);
		limits.max_bytes = g_ascii_strtoull(rest, NULL, 10);
	}
	return limits;
}

GArray *limits_in_force(const struct store *store, const struct retention_limits *own)
{
	GArray *all = g_array_new(false, false, sizeof(*own));
	g_autoptr(GPtrArray) running = recovery_list_runs(store, true);

	g_array_append_vals(all, own, 1);
	ptr_array_for_each(const char, run_name, running) {
		if (!g_strcmp0(run_name, own->run_name))
			continue;

		struct retention_limits theirs = read_announcement(store, run_name);

		g_array_append_val(all, theirs);
	}
	return all;
}

bool limits_are_all_set(const GArray *all)
{
	array_for_each(const struct retention_limits, limits, all) {
		if (!limits_are_set(limits))
			return false;
	}
	return true;
}
