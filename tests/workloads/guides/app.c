/* The program of the guides: parses JSON for a second of CPU time, or without end if given a word.
 */
#define main parse_rounds
#include "../demo.c" /* NOLINT(bugprone-suspicious-include) */
#undef main

#include <time.h>

int main(int argc, char **argv)
{
	while (argc > 1 || clock() < CLOCKS_PER_SEC)
		parse_rounds(2, (char *[]){ argv[0], "50", NULL });
	return EXIT_SUCCESS;
}
