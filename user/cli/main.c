#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/log.h"
#include "cli/commands.h"

int main(int argc, char **argv)
{
	if (argc > 1 && !strcmp(argv[1], "--version")) {
		puts("spgo-bpf " SPGO_VERSION);
		return EXIT_SUCCESS;
	}
	return EXIT_USAGE;
}
