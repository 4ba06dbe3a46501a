#include <locale.h>

#include "cli/commands.h"

int main(int argc, char **argv)
{
	/* Only the character set: numbers and messages are the same everywhere. */
	setlocale(LC_CTYPE, "");
	return command_run(argc, argv);
}
