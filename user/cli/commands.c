#include "cli/commands.h"

#include <glib.h>
#include <string.h>

#include "base/log.h"
#include "base/suggest.h"
#include "cli/converter.h"
#include "doctor/self_test.h"

static int command_help(int argc, char **argv);

static int command_version(int argc, char **argv)
{
	return command_record(2, (char *[]){ "record", "--version", NULL });
}

static const struct {
	const char *name;
	int (*run)(int argc, char **argv);
} commands[] = {
	{ "record", command_record },
	{ "export", command_export },
	{ "merge", command_merge },
	{ "report", command_report },
	{ "diff", command_diff },
	{ "doctor", command_doctor },
	{ "help", command_help },
	{ "version", command_version },
	{ "internal-refresh", command_refresh },
	{ SELF_TEST_COMMAND, command_loop },
};

/* `help export` is `export --help`. */
static int command_help(int argc, char **argv)
{
	char *topic = argc > 1 && argv[1][0] != '-' ? argv[1] : "help";
	const char *nearest = command_nearest(topic);

	if (!strcmp(topic, "help"))
		return command_record(2, (char *[]){ "record", "--help", NULL });
	if (converter_find(topic) || !g_strcmp0(nearest, topic))
		return command_run(3, (char *[]){ "spgo-bpf", topic, "--help", NULL });
	if (nearest)
		return log_error(EXIT_USAGE, "there is no command '%s'. Did you mean %s?", topic,
				 nearest);
	return log_error(EXIT_USAGE, "there is no command '%s'. spgo-bpf --help lists them.",
			 topic);
}

int command_run(int argc, char **argv)
{
	/* Under a converter's name through a link, or with that name as the command. */
	for (int i = 0; i < MIN(argc, 2); i++) {
		const struct converter *converter = converter_find(argv[i]);

		if (converter)
			return converter_run(converter, argc - i, argv + i);
	}
	for (size_t i = 0; argc > 1 && i < G_N_ELEMENTS(commands); i++) {
		if (!strcmp(argv[1], commands[i].name))
			return commands[i].run(argc - 1, argv + 1);
	}
	return command_record(argc, argv);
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
