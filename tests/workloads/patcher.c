/* Generated code calls first() without end. SIGUSR1 patches it in place, to call second(). */
#include <signal.h>
#include <string.h>
#include <sys/mman.h>

static volatile unsigned int first_calls, second_calls;
static unsigned char *code;

__attribute__((noinline)) static void first(void)
{
	first_calls++;
}

__attribute__((noinline)) static void second(void)
{
	second_calls++;
}

static void patch(void (*callee)(void))
{
	enum {
		CALLEE_OFFSET = 8
	};

	memcpy(code + CALLEE_OFFSET, &callee, sizeof(callee));
}

static void on_signal(int number)
{
	patch(second);
}

int main(void)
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

	code = mmap(NULL, sizeof(loop), PROT_READ | PROT_WRITE | PROT_EXEC,
		    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (code == MAP_FAILED)
		return 1;
	memcpy(code, loop, sizeof(loop));
	patch(first);
	signal(SIGUSR1, on_signal);
	for (;;)
		((void (*)(void))code)();
}
