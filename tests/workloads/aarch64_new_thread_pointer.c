/*
 * Runs itself again and again, and compares its thread pointer with that of its last run. It calls
 * pointer_is_new() if they differ, and otherwise pointer_is_old(), which only a walk with the
 * kernel's outdated copy would reach. It never ends.
 */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static volatile unsigned int news, olds;

__attribute__((noinline)) static void pointer_is_new(void)
{
	news++;
}

__attribute__((noinline)) static void pointer_is_old(void)
{
	olds++;
}

static unsigned long thread_pointer(void)
{
	unsigned long pointer;

	__asm__ volatile("mrs %0, tpidr_el0" : "=r"(pointer));
	return pointer;
}

int main(int argc, char **argv)
{
	unsigned long old = argc > 1 ? strtoul(argv[1], NULL, 16) : 0;
	char text[32];

	/* The random addresses of two runs may happen to be the same. */
	for (int half = 0; half < 2 && thread_pointer() != old; half++) {
		for (int i = 0; i < 1000000; i++) {
			if (thread_pointer() == old)
				pointer_is_old();
			else
				pointer_is_new();
		}
		usleep(1000);
	}
	snprintf(text, sizeof(text), "%lx", thread_pointer());
	execl(argv[0], argv[0], text, NULL);
	return 1;
}
