/* One run of a shell command, as seen by the parent of its keeper. */
#pragma once

#include "base/cleanup.h"
#include "base/error.h"
#include "bench/keeper.h"

struct run {
	pid_t keeper; /* which leads the session of the command's processes */
	int news_fd;
	struct outcome *outcome; /* to be read once it has ended */
};

/* Returns once the shell runs. */
bool run_start(const char *command, bool is_watched, struct run **run, GError **error);

/* True if it has ended. A signal cuts the wait short. */
bool run_await(const struct run *run, uint64_t timeout_ns);

/* Ends its processes if need be, and waits until they are gone. */
void run_destroy(struct run *run);
DEFINE_AUTO_PTR(run)

static inline bool outcome_is_success(const struct outcome *outcome)
{
	return outcome->is_complete && !outcome->wait_status;
}

/* Fails unless it is a success, and quotes the last messages. */
bool outcome_check(const struct outcome *outcome, const char *name, const char *command,
		   GError **error);
