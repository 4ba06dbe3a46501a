/* The work of `export`, for the commands that spell its options differently. */
#pragma once

#include "cli/reading.h"
#include "format/export.h"

/* Owns all that it points to. */
struct export_request {
	struct reading reading;
	char *output;
	char *manifest; /* NULL for none */
	bool manifest_is_chosen;
	struct export_options options;
};

/* With the defaults. */
void export_request_init(struct export_request *request);
void export_request_deinit(struct export_request *request);

/* Checks the request and writes the profile. Returns the exit status. */
int export_request_run(const struct export_request *request);
