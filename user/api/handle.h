/* What is inside a struct spgo. */
#pragma once

#include "base/log.h"
#include "export/request.h"
#include "format/profile_file.h"
#include "spgo.h"

struct spgo {
	struct export_request request;
	spgo_listener *listener;
	void *listener_context;
	GString *error;
	unsigned int walks; /* that are under way */

	/* Each is NULL until it is needed. */
	GPtrArray *sums;
	struct profile_file *symbolized;
	GBytes *exported;
};

struct call {
	struct log_route outer;
};

struct call call_begin(struct spgo *spgo);
void call_end(struct call *call);

/* Forgets the last error, and sends the thread's messages to the handle until the scope ends. */
#define HANDLE_CALL(spgo) \
	__attribute__((cleanup(call_end), unused)) struct call call = call_begin(spgo)
