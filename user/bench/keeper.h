/*
 * The process that runs one command once. It leads the command's session and adopts its orphans, so
 * it can count the CPU time of them all. It also ends them all: after the command, on SIGTERM, and
 * when its parent dies, even by SIGKILL.
 */
#pragma once

#include <stdint.h>
#include <sys/types.h>

#include "bench/watch.h"

#define MESSAGES_SIZE 2048

/* What became of a run. */
struct outcome {
	bool is_complete;
	int start_errno;
	int wait_status;    /* of the shell */
	bool had_leftovers; /* processes that outlasted the shell, and had to be ended */
	double cpu_seconds;
	uint64_t output_bytes;
	uint64_t output_digest;
	char messages[MESSAGES_SIZE]; /* the end of standard error */
	char finding[WATCH_FINDING_SIZE];
};

struct keeper_task {
	const char *command;
	bool is_watched;
	pid_t parent;
	int news_fd;		 /* gets a byte when the command has started */
	struct outcome *outcome; /* all zero, in memory that the parent shares */
};

/* For a child that was forked with all signals blocked. */
_Noreturn void keeper_main(const struct keeper_task *task);
