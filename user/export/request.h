/* All that `export` is asked for, but for the profile's path. These log why they fail. */
#pragma once

#include "export/export.h"
#include "input/options.h"

/* Owns all that it points to. */
struct export_request {
	struct reading reading;
	char *manifest;		 /* NULL for none */
	bool manifest_is_chosen; /* or else it goes beside the profile */
	struct export_options options;
};

/* With the defaults. */
void export_request_init(struct export_request *request);
void export_request_deinit(struct export_request *request);

/* As spgo_set(). */
int export_request_set(struct export_request *request, const char *option, const char *value);

/* Whether the options go together. */
int export_request_check(const struct export_request *request);
