/* The interrupted registers on x86-64. */
#pragma once

#include "kernel.h"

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
