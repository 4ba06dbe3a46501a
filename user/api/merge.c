#include "input/merge.h"

#include <string.h>

#include "api/handle.h"
#include "base/log.h"
#include "base/text.h"

static int check_merge(const struct reading *reading, const char *directory)
{
	if (!reading->inputs)
		return log_error(-EINVAL, "merge needs an INPUT, as in spgo-bpf merge perf.data -o "
					  "spgo-out");
	if (!directory || !*directory || !strcmp(directory, "-"))
		return log_error(-EINVAL, "merge writes a directory. Name it with -o DIR.");
	if (reading->filter.half_life_ns || filter_has_weights(&reading->filter))
		return log_error(
			-EINVAL,
			"merge keeps counts exact, and so neither ages nor weighs them. Give "
			"--half-life and weights to export, report or diff: merged files "
			"keep their days and labels.");
	return 0;
}

enum spgo_status spgo_merge(struct spgo *spgo, const char *directory)
{
	HANDLE_CALL(spgo);
	const struct inputs inputs = reading_inputs(&spgo->request.reading);
	struct merge_totals totals;

	if (check_merge(&spgo->request.reading, directory))
		return SPGO_INVALID;
	if (counts_merge(&inputs, directory, &totals))
		return SPGO_FAILED;
	log_info("%s holds %zu part%s of %zu build%s in %zu file%s", directory, totals.parts,
		 plural(totals.parts), totals.builds, plural(totals.builds), totals.files,
		 plural(totals.files));
	return SPGO_OK;
}
