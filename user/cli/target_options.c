#include "cli/target_options.h"

#include <errno.h>
#include <string.h>

#include "base/log.h"
#include "base/quantity.h"

enum {
	OPTION_UNIT = OPTION_LONG_ONLY,
	OPTION_EXE,
	OPTION_INCLUDE,
	OPTION_EXCLUDE,
	OPTION_DURATION,
};

static const char missing_pid[] =
	"--pid has no pid after it: if it came from pidof or pgrep, that found no such process. "
	"Start the program first, or let us start it: spgo-bpf -- COMMAND";

static int take_pids(struct record_options *options, const char *text)
{
	size_t before = options->pids->len;
	/* With nothing after --pid, getopt hands over the next option in its place. */
	int error = text[0] == '-' ? 0 : parse_pids(text, options->pids);

	return error ?: options->pids->len == before ? log_error(-EINVAL, "%s", missing_pid) : 0;
}

static int take_name(const char *option, const char *text, const char **name)
{
	if (*name && strcmp(*name, text) != 0)
		return log_error(-EINVAL,
				 "%s names both %s and %s. Run one recorder for each; they may "
				 "share an output directory.",
				 option, *name, text);
	*name = text;
	return 0;
}

static int take_option(void *context, int id, char *value)
{
	struct record_options *options = context;

	switch (id) {
	case 'p':
		return take_pids(options, value);
	case 'a':
		options->all = true;
		return 0;
	case 'G':
		return take_name("--cgroup", value, &options->cgroup);
	case OPTION_UNIT:
		return take_name("--unit", value, &options->unit);
	case OPTION_EXE:
		return take_name("--exe", value, &options->exe);
	case OPTION_INCLUDE:
		g_ptr_array_add(options->include, value);
		return 0;
	case OPTION_EXCLUDE:
		g_ptr_array_add(options->exclude, value);
		return 0;
	default:
		return parse_duration_ns("--duration", value, &options->duration_ns);
	}
}

struct option_group target_option_group(struct record_options *options)
{
	static const struct cli_option table[] = {
		{ "pid", 'p', "PID...", "running processes", missing_pid },
		{ "unit", OPTION_UNIT, "NAME", "a systemd unit, through its restarts" },
		{ "cgroup", 'G', "PATH", "a cgroup, and those below it" },
		{ "exe", OPTION_EXE, "PATH", "every process of this program, now and later" },
		{ "all", 'a', NULL,
		  "every process in our PID namespace; another target overrides it" },
		{ "all-cpus", 'a' },
		{ "include", OPTION_INCLUDE, "GLOB", "count only these binaries; may be repeated" },
		{ "exclude", OPTION_EXCLUDE, "GLOB", "do not count these; may be repeated" },
		{ "duration", OPTION_DURATION, "T", "stop after T: seconds, or 90s, 5m, 7d" },
		{ 0 },
	};

	return (struct option_group){ "Target", table, take_option, options };
}

int target_options_check(const struct record_options *options)
{
	const char *given[] = { options->pids->len ? "--pid" : NULL,
				options->unit ? "--unit" : NULL,
				options->cgroup ? "--cgroup" : NULL,
				options->exe ? "--exe" : NULL };
	const char *first = NULL;

	for (size_t i = 0; i < G_N_ELEMENTS(given); i++) {
		if (first && given[i])
			return log_error(
				-EINVAL,
				"%s and %s are two targets. Keep one; --include narrows it "
				"to some binaries.",
				first, given[i]);
		first = first ?: given[i];
	}
	if (options->command && !options->command[0])
		return log_error(-EINVAL, "there is no command after --. Name the program to run.");
	if (!options->command && !record_attaches(options))
		return log_error(-EINVAL, "there is nothing to record. Use --pid PID, --unit NAME "
					  "or -- COMMAND; see spgo-bpf --help.");
	return 0;
}
