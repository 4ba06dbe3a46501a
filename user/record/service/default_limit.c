#include "record/service/default_limit.h"

#include <inttypes.h>

#include "base/log.h"

#define GIB (UINT64_C(1) << 30)
#define USUAL_BYTES (10 * GIB)

/* The warning comes this fraction early. Between two clean-ups, a directory may be as much over. */
#define MARGIN_ONE_IN 10

/* What is far over the limit was gathered without it, and a default must not delete that. */
static uint64_t limit_for(uint64_t first_bytes)
{
	uint64_t limit = USUAL_BYTES;

	while (first_bytes - first_bytes / (MARGIN_ONE_IN + 1) > limit && limit < UINT64_MAX / 4)
		limit *= 2;
	return limit;
}

bool default_limit_update(struct default_limit *limit, uint64_t bytes)
{
	if (!bytes || limit->is_in_force)
		return false;
	if (!limit->max_bytes)
		limit->max_bytes = limit_for(bytes);
	if (bytes < limit->max_bytes - limit->max_bytes / MARGIN_ONE_IN)
		return false;
	log_warning("the output directory takes %.1f GiB. Beyond %" PRIu64
		    " GiB, its oldest counts are removed. To keep them, give a larger --max-size, "
		    "or --max-size none.",
		    (double)bytes / GIB, limit->max_bytes / GIB);
	limit->is_in_force = true;
	return true;
}
