/* The one register that the build wrapper changes in a process that it traces. */
#pragma once

#include <sys/user.h>

static inline unsigned long long *stack_pointer_in(struct user_regs_struct *registers)
{
#ifdef __aarch64__
	return &registers->sp;
#else
	return &registers->rsp;
#endif
}
