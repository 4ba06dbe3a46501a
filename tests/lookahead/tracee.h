/* A command under ptrace, of which the main thread is watched. Its output is discarded. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <sys/user.h>

struct tracee {
	pid_t pid;
	struct user_regs_struct regs; /* at the last stop */
	GArray *frozen;		      /* pid_t: its other threads, while it is stopped */
	int pending_signal;
};

/* Leaves it stopped at its first instruction. Its addresses are not randomized. */
void tracee_start(struct tracee *tracee, char **command);

/* Lets it run for a while, then stops all its threads. False if it has ended. */
bool tracee_run(struct tracee *tracee, unsigned int microseconds);

/* Runs one instruction, or one repetition of it. False if it ended or got a signal instead. */
bool tracee_step(struct tracee *tracee);

/* Gives it `regs`. */
void tracee_set_registers(const struct tracee *tracee);

bool tracee_has_ended(const struct tracee *tracee);
void tracee_kill(struct tracee *tracee);
