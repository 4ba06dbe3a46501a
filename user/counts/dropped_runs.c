#include "counts/dropped_runs.h"

#include "base/wording.h"

/* Sound hardware gets a run wrong now and then, as when a signal comes between two branches. */
#define NEGLIGIBLE_SHARE 0.001
#define HARMLESS_SHARE 0.01
#define MOST 0.5

bool dropped_runs_tell(const char *name, double share, const char *what,
		       const struct listener *listener, GError **error)
{
	if (share > MOST)
		return fail_as(error, FAILURE_IMPOSSIBLE_RUNS, "cannot be used: %s of its runs %s",
			       words_for_share(share).text, what);
	if (share >= NEGLIGIBLE_SHARE)
		tell(listener, share < HARMLESS_SHARE ? LEVEL_INFO : LEVEL_WARNING,
		     "dropped %s of the runs of %s, since they %s", words_for_share(share).text,
		     name, what);
	return true;
}
