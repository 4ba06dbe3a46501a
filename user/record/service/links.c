#include "record/service/links.h"

#include <string.h>

#include "store/profiles.h"

/* Before the run ends, a link leaves an older build only for one with this many samples. */
#define SAMPLES_TO_MOVE_LINK 1000

/* Whether a build that was sampled later has the link. */
static bool is_superseded(const struct ledger *ledger, const struct account *account,
			  const char *link)
{
	for (size_t i = 0; i < ledger->accounts->len; i++) {
		const struct account *other = ledger->accounts->pdata[i];

		if (!g_strcmp0(other->profile.link, link))
			return (COMPARE(other->last_drain, account->last_drain)
					?: COMPARE(other->newest_file_ns,
						   account->newest_file_ns)) > 0;
	}
	return false;
}

void links_update(const struct ledger *ledger, struct account *account, bool last)
{
	struct profile_state *profile = &account->profile;
	g_autofree char *link = output_link_name(profile->file, account->path);
	g_autofree char *target = g_file_read_link(link, NULL);

	if (g_strcmp0(target, profile->file) != 0) {
		if (target && !last && account->samples < SAMPLES_TO_MOVE_LINK)
			return;
		if (is_superseded(ledger, account, link))
			return;

		int error = output_link(link, profile->file);

		profile->io_failed |= error && error != -EEXIST;
		if (error)
			return;
	}
	for (size_t i = 0; i < ledger->accounts->len; i++) {
		struct account *other = ledger->accounts->pdata[i];

		if (other == account || !g_strcmp0(other->profile.link, link))
			g_clear_pointer(&other->profile.link, g_free);
	}

	g_autofree char *plain = g_path_get_basename(profile->file);

	if (!strcmp(link, plain))
		output_unlink_hashed(profile->file, account->path);
	profile->link = g_steal_pointer(&link);
}
