#include "cli/commands.h"

#include <string.h>

#include "base/log.h"
#include "base/suggest.h"
#include "cli/converter.h"
#include "doctor/self_test.h"
#include "record/service/refresh_job.h"

static command command_help, dispatch;

static int command_version(int argc, char **argv, GError **error)
{
	return command_record(2, (char *[]){ "record", "--version", NULL }, error);
}

static const struct {
	const char *name;
	command *run;
} commands[] = {
	{ "record", command_record },
	{ "optimize", command_optimize },
	{ "build", command_build },
	{ "flags", command_flags },
	{ "bench", command_bench },
	{ "export", command_export },
	{ "merge", command_merge },
	{ "report", command_report },
	{ "diff", command_diff },
	{ "doctor", command_doctor },
	{ "help", command_help },
	{ "version", command_version },
	/* Not for users. */
	{ REFRESH_COMMAND, command_refresh },
	{ SELF_TEST_COMMAND, command_loop },
};

/* `help export` is `export --help`. */
static int command_help(int argc, char **argv, GError **error)
{
	char *topic = argc > 1 && argv[1][0] != '-' ? argv[1] : "help";
	const char *nearest = command_nearest(topic);

	if (!strcmp(topic, "help"))
		return command_record(2, (char *[]){ "record", "--help", NULL }, error);
	if (converter_find(topic) || !g_strcmp0(nearest, topic))
		return dispatch(3, (char *[]){ "spgo-bpf", topic, "--help", NULL }, error);
	if (nearest)
		return fail_as(error, FAILURE_USAGE, "there is no command '%s'. Did you mean %s?",
			       topic, nearest);
	return fail_as(error, FAILURE_USAGE,
		       "there is no command '%s'. spgo-bpf --help lists them.", topic);
}

static int dispatch(int argc, char **argv, GError **error)
{
	/* Under a converter's name through a link, or with that name as the command. */
	for (int i = 0; i < MIN(argc, 2); i++) {
		const struct converter *converter = converter_find(argv[i]);

		if (converter)
			return converter_run(converter, argc - i, argv + i, error);
	}
	for (size_t i = 0; argc > 1 && i < G_N_ELEMENTS(commands); i++) {
		if (!strcmp(argv[1], commands[i].name))
			return commands[i].run(argc - 1, argv + 1, error);
	}
	return command_record(argc, argv, error);
}

int command_run(int argc, char **argv)
{
	g_autoptr(GError) error = NULL;
	int status = dispatch(argc, argv, &error);

	if (!error)
		return status;
	log_failure(error);
	return error_is(error, FAILURE_USAGE) ? EXIT_USAGE : EXIT_FAILURE;
}

const char *command_nearest(const char *typed)
{
	struct suggestion suggestion = { .typed = typed };

	for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
		if (!g_str_has_prefix(commands[i].name, "internal-"))
			suggestion_consider(&suggestion, commands[i].name);
	}
	return suggestion.best;
}
