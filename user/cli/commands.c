#include "cli/commands.h"

#include <glib.h>
#include <string.h>

#include "cli/converter.h"
#include "cli/suggest.h"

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
	{ "internal-refresh", command_refresh },
};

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

	for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
		suggestion_consider(&suggestion, commands[i].name);
	return suggestion.best;
}
