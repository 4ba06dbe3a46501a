/* Maps its own code again, as high up as the kernel will, prints where, and spins there. */
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#define HINT (1ULL << 51)
#define ROUNDS 200

/* The linker's: where the file's first byte is mapped. Its code follows at its offset. */
extern const char __ehdr_start[]; /* NOLINT(bugprone-reserved-identifier,cert-dcl*) */

__attribute__((noinline)) static void spin_high(void)
{
	for (volatile int i = 0; i < 1000000; i++)
		continue;
}

int main(void)
{
	int fd = open("/proc/self/exe", O_RDONLY);

	if (fd < 0)
		return 1;

	char *copy = mmap((void *)HINT, lseek(fd, 0, SEEK_END), PROT_READ | PROT_EXEC, MAP_PRIVATE,
			  fd, 0);

	if (copy == MAP_FAILED)
		return 1;
	printf("mapped at %p\n", (void *)copy);
	for (int round = 0; round < ROUNDS; round++)
		((void (*)(void))(copy + ((uintptr_t)spin_high - (uintptr_t)__ehdr_start)))();
	return 0;
}
