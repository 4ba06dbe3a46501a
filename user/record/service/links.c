#include "record/service/links.h"

#include <string.h>

#include "base/log.h"
#include "store/profiles.h"

/* Before the run ends, a link leaves an older build only for one with this many samples. */
#define SAMPLES_TO_MOVE_LINK 1000

/* Whether a build that was sampled later has the link. */
static bool is_superseded(const struct build_table *builds, const struct recorded_build *build,
			  const char *link)
{
	ptr_array_for_each(const struct recorded_build, other, builds->all) {
		if (!g_strcmp0(other->profile.link, link))
			return (COMPARE(other->last_drain, build->last_drain)
					?: COMPARE(other->newest_file_ns, build->newest_file_ns)) >
			       0;
	}
	return false;
}

void links_update(const struct build_table *builds, struct recorded_build *build, bool last)
{
	struct profile_state *profile = &build->profile;
	g_autofree char *link = profiles_link_name(builds->store, profile->file, build->path);
	g_autofree char *target = profiles_link_target(builds->store, link);
	g_autoptr(GError) error = NULL;

	if (g_strcmp0(target, profile->file) != 0) {
		if (target && !last && build->samples < SAMPLES_TO_MOVE_LINK)
			return;
		if (is_superseded(builds, build, link))
			return;

		if (!profiles_link(builds->store, link, profile->file, &error)) {
			log_failure(error);
			profile->io_failed |= !error_is(error, FAILURE_OCCUPIED);
			return;
		}
	}
	ptr_array_for_each(struct recorded_build, other, builds->all) {
		if (other == build || !g_strcmp0(other->profile.link, link))
			g_clear_pointer(&other->profile.link, g_free);
	}

	g_autofree char *plain = g_path_get_basename(profile->file);

	if (!strcmp(link, plain))
		profiles_unlink_hashed(builds->store, profile->file, build->path);
	profile->link = g_steal_pointer(&link);
}
