#include <glib.h>
#include <locale.h>
#include <string.h>

#include "cli/commands.h"

static const struct {
	const char *name;
	int (*run)(int argc, char **argv);
} commands[] = {
	{ "record", command_record },
	{ "export", command_export },
	{ "merge", command_merge },
	{ "internal-refresh", command_refresh },
};

int main(int argc, char **argv)
{
	/* Only the character set: numbers and messages are the same everywhere. */
	setlocale(LC_CTYPE, "");
	for (size_t i = 0; argc > 1 && i < G_N_ELEMENTS(commands); i++) {
		if (!strcmp(argv[1], commands[i].name))
			return commands[i].run(argc - 1, argv + 1);
	}
	return command_record(argc, argv);
}
