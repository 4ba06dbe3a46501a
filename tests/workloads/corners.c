/*
 * What ordinary programs do too seldom for sampled walks to meet it: long and overlapping string
 * instructions, more dirty and clean lines than a walk can hold, and code that patches itself.
 */
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

static __thread unsigned int sum;
static unsigned char bytes[1 << 16];

static void copy(void *to, const void *from, unsigned long size)
{
	__asm__ volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(size) : : "memory");
}

static void branch_on(unsigned long index)
{
	if (((volatile unsigned char *)bytes)[index] & 1)
		sum = sum * 3 + (unsigned int)strspn((char *)bytes + index, "abc");
	else
		sum++;
}

static void copy_strings(int round)
{
	memcpy(bytes + 3, "abcabd", 7);
	bytes[1] = round;
	branch_on(2001);
	copy(bytes + 2, bytes + 1, 20 + round);
	branch_on(15);
	copy(bytes + 2000, bytes, 600);
	branch_on(2001);
}

static void touch_many_lines(int round)
{
	volatile unsigned char *line = bytes + 8192;

	line[0] = round;
#pragma GCC unroll 200
	for (int i = 1; i <= 200; i++)
		sum += line[i * 64];
	branch_on(8192);
#pragma GCC unroll 200
	for (int i = 0; i < 200; i++)
		line[i * 64] = round + 1;
	branch_on(8192 + 64);
}

static void patch_code(unsigned char *code, const void *entry, int round)
{
	/* jmp over the next instruction or not; inc %edi; mov %edi, %eax; ret */
	static const unsigned char template[] = { 0xeb, 0x00, 0xff, 0xc7, 0x89, 0xf8, 0xc3 };

	memcpy(code, template, sizeof(template));
	code[1] = round % 2 * 2;
	sum = ((unsigned int (*)(unsigned int))entry)(sum);
}

int main(void)
{
	unsigned char *code = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
				   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	/* As a JIT does where no page may be both writable and executable. */
	int file = (int)syscall(SYS_memfd_create, "code", 0);
	void *written_view = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
	void *running_view = mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE, file, 0);

	if (ftruncate(file, 4096) < 0)
		return 1;
	for (int round = 0; code != MAP_FAILED && round < 12; round++) {
		copy_strings(round);
		patch_code(code, code, round);
		patch_code(written_view, running_view, round);
		touch_many_lines(round);
	}
	printf("%u\n", sum);
	return 0;
}
