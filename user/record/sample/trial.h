/* An event may open and never fire, or fire with no records. So a source must prove itself. */
#pragma once

#include "record/sample/sampler.h"

/*
 * Samples the calling thread with the loaded source, on each kind of core, until a branch is
 * counted. For `ip`, an address will do. Leaves nothing in the tables, which must not be in use
 * yet. Takes privilege. Fails with FAILURE_UNSUPPORTED and a clause; `*is_silent` says if no sample
 * came.
 */
bool trial_run(const struct sampler *sampler, bool *is_silent, GError **error);
