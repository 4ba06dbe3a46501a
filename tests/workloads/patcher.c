/*
 * Usage: patcher SECONDS
 *
 * Generated code calls one function for a while, and is then patched in place to call another. Only
 * the second phase is long, so a profile that favors the first function followed stale code.
 */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

static volatile unsigned int first_calls, second_calls;

__attribute__((noinline)) static void first(void)
{
	first_calls++;
}

__attribute__((noinline)) static void second(void)
{
	second_calls++;
}

static void run(unsigned char *code, void (*callee)(void), long seconds)
{
	enum {
		CALLEE_OFFSET = 8
	};

	memcpy(code + CALLEE_OFFSET, &callee, sizeof(callee));
	for (time_t end = time(NULL) + seconds; time(NULL) < end;)
		((void (*)(void))code)();
}

int main(int argc, char **argv)
{
	static const unsigned char loop[] = {
		0x53,					     /* push %rbx */
		0xbb, 0xa0, 0x86, 0x01, 0x00,		     /* mov $100000, %ebx */
		0x48, 0xb8, 0,	  0,	0,    0, 0, 0, 0, 0, /* again: movabs $callee, %rax */
		0xff, 0xd0,				     /* call *%rax */
		0xff, 0xcb,				     /* dec %ebx */
		0x75, 0xf0,				     /* jnz again */
		0x5b,					     /* pop %rbx */
		0xc3,					     /* ret */
	};
	unsigned char *code = mmap(NULL, sizeof(loop), PROT_READ | PROT_WRITE | PROT_EXEC,
				   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (argc != 2 || code == MAP_FAILED)
		return 2;
	memcpy(code, loop, sizeof(loop));
	run(code, first, 2);
	run(code, second, strtol(argv[1], NULL, 10));
	return 0;
}
