/* The interrupted registers, on each architecture. */
#pragma once

#include "kernel.h"

#ifdef __TARGET_ARCH_arm64

static __always_inline __u64 interrupted_address(const struct bpf_perf_event_data *context)
{
	return context->regs.pc;
}

static __always_inline __u64 interrupted_flags(const struct bpf_perf_event_data *context)
{
	return context->regs.pstate;
}

static __always_inline bool interrupted_user_mode(const struct bpf_perf_event_data *context)
{
	return (context->regs.pstate & PSR_MODE_MASK) == PSR_MODE_EL0t;
}

static __always_inline bool interrupted_64_bit_user_mode(const struct bpf_perf_event_data *context)
{
	return (context->regs.pstate & (PSR_MODE32_BIT | PSR_MODE_MASK)) == PSR_MODE_EL0t;
}

/* x0 to x30, and then sp. */
static __always_inline void interrupted_registers(const struct bpf_perf_event_data *context,
						  __u64 registers[32])
{
	/* Volatile, as the context can only be read a field at a time. */
	const volatile bpf_user_pt_regs_t *regs = &context->regs;

#pragma unroll
	for (int i = 0; i < 31; i++)
		registers[i] = regs->regs[i];
	registers[31] = regs->sp;
}

/* A program sets the register by itself, and the kernel copies it only at a context switch. */
static __always_inline __u64 thread_pointer(const struct task_struct *task)
{
	return task->thread.uw.tp_value;
}

#else

static __always_inline __u64 interrupted_address(const struct bpf_perf_event_data *context)
{
	return context->regs.rip;
}

static __always_inline __u64 interrupted_flags(const struct bpf_perf_event_data *context)
{
	return context->regs.eflags;
}

static __always_inline bool interrupted_user_mode(const struct bpf_perf_event_data *context)
{
	return context->regs.cs & 3;
}

static __always_inline bool interrupted_64_bit_user_mode(const struct bpf_perf_event_data *context)
{
	enum {
		USER_CS = 0x33
	}; /* the kernel's one 64-bit user code segment */

	return (context->regs.cs & 0xffff) == USER_CS;
}

/* The general registers, in the order of their encoding. */
static __always_inline void interrupted_registers(const struct bpf_perf_event_data *context,
						  __u64 registers[16])
{
	/* Volatile, as the context can only be read a field at a time. */
	const volatile bpf_user_pt_regs_t *regs = &context->regs;

	registers[0] = regs->rax;
	registers[1] = regs->rcx;
	registers[2] = regs->rdx;
	registers[3] = regs->rbx;
	registers[4] = regs->rsp;
	registers[5] = regs->rbp;
	registers[6] = regs->rsi;
	registers[7] = regs->rdi;
	registers[8] = regs->r8;
	registers[9] = regs->r9;
	registers[10] = regs->r10;
	registers[11] = regs->r11;
	registers[12] = regs->r12;
	registers[13] = regs->r13;
	registers[14] = regs->r14;
	registers[15] = regs->r15;
}

static __always_inline __u64 thread_pointer(const struct task_struct *task)
{
	return task->thread.fsbase;
}

#endif
