/* The counts of an instrumented run of GCC's code. user/gcda synthesizes them. */
#include <string.h>

#include "format/format.h"

static bool starts_like(GBytes *start)
{
	return g_bytes_get_size(start) >= strlen("adcg") &&
	       !memcmp(g_bytes_get_data(start, NULL), "adcg", strlen("adcg"));
}

const struct format format_gcda = {
	.name = "gcda",
	.material = MATERIAL_GRAPHS,
	.extensions = { "gcda" },
	.needs_branches = true,
	.starts_like = starts_like,
};
