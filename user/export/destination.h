/* Where a profile and its manifest go. `output` is as for spgo_write(). These log why they fail. */
#pragma once

#include "export/request.h"

/* What can be told before anything is read. */
int destination_check(const struct export_request *request, const char *output);

/* Refuses places that are not ours to replace, or that are one of the `sources` or each other. */
int destination_check_clashes(const struct export_request *request, const GArray *sources,
			      const char *output);

int destination_write(const struct export_request *request, const struct exported *exported,
		      const char *output);
