/* What passes between the recorder and its broker: a request, then a descriptor or an errno. */
#pragma once

#include <limits.h>

#include "record/broker/broker.h"

enum operation {
	OPERATION_OPEN_EVENT,
	OPERATION_RESOLVE_PROGRAM, /* gives a file that holds a path */
	OPERATION_FIND_PROGRAM,	   /* gives a file of pid_t */
	OPERATION_OPEN_FILE,
	OPERATION_OPEN_DEBUG_FILE,
	OPERATION_SIGNAL_COMMAND,
};

struct request {
	enum operation operation;
	struct event_request event;
	int signal;
	struct file_location file;
	char path[PATH_MAX];
};

/* Sends a descriptor, or a negative errno in its place. */
int protocol_send_result(int socket, int result);

/* Returns the descriptor or the negative errno that was sent; -EPIPE if the broker has gone. */
int protocol_receive_result(int socket);

/* Answers requests until the socket closes. */
void broker_serve(int socket, const struct broker_mandate *mandate);
