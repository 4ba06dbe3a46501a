#include "record/service/link_choice.h"

#include <inttypes.h>
#include <string.h>

#include "binary/build_id.h"
#include "export/kinship.h"
#include "record/service/stored_build.h"
#include "store/profiles.h"
#include "verdict/agreement.h"

#define MAX_NAMESAKES 256
/* A large program may never be enough between two releases, and must not keep a stale profile. */
#define SAMPLES_NEVER_THIN 100000

/* Outside containers, the file at a path is the successor of whatever stood there. */
static bool is_another_program(const struct build *build, const struct build *holder)
{
	auto_ptr(binary) at_path = NULL;

	if (!holder || !holder->binary)
		return false;
	binary_consider(build->binary->path, build->binary->build_id, &at_path);
	if (at_path)
		return false;

	auto_ptr(makeup) ours = makeup_create(build);
	auto_ptr(makeup) its = makeup_create(holder);

	return !makeups_are_akin(ours, its);
}

static bool is_thin_beside(const struct counts *counts, const struct counts *holder)
{
	uint64_t held = counts_samples(holder);

	/* A holder that is thin itself is only worth keeping if it has far more. */
	if (counts_samples(counts) >= MIN(held / (held < MIN_SAMPLES ? 10 : 2), SAMPLES_NEVER_THIN))
		return false;

	struct agreement agreement = agreement_measure(counts);

	return !agreement_is_enough(&agreement);
}

struct link_choice link_choose(const struct store *store, const struct build *build,
			       const char *profile)
{
	const struct binary *binary = build->binary;

	for (unsigned int namesake = 0; namesake < MAX_NAMESAKES; namesake++) {
		g_autofree char *link = profiles_namesake_link(
			store, profile, binary_counted_path(binary), namesake);
		g_autofree char *id = profiles_linked_build(store, link);
		auto_ptr(build) holder = id && strcmp(id, binary->build_id) != 0
						 ? stored_build_open(store, id)
						 : NULL;

		if (is_another_program(build, holder))
			continue;
		if (!holder || !is_thin_beside(build->counts, holder->counts))
			return (struct link_choice){ namesake };
		tell_warning(
			store->listener,
			"%s stays with build %s, which has %" PRIu64 " samples against %" PRIu64
			" of this one. Record this one for longer.",
			link, id, counts_samples(holder->counts), counts_samples(build->counts));
		return (struct link_choice){ namesake, true };
	}
	tell_warning(store->listener,
		     "over %d different programs ran as %s, so this one gets no link. Use %s.",
		     MAX_NAMESAKES, binary->path, profile);
	return (struct link_choice){ 0, true };
}
