#include "record/service/stored_build.h"

#include "binary/build_id.h"
#include "store/copies.h"
#include "store/parts.h"

struct build *stored_build_open(const struct store *store, const char *build_id)
{
	auto_ptr(build) build = build_create(NULL, NULL);

	if (!store_sum(store, build_id, &build->own_counts, NULL))
		return NULL;
	build->counts = build->own_counts;

	g_autofree char *copy = binary_copy_path(store, build_id, build->counts->path);

	binary_consider(copy, build_id, &build->binary);
	binary_consider(build->counts->path, build_id, &build->binary);
	return g_steal_pointer(&build);
}
