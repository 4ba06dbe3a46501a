#include "store/limits.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/cleanup.h"
#include "store/lock.h"
#include "store/recovery.h"
#include "store/store.h"

bool limits_announce(const struct retention_limits *limits)
{
	g_autofree char *path = g_build_filename(RUNS_DIRECTORY, limits->run_name, NULL);
	auto_fd int fd = open(path, O_WRONLY | O_CLOEXEC | O_NOFOLLOW);

	return fd >= 0 &&
	       dprintf(fd, "%" PRIu64 " %" PRIu64 "\n", limits->keep_ns, limits->max_bytes) > 0;
}

/* A recorder that has not said, such as one of 0.1.0, may want everything kept. */
static struct retention_limits read_announcement(const char *run_name)
{
	g_autofree char *path = g_build_filename(RUNS_DIRECTORY, run_name, NULL);
	g_autofree char *text = NULL;
	struct retention_limits limits = { 0 };

	if (g_file_get_contents(path, &text, NULL, NULL) && g_str_has_suffix(text, "\n")) {
		char *rest;

		limits.keep_ns = g_ascii_strtoull(text, &rest, 10);
		limits.max_bytes = g_ascii_strtoull(rest, NULL, 10);
	}
	return limits;
}

GArray *limits_in_force(const struct retention_limits *own)
{
	GArray *all = g_array_new(false, false, sizeof(*own));
	g_autoptr(GDir) listing = g_dir_open(RUNS_DIRECTORY, 0, NULL);
	auto_fd int locks = lock_open();

	g_array_append_vals(all, own, 1);
	for (const char *name; listing && (name = g_dir_read_name(listing));) {
		if (store_run_name_length(name) != strlen(name) ||
		    !g_strcmp0(name, own->run_name) || !lock_is_claimed(locks, name))
			continue;

		struct retention_limits theirs = read_announcement(name);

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
