#include <glib.h>
#include <locale.h>
#include <string.h>

#include "cli/commands.h"
#include "cli/converter.h"

static const struct {
	const char *name;
	int (*run)(int argc, char **argv);
} commands[] = {
	{ "record", command_record },
	{ "export", command_export },
	{ "merge", command_merge },
	{ "internal-refresh", command_refresh },
};

static int run_command(int argc, char **argv)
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

int main(int argc, char **argv)
{
	/* Only the character set: numbers and messages are the same everywhere. */
	setlocale(LC_CTYPE, "");
	/* `help export` is `export --help`. */
	if (argc > 1 && !strcmp(argv[1], "help"))
		return run_command(3, (char *[]){ argv[0], argv[2] ?: "record", "--help", NULL });
	return run_command(argc, argv);
}
