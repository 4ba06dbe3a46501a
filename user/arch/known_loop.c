#include "arch/known_loop.h"

#include "base/clock.h"

#define ITERATIONS_PER_PERCENT 40
#define ROUNDS_PER_CLOCK_READING 64

/* These take and return the state of a generator, whose bits decide each branch. */
uint64_t known_loop_first(uint64_t iterations, uint64_t state);
uint64_t known_loop_second(uint64_t iterations, uint64_t state);

/*
 * In assembly, so that no compiler changes a branch. The generator has Knuth's multiplier, and
 * 0xe6666666 is KNOWN_SKIP_PERCENT of 2^32. Both bits of 0x300 are clear in KNOWN_CALL_PERCENT.
 */
#ifdef __aarch64__
#define LOOP                              \
	"	mov x5, x30\n"                  \
	"	ldr x2, =6364136223846793005\n" \
	"	ldr w3, =0xe6666666\n"          \
	"	b 2f\n"                         \
	"1:	ret\n"                        \
	"2:	mul x1, x1, x2\n"             \
	"	add x1, x1, 1\n"                \
	"	lsr x4, x1, 32\n"               \
	"	cmp w4, w3\n"                   \
	"3:	b.lo 5f\n"                    \
	"4:	mov w6, w4\n"                 \
	"5:	tst w4, 0x300\n"              \
	"6:	b.ne 8f\n"                    \
	"7:	bl 1b\n"                      \
	"8:	subs x0, x0, 1\n"             \
	"9:	b.ne 2b\n"                    \
	"10:	mov x0, x1\n"                \
	"	mov x30, x5\n"                  \
	"	ret\n"                          \
	".ltorg\n"
#else
#define LOOP                                   \
	"	movabs $6364136223846793005, %rdx\n" \
	"	jmp 2f\n"                            \
	"1:	ret\n"                             \
	"2:	imul %rdx, %rsi\n"                 \
	"	add $1, %rsi\n"                      \
	"	mov %rsi, %rax\n"                    \
	"	shr $32, %rax\n"                     \
	"	cmp $0xe6666666, %eax\n"             \
	"3:	jb 5f\n"                           \
	"4:	mov %eax, %ecx\n"                  \
	"5:	test $0x300, %eax\n"               \
	"6:	jnz 8f\n"                          \
	"7:	call 1b\n"                         \
	"8:	sub $1, %rdi\n"                    \
	"9:	jnz 2b\n"                          \
	"10:	mov %rsi, %rax\n"                 \
	"	ret\n"
#endif

__asm__(".pushsection .data.rel.ro, \"aw\"\n"
	".balign 16\n"
	".globl known_loops\n"
	".hidden known_loops\n"
	"known_loops:\n"
	".irp name, known_loop_first, known_loop_second\n"
	".pushsection .text\n"
	".balign 64\n"
	".globl \\name\n"
	".hidden \\name\n"
	".type \\name, %function\n"
	"\\name:\n" LOOP ".size \\name, . - \\name\n"
	".popsection\n"
	".quad 1b, 10b, 4b, 3b, 5b, 6b, 8b, 7b, 1b, 1b, 8b, 9b, 2b\n"
	".endr\n"
	".popsection\n");

void known_loop_run(uint64_t cpu_time_ns)
{
	uint64_t start_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID), state = 1;

	while (clock_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns < cpu_time_ns) {
		for (int round = 0; round < ROUNDS_PER_CLOCK_READING; round++) {
			state = known_loop_first(KNOWN_FIRST_COPY_PERCENT * ITERATIONS_PER_PERCENT,
						 state);
			state = known_loop_second(
				(100 - KNOWN_FIRST_COPY_PERCENT) * ITERATIONS_PER_PERCENT, state);
		}
	}
}
