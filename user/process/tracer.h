/*
 * Runs a command, and stops each of its descendants when that executes a program. Unlike a shim on
 * PATH, this meets a compiler however it is named, and leaves no trace in the build's files.
 */
#pragma once

#include "process/newborn.h"

#define EXIT_CANNOT_RUN 126
#define EXIT_NO_SUCH_COMMAND 127

enum tracing {
	TRACING_FOLLOW, /* the process, and what it starts */
	TRACING_AWAIT,	/* only its end */
	TRACING_LEAVE,
	TRACING_KILL,
	TRACING_HOLD, /* it stays a newborn until tracer_release() */
};

/* The callbacks run on a thread of the tracer's own, while the caller waits. */
struct tracer {
	char *const *command;
	bool output_to_stderr;
	/* `is_command` holds for the first program of all. */
	enum tracing (*born)(void *context, struct newborn *newborn, bool is_command);
	/* Of any process or thread that was followed, awaited or held, or that a callback forked.
	 * Its parent is not told until this returns. */
	void (*ended)(void *context, pid_t pid, bool succeeded);
	void *context;
};

/*
 * Returns when the command has ended, and passes signals on to it until then. `*wait_status` is as
 * from waitpid(). It is set also if the command could not be executed, which is a failure.
 */
bool tracer_run(const struct tracer *tracer, int *wait_status, GError **error);

/* For a process that is held. Only a callback may call this. */
void tracer_release(pid_t pid, enum tracing tracing);
