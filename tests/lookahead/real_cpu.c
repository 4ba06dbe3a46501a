#include "real_cpu.h"

#include <cpuid.h>
#include <glib.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <ucontext.h>

#define RFLAGS_TRAP 0x100

/* The XSAVE area, as the Intel SDM lays it out in volume 1, section 13.4. */
#define XSAVE_FEATURES_OFFSET 512
#define CPUID_XSAVE_LEAF 0xd

enum xsave_component {
	XSAVE_SSE = 1,
	XSAVE_YMM = 2,
	XSAVE_MASKS = 5,
	XSAVE_ZMM_TOPS = 6,
	XSAVE_HIGH_ZMM = 7,
};

/* A component holds `count` pieces of `size` bytes, which lie `stride` apart in a cpu_state. */
struct component {
	enum xsave_component number;
	size_t state_offset;
	size_t count;
	size_t size;
	size_t stride;
	size_t xsave_offset;
};

#define VECTOR_PIECES(first, lane, size) \
	offsetof(struct cpu_state, vectors[first][lane]), 16, size, sizeof(__u64[CPU_VECTOR_LANES])

static struct component components[] = {
	{ XSAVE_SSE, VECTOR_PIECES(0, 0, 16), offsetof(struct _libc_fpstate, _xmm) },
	{ XSAVE_YMM, VECTOR_PIECES(0, 2, 16) },
	{ XSAVE_MASKS, offsetof(struct cpu_state, masks), CPU_MASK_REGISTERS, 8, 8 },
	{ XSAVE_ZMM_TOPS, VECTOR_PIECES(0, 4, 32) },
	{ XSAVE_HIGH_ZMM, VECTOR_PIECES(16, 0, 64) },
};
static size_t component_count; /* those that this CPU has */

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
	__u8 *xsave = (__u8 *)context->fpregs;

	for (int reg = 0; reg < CPU_GENERAL_REGISTERS; reg++)
		context->gregs[context_index[reg]] = (greg_t)state->general[reg];
	context->gregs[REG_RIP] = (greg_t)state->ip;
	context->gregs[REG_EFL] = (greg_t)(state->rflags | RFLAGS_TRAP);
	context->fpregs->mxcsr = state->mxcsr;
	for (const struct component *c = components; c < components + component_count; c++) {
		for (size_t i = 0; i < c->count; i++)
			memcpy(xsave + c->xsave_offset + i * c->size,
			       (const char *)state + c->state_offset + i * c->stride, c->size);
		xsave[XSAVE_FEATURES_OFFSET] |= 1 << c->number;
	}
}

static void save_state(const mcontext_t *context, struct cpu_state *state)
{
	const __u8 *xsave = (__u8 *)context->fpregs;

	for (int reg = 0; reg < CPU_GENERAL_REGISTERS; reg++)
		state->general[reg] = context->gregs[context_index[reg]];
	state->ip = context->gregs[REG_RIP];
	state->rflags = context->gregs[REG_EFL];
	for (const struct component *c = components; c < components + component_count; c++) {
		for (size_t i = 0; i < c->count; i++) {
			char *piece = (char *)state + c->state_offset + i * c->stride;

			/* A component that is all zeros may be left out. */
			if (xsave[XSAVE_FEATURES_OFFSET] & 1 << c->number)
				memcpy(piece, xsave + c->xsave_offset + i * c->size, c->size);
			else
				memset(piece, 0, c->size);
		}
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

bool real_cpu_has_avx512(void)
{
	return __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
	       __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl");
}

/* Intel and AMD put AVX-512's at different offsets. */
static void locate_components(void)
{
	component_count = real_cpu_has_avx512() ? G_N_ELEMENTS(components) : 2;
	for (size_t i = 1; i < component_count; i++) {
		unsigned int size, offset, ecx, edx;

		__cpuid_count(CPUID_XSAVE_LEAF, components[i].number, size, offset, ecx, edx);
		g_assert(size == components[i].count * components[i].size);
		components[i].xsave_offset = offset;
	}
}

void real_cpu_init(void)
{
	static const int signals[] = { SIGUSR1, SIGTRAP, SIGSEGV, SIGBUS, SIGILL, SIGFPE };
	static char stack[1 << 18];
	struct sigaction action = { .sa_sigaction = on_signal,
				    .sa_flags = SA_SIGINFO | SA_ONSTACK };

	locate_components();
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
