/* Finding the targets that no target started: those of --exe, and of --all in a container. */
#pragma once

#include "broker/broker.h"

struct discovery {
	char *program; /* absolute; NULL for every process in our PID namespace */
	int watch_fd;  /* tells when the program is opened, as by exec; may be -1 */
	int watch;     /* of the file that is now at its path */
	int64_t last_pid;
	uint64_t due_ns;       /* of the next search */
	uint64_t allowed_ns;   /* at the earliest */
	uint64_t follow_up_ns; /* the gap to another, while a hint may not have come true yet */
};

/* `program` is as the user typed it, or NULL. Logs why it fails. */
int discovery_create(const char *program, struct discovery **discovery);
void discovery_destroy(struct discovery *discovery);

/* What to poll for, or -1. */
int discovery_fd(const struct discovery *discovery);

/* Brings `due_ns` forward if anything may have started. Cheap. */
void discovery_take_hints(struct discovery *discovery);

/* The processes that match now, our own among them, as a GArray of pid_t. Sets `due_ns` anew. */
GArray *discovery_search(struct discovery *discovery, struct broker *broker);

/* Puts the next search off, by what it has cost to take in those of the last. */
void discovery_charge(struct discovery *discovery, uint64_t cost_ns);
