#include "record/lookahead/eligibility.h"

#include <elf.h>
#include <fcntl.h>
#include <string.h>

#include "base/cleanup.h"
#include "base/clock.h"

/* This runs with privilege, so it looks at five bytes rather than parse the file. */
static bool is_32_bit_program(const char *path)
{
	auto_fd int fd = path ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY) : -1;
	unsigned char identity[EI_CLASS + 1];

	return fd >= 0 && pread(fd, identity, sizeof(identity), 0) == sizeof(identity) &&
	       !memcmp(identity, ELFMAG, SELFMAG) && identity[EI_CLASS] == ELFCLASS32;
}

bool lookahead_check(const GArray *pids, char *const *command, double frequency_hz,
		     const struct walk_limits *limits, GError **error)
{
	/* Any faster, and the next tick could be due before a walk has ended. */
	double highest_hz = NS_PER_SECOND / (2.0 * limits->time_ns);
	g_autofree char *program =
		pids->len || !command ? NULL : g_find_program_in_path(command[0]);

	if (frequency_hz > highest_hz)
		return fail_as(error, FAILURE_UNSUPPORTED,
			       "its walks leave time for at most -F %.0f", highest_hz);
	if (is_32_bit_program(program))
		return fail_as(error, FAILURE_UNSUPPORTED, "%s is a 32-bit program", program);
	array_for_each(const pid_t, pid, pids) {
		g_autofree char *path = g_strdup_printf("/proc/%d/exe", *pid);

		if (is_32_bit_program(path))
			return fail_as(error, FAILURE_UNSUPPORTED,
				       "process %d runs a 32-bit program", *pid);
	}
	return true;
}
