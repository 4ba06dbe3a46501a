#include "real_cpu.h"

#include <glib.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <ucontext.h>

#define RFLAGS_TRAP 0x100

/* The XSAVE area, as the Intel SDM lays it out in volume 1, section 13.4. */
#define XSAVE_FEATURES_OFFSET 512
#define XSAVE_YMM_OFFSET 576
#define XSAVE_SSE 2
#define XSAVE_YMM 4

static const int context_index[CPU_GENERAL_REGISTERS] = { REG_RAX, REG_RCX, REG_RDX, REG_RBX,
							  REG_RSP, REG_RBP, REG_RSI, REG_RDI,
							  REG_R8,  REG_R9,  REG_R10, REG_R11,
							  REG_R12, REG_R13, REG_R14, REG_R15 };

static struct {
	struct cpu_state *state;
	bool is_running;
	bool has_faulted;
	bool repeats;
	gregset_t caller;
	struct _libc_fpstate caller_floating_point;
} step;

static void load_state(mcontext_t *context, const struct cpu_state *state)
{
	char *xsave = (char *)context->fpregs;

	for (int reg = 0; reg < CPU_GENERAL_REGISTERS; reg++)
		context->gregs[context_index[reg]] = (greg_t)state->general[reg];
	context->gregs[REG_RIP] = (greg_t)state->ip;
	context->gregs[REG_EFL] = (greg_t)(state->rflags | RFLAGS_TRAP);
	context->fpregs->mxcsr = state->mxcsr;
	for (size_t i = 0; i < CPU_VECTOR_REGISTERS; i++) {
		const __u64 *lanes = state->vectors[i];

		memcpy(&context->fpregs->_xmm[i], lanes, 16);
		memcpy(xsave + XSAVE_YMM_OFFSET + 16 * i, lanes + 2, 16);
	}
	xsave[XSAVE_FEATURES_OFFSET] |= XSAVE_SSE | XSAVE_YMM;
}

static void save_state(const mcontext_t *context, struct cpu_state *state)
{
	const char *xsave = (char *)context->fpregs;

	for (int reg = 0; reg < CPU_GENERAL_REGISTERS; reg++)
		state->general[reg] = context->gregs[context_index[reg]];
	state->ip = context->gregs[REG_RIP];
	state->rflags = context->gregs[REG_EFL];
	/* A part that is all zeros may be left out. */
	memset(state->vectors, 0, sizeof(state->vectors));
	for (size_t i = 0; i < CPU_VECTOR_REGISTERS; i++) {
		__u64 *lanes = state->vectors[i];

		if (xsave[XSAVE_FEATURES_OFFSET] & XSAVE_SSE)
			memcpy(lanes, &context->fpregs->_xmm[i], 16);
		if (xsave[XSAVE_FEATURES_OFFSET] & XSAVE_YMM)
			memcpy(lanes + 2, xsave + XSAVE_YMM_OFFSET + 16 * i, 16);
	}
}

/* The first signal swaps the caller's context for the state, and the next one swaps them back. */
static void on_signal(int number, siginfo_t *info, void *raw_context)
{
	mcontext_t *context = &((ucontext_t *)raw_context)->uc_mcontext;

	if (!step.is_running) {
		if (number != SIGUSR1)
			abort();
		memcpy(step.caller, context->gregs, sizeof(step.caller));
		step.caller_floating_point = *context->fpregs;
		load_state(context, step.state);
		step.is_running = true;
		return;
	}
	/* A string instruction traps after every repetition. */
	if (number == SIGTRAP && step.repeats && (__u64)context->gregs[REG_RIP] == step.state->ip)
		return;
	step.has_faulted = number != SIGTRAP;
	step.is_running = false;
	save_state(context, step.state);
	memcpy(context->gregs, step.caller, sizeof(step.caller));
	*context->fpregs = step.caller_floating_point;
}

void real_cpu_init(void)
{
	static const int signals[] = { SIGUSR1, SIGTRAP, SIGSEGV, SIGBUS, SIGILL, SIGFPE };
	static char stack[1 << 18];
	struct sigaction action = { .sa_sigaction = on_signal,
				    .sa_flags = SA_SIGINFO | SA_ONSTACK };

	sigaltstack(&(stack_t){ .ss_sp = stack, .ss_size = sizeof(stack) }, NULL);
	for (size_t i = 0; i < G_N_ELEMENTS(signals); i++)
		sigaction(signals[i], &action, NULL);
}

bool real_cpu_step(struct cpu_state *state, bool repeats)
{
	step.state = state;
	step.repeats = repeats;
	atomic_signal_fence(memory_order_seq_cst);
	raise(SIGUSR1);
	atomic_signal_fence(memory_order_seq_cst);
	return !step.has_faulted;
}
