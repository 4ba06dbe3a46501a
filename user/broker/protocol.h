/* What passes between the recorder and its broker: a request, then a descriptor or an errno. */
#pragma once

#include <limits.h>

#include "broker/broker.h"

enum operation {
	OPERATION_OPEN_EVENT,
	OPERATION_OPEN_CGROUP_EVENT,
	OPERATION_FIND_PROGRAM, /* gives a file of pid_t */
	OPERATION_OPEN_MAPS,
	OPERATION_OPEN_MAPPED_FILE,
	OPERATION_OPEN_DEBUG_FILE,
	OPERATION_SIGNAL_COMMAND,
};

struct request {
	enum operation operation;
	struct event_request event;
	int signal;
	pid_t tid;
	uint64_t start;
	uint64_t end;
	uint64_t inode;
	uint64_t inode_generation;
	dev_t device;
	uint64_t mapped_ns;
	char path[PATH_MAX];
};

/* Sends a descriptor, or a negative errno in its place. */
int protocol_send_result(int socket, int result);

/* Returns the descriptor or the negative errno that was sent; -EPIPE if the broker has gone. */
int protocol_receive_result(int socket);

/* Answers requests until the socket closes. */
void broker_serve(int socket, const struct broker_mandate *mandate);
