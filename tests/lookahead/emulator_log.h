/*
 * Follows a program under qemu-aarch64, from a library that is preloaded into the emulator.
 *
 * With `-singlestep -d cpu,nochain`, the emulator logs the registers before each instruction. The
 * library takes those numbers before they become text, which is many times faster than reading the
 * log. And it does so while the program stands still, with its memory at hand.
 */
#pragma once

#include <linux/types.h>

struct logged_state {
	__u64 ip;
	__u64 general[32]; /* with sp */
	__u64 pstate;
};

/* The user of this defines it. It is called for the main thread of the first process. */
void on_instruction(const struct logged_state *state);
