/* Where a profile and its manifest go. `output` is as for spgo_write().  */
#pragma once

#include "export/request.h"

/* What can be told before anything is read. */
bool destination_check(const struct export_request *request, const char *output, GError **error);

/* Refuses places that are not ours to replace, or that are a file of the `builds` or each other. */
bool destination_check_clashes(const struct export_request *request, const GPtrArray *builds,
			       const char *output, GError **error);

bool destination_write(const struct export_request *request, const GPtrArray *builds,
		       const struct export_result *result, const char *output,
		       const struct listener *listener, GError **error);

bool destination_has_manifest(const struct export_request *request, const char *output);
