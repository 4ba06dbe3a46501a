/* The options of `record` that say what to record. */
#include "cli/record_options.h"

#include <string.h>

#include "base/quantity.h"

#define LARGEST_PID (1 << 22)

static const char missing_pid[] =
	"--pid has no pid after it: if it came from pidof or pgrep, that found no such process. "
	"Start the program first, or let us start it: spgo-bpf -- COMMAND";

bool parse_pids(const char *option, const char *text, void *pids, GError **error)
{
	g_auto(GStrv) words = g_strsplit_set(text, ", \t\r\n", 0);

	for (char **word = words; *word; word++) {
		guint64 number;

		if (!**word)
			continue;
		if (!g_ascii_string_to_unsigned(*word, 10, 1, LARGEST_PID, &number, NULL))
			return fail_with(error,
					 "'%s' is not a pid. Use --pid $(pidof NAME) for a running "
					 "program, and put -- before a command.",
					 *word);
		g_array_append_vals(*(GArray **)pids, &(pid_t){ (pid_t)number }, 1);
	}
	return true;
}

static bool add_pids(const char *option, const char *text, void *pids, GError **error)
{
	size_t before = (*(GArray **)pids)->len;

	/* With nothing after --pid, getopt hands over the next option in its place. */
	if (text[0] != '-' && !parse_pids(option, text, pids, error))
		return false;
	return (*(GArray **)pids)->len > before || fail_with(error, "%s", missing_pid);
}

static bool set_name(const char *option, const char *text, void *field, GError **error)
{
	const char *earlier = *(const char **)field;

	if (earlier && strcmp(earlier, text) != 0)
		return fail_with(error,
				 "%s names both %s and %s. Run one recorder for each; they may "
				 "share an output directory.",
				 option, earlier, text);
	return set_text(option, text, field, error);
}

#define FIELD(member) offsetof(struct record_options, member)

const struct option_row target_option_rows[] = {
	{ "pid", "PID...", "running processes", add_pids, FIELD(target.pids), 'p', missing_pid },
	{ "unit", "NAME", "a systemd unit, through its restarts", set_name, FIELD(target.unit) },
	{ "cgroup", "PATH", "a cgroup, and those below it", set_name, FIELD(target.cgroup), 'G' },
	{ "exe", "PATH", "every process of this program, now and later", set_name,
	  FIELD(target.exe) },
	{ "all", NULL, "every process in our PID namespace; another target overrides it", set_flag,
	  FIELD(target.all), 'a' },
	{ "all-cpus" },
	{ "kernel", NULL, "the kernel and its modules instead; another target narrows it", set_flag,
	  FIELD(target.kernel) },
	{ "include", "GLOB", "count only these binaries; may be repeated", append_text,
	  FIELD(sampling.include) },
	{ "exclude", "GLOB", "do not count these; may be repeated", append_text,
	  FIELD(sampling.exclude) },
	{ "duration", "T", "stop after T: seconds, or 90s, 5m, 7d", parse_duration_ns,
	  FIELD(duration_ns) },
	{ "until-enough", NULL, "stop once there are enough samples; run COMMAND again until then",
	  set_flag, FIELD(until_enough) },
	{ 0 },
};

bool target_options_check(const struct target_options *options, GError **error)
{
	const char *given[] = { options->pids->len ? "--pid" : NULL,
				options->unit ? "--unit" : NULL,
				options->cgroup ? "--cgroup" : NULL,
				options->exe ? "--exe" : NULL };
	const char *first = NULL;

	for (size_t i = 0; i < G_N_ELEMENTS(given); i++) {
		if (first && given[i])
			return fail_with(error,
					 "%s and %s are two targets. Keep one; --include narrows "
					 "it to some binaries.",
					 first, given[i]);
		first = first ?: given[i];
	}
	if (options->command && !options->command[0])
		return fail_with(error, "there is no command after --. Name the program to run.");
	if (!options->command && !target_is_attached(options))
		return fail_with(error, "there is nothing to record. Use --pid PID, --unit NAME or "
					"-- COMMAND; see spgo-bpf --help.");
	return true;
}
