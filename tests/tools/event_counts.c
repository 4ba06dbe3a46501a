/*
 * event_counts PID: prints the sum of the counts of all perf events that the process holds. An
 * event counts only while it is on a CPU, and only then can it interrupt.
 */
#include <glib.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/pidfd.h>

#include "base/cleanup.h"
#include "base/log.h"

static int add_count(int pidfd, const char *number, uint64_t *sum)
{
	auto_fd int fd = pidfd_getfd(pidfd, (int)strtol(number, NULL, 10), 0);
	uint64_t values[8];

	if (fd < 0 || read(fd, values, sizeof(values)) <= 0)
		return log_error(-errno, "cannot read descriptor %s: %m", number);
	*sum += values[0];
	return 0;
}

int main(int argc, char **argv)
{
	const char *pid = argc == 2 ? argv[1] : "0";
	g_autofree char *directory = g_strdup_printf("/proc/%s/fd", pid);
	g_autoptr(GDir) entries = g_dir_open(directory, 0, NULL);
	auto_fd int pidfd = pidfd_open((pid_t)strtol(pid, NULL, 10), 0);
	uint64_t sum = 0;

	if (!entries || pidfd < 0) {
		log_message(LOG_ERROR, "name one running process");
		return EXIT_FAILURE;
	}
	for (const char *name; (name = g_dir_read_name(entries));) {
		g_autofree char *path = g_build_filename(directory, name, NULL);
		g_autofree char *kind = g_file_read_link(path, NULL);

		if (!g_strcmp0(kind, "anon_inode:[perf_event]") && add_count(pidfd, name, &sum))
			return EXIT_FAILURE;
	}
	printf("%" PRIu64 "\n", sum);
	return EXIT_SUCCESS;
}
