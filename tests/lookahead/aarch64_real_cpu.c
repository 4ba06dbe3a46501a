/* The way in is the return from a signal handler, which sets every register. So is the way out. */
#include "aarch64_real_cpu.h"

#include <glib.h>
#include <setjmp.h>
#include <signal.h>
#include <stdbool.h>
#include <string.h>

static const struct cpu_state *volatile entering;
static struct cpu_state *volatile leaving;
static unsigned int vector_bytes;
static __u64 own_thread_pointer;
static sigjmp_buf way_back;

static void exchange(void *in_frame, void *in_state, size_t size, bool enters)
{
	memcpy(enters ? in_frame : in_state, enters ? in_state : in_frame, size);
}

static void exchange_state(mcontext_t *frame, struct cpu_state *state, bool enters)
{
	exchange(frame->regs, state->general, sizeof(frame->regs), enters);
	exchange(&frame->sp, &state->general[31], sizeof(frame->sp), enters);
	exchange(&frame->pc, &state->ip, sizeof(frame->pc), enters);
	exchange(&frame->pstate, &state->pstate, sizeof(frame->pstate), enters);
	for (char *record = (char *)frame->__reserved; ((struct _aarch64_ctx *)record)->magic;
	     record += ((struct _aarch64_ctx *)record)->size) {
		struct fpsimd_context *simd = (void *)record;
		size_t quads = vector_bytes / 16;

		for (int reg = 0; simd->head.magic == FPSIMD_MAGIC && reg < 32; reg++)
			exchange(&simd->vregs[reg], state->vectors[reg], 16, enters);
		if (simd->head.magic == FPSIMD_MAGIC)
			exchange(&simd->fpcr, &state->fpcr, sizeof(simd->fpcr), enters);
		if (simd->head.magic != SVE_MAGIC || simd->head.size < SVE_SIG_CONTEXT_SIZE(quads))
			continue;
		for (int reg = 0; reg < 32; reg++)
			exchange(record + SVE_SIG_ZREG_OFFSET(quads, reg), state->vectors[reg],
				 vector_bytes, enters);
		for (int reg = 0; reg < 16; reg++)
			exchange(record + SVE_SIG_PREG_OFFSET(quads, reg), &state->predicates[reg],
				 vector_bytes / 8, enters);
	}
}

static void on_signal(int number, siginfo_t *info, void *context)
{
	mcontext_t *frame = &((ucontext_t *)context)->uc_mcontext;

	if (entering) {
		exchange_state(frame, (struct cpu_state *)entering, true);
		entering = NULL;
		return;
	}
	__asm__ volatile("mrs %0, tpidr_el0; msr tpidr_el0, %1; msr fpcr, xzr"
			 : "=&r"(leaving->thread_pointer)
			 : "r"(own_thread_pointer)
			 : "memory");
	exchange_state(frame, leaving, false);
	siglongjmp(way_back, number);
}

void real_cpu_init(unsigned int scalable_bytes)
{
	static char stack[1 << 17];
	const int signals[] = { SIGILL, SIGSEGV, SIGBUS };
	struct sigaction action = { .sa_sigaction = on_signal,
				    .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER };

	vector_bytes = scalable_bytes;
	own_thread_pointer = (__u64)__builtin_thread_pointer();
	sigaltstack(&(stack_t){ .ss_sp = stack, .ss_size = sizeof(stack) }, NULL);
	for (size_t i = 0; i < G_N_ELEMENTS(signals); i++)
		sigaction(signals[i], &action, NULL);
}

int real_cpu_run(const struct cpu_state *before, struct cpu_state *after)
{
	*after = *before;
	entering = before;
	leaving = after;

	int number = sigsetjmp(way_back, 0);

	if (number)
		return number;
	/* Linux puts SVE's registers in the frame only once they are in use: this is `cntb xzr`. */
	if (vector_bytes)
		__asm__ volatile(".inst 0x0420e3ff");
	__asm__ volatile("udf #0" ::: "memory");
	__builtin_unreachable();
}
