/* The command after `--`: forked first, and held before its exec until recording is ready. */
#pragma once

#include "base/cleanup.h"
#include "record/broker/privilege.h"
#include "record/target/spawner.h"

/* Exit statuses, as in a shell. */
#define EXIT_RECORDER_FAILED 125
#define EXIT_CANNOT_EXECUTE 126
#define EXIT_NOT_FOUND 127

struct launch {
	pid_t pid;
	int pidfd; /* becomes readable when the command ends */
	int gate;  /* -1 once the command has been released */
	const char *name;
	char *other_user;	 /* whom it runs as; NULL if that is who started us */
	int exit_status;	 /* -1 until it has ended */
	unsigned int runs;	 /* the others are of the latest */
	struct spawner *spawner; /* NULL unless it may run again */
};

bool launch_create(char *const *command, const struct user *user, bool may_repeat,
		   struct launch **launch, GError **error);

/* After its end, if it may repeat: holds another run before its exec. */
bool launch_renew(struct launch *launch, GError **error);

/* Lets it exec. If that fails, the command has ended with 126 or 127. */
bool launch_release(struct launch *launch, GError **error);

/* Waits for its end, and sets exit_status. */
void launch_wait(struct launch *launch);

/* A command that was never released does not run. One that runs is left running. */
void launch_destroy(struct launch *launch);
DEFINE_AUTO_PTR(launch)
