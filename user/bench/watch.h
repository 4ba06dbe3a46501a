/*
 * Finds out whether a command does anything that would be unsafe beside another one. A seccomp
 * filter holds up each system call that could, until the watcher has looked at it; none is refused.
 * Looking into /proc now and then would miss a file that is open for only a moment.
 */
#pragma once

#include <stdbool.h>

#define WATCH_PATH_SIZE 256
#define WATCH_FINDING_SIZE 384
#define WATCH_MOST_TEMPORARIES 64

struct watch {
	int fd; /* readable when a call is held up */
	/* The first such act, to follow the command's name: "writes to out.txt". Or empty. */
	char finding[WATCH_FINDING_SIZE];
	/* Files that the command made under a new name. They are its own, if it removes them. */
	char temporaries[WATCH_MOST_TEMPORARIES][WATCH_PATH_SIZE];
};

/*
 * Watches the children that the caller starts from now on, or else sets a finding and an `fd` of
 * -1. The filter holds for the caller too, for good: it would hang if it wrote to a file.
 */
void watch_start(struct watch *watch);

/* Looks at one call, and lets it go on. */
void watch_serve(struct watch *watch);

/* Completes the finding, after the command has ended. */
void watch_finish(struct watch *watch);

/* Whether a command that failed with these messages may have done so only for being watched. */
bool watch_may_have_caused(const char *messages);
