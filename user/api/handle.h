/* What is inside a struct spgo. */
#pragma once

#include "export/request.h"
#include "spgo.h"

struct spgo {
	struct export_request request;
	struct listener relay; /* to the caller's */
	spgo_listener *listener;
	void *listener_context;
	GError *error;	    /* of the last call */
	unsigned int walks; /* that are under way */

	/* Each is NULL until it is needed. */
	struct input *input;
	struct profile_file *symbolized;
	struct export_result *exported;
};

/* Begins a call: forgets the last one's error, and gives the place for this one's. */
GError **call_begin(struct spgo *spgo);

/* Ends it, and tells the listener of a failure. */
enum spgo_status call_end(struct spgo *spgo, bool ok);
