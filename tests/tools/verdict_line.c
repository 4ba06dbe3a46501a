/* Prints the verdict's line for an output directory, as a recording ends with it. */
#include <stdio.h>

#include "verdict/verdict.h"

int main(int argc, char **argv)
{
	g_autofree char *line = verdict_line_of_store(argc > 1 ? argv[1] : ".", NULL);

	return puts(line) < 0;
}
