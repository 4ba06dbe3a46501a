/*
 * Prints the sum of its inputs, for each build id, as stable text.
 *
 *	dump_counts [--vaddr] INPUT...
 *
 * An INPUT is a .spgo or perf.data file, a directory or "-". Addresses are file offsets in hex, or
 * with --vaddr ELF virtual addresses; "none" and "outside" stand for the two special values. The
 * lines are
 *
 *	build-id HEX
 *	program PATH | library PATH
 *	segment offset HEX vaddr HEX size HEX
 *	cpu-model TEXT
 *	label K=V
 *	time START_UNIX_NS END_UNIX_NS
 *	part RUN_ID sequence N generation N sealed|open
 *	stratum SOURCE EVENT period N depth N samples A B cpu-time-ns N
 *	edge FROM TO NEXT COUNT_A COUNT_B MISPREDICTS
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../lib/tool.h"
#include "counts_text.h"

int main(int argc, char **argv)
{
	bool at_elf_vaddrs = argc > 1 && !strcmp(argv[1], "--vaddr");
	g_autoptr(GPtrArray) sums = NULL;

	must(sum_inputs, (const char *const *)argv + 1 + at_elf_vaddrs, NULL, &log_listener, &sums);
	for (unsigned int i = 0; i < sums->len; i++) {
		g_autofree char *text = counts_text(sums->pdata[i], at_elf_vaddrs);

		fputs(text, stdout);
	}
	return fflush(stdout) ? EXIT_FAILURE : EXIT_SUCCESS;
}
