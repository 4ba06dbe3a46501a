/*
 * Usage: huge_text GATE
 *
 * Moves a stretch of its own code to anonymous huge pages, as databases and language runtimes do.
 * It then prints a line, waits for the file GATE, and works there.
 */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "work.h"

#define HUGE_PAGE_BYTES (2 << 20)

__attribute__((noinline, aligned(HUGE_PAGE_BYTES))) static void hot(void)
{
	work(300);
}

/* The linker puts this after all other code, so that some remains above the huge page. */
__asm__(".pushsection filler, \"ax\"; .skip 2 << 20; .popsection");

/* Out of the way of the move, as are the calls into libc, which come before all functions. */
__attribute__((section(".text.startup"))) int main(int argc, char **argv)
{
	static char copy[HUGE_PAGE_BYTES];
	void *text = hot;

	if (argc != 2)
		errx(2, "see the top of huge_text.c for its usage");
	memcpy(copy, text, sizeof(copy));
	if (mmap(text, sizeof(copy), PROT_READ | PROT_WRITE,
		 MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == MAP_FAILED)
		err(EXIT_FAILURE, "mmap");
	madvise(text, sizeof(copy), MADV_HUGEPAGE);
	memcpy(text, copy, sizeof(copy));
	if (mprotect(text, sizeof(copy), PROT_READ | PROT_EXEC))
		err(EXIT_FAILURE, "mprotect");
	puts("ready");
	fflush(stdout);
	while (access(argv[1], F_OK))
		usleep(1000);
	hot();
	return EXIT_SUCCESS;
}
