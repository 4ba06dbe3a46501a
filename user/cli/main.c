#include <locale.h>
#include <string.h>

#include "cli/commands.h"

int main(int argc, char **argv)
{
	/* Only the character set: numbers and messages are the same everywhere. */
	setlocale(LC_CTYPE, "");
	/* `help export` is `export --help`. */
	if (argc > 1 && !strcmp(argv[1], "help"))
		return command_run(3, (char *[]){ argv[0], argv[2] ?: "record", "--help", NULL });
	return command_run(argc, argv);
}
