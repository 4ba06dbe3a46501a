/* spgo-bpf merge: counts and perf.data files into one output directory. */
#include "counts/merge.h"

#include <stdlib.h>
#include <string.h>

#include "base/log.h"
#include "cli/commands.h"
#include "perfdata/perfdata.h"

static const char summary[] =
	"Adds counts to DIR, and sums what it holds into few files. INPUT is an output directory,\n"
	"any tree of .spgo files, one such file, a perf.data file, or - for standard input.\n"
	"What DIR already holds counts once, so a merge may be repeated.";

static const char examples[] =
	"Examples:\n"
	"  spgo-bpf merge perf.data -o spgo-out      keep a recording at a fraction of its size\n"
	"  spgo-bpf merge host1 host2 -o fleet\n"
	"  spgo-bpf merge spgo-out -o spgo-out       sum each day's files in place\n"
	"  perf record -b -o - ./app | spgo-bpf merge - -o spgo-out\n"
	"\n"
	"Exit status: 0 success, 1 failure, 2 usage.\n";

static int parse_request(int argc, char **argv, char ***inputs, char **output)
{
	const GOptionEntry entries[] = { { "output", 'o', 0, G_OPTION_ARG_FILENAME, (void *)output,
					   "The directory to merge into; it may be an input",
					   "DIR" },
					 { G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY,
					   (void *)inputs, NULL, "INPUT... -o DIR" },
					 G_OPTION_ENTRY_NULL };
	g_autoptr(GOptionContext) context = g_option_context_new(NULL);
	g_autoptr(GError) error = NULL;

	g_set_prgname("spgo-bpf merge");
	g_option_context_set_summary(context, summary);
	g_option_context_set_description(context, examples);
	g_option_context_add_main_entries(context, entries, NULL);
	if (!g_option_context_parse(context, &argc, &argv, &error))
		return log_error(-EINVAL, "%s. See spgo-bpf merge --help.", error->message);
	if (!*inputs)
		return log_error(-EINVAL, "merge needs an INPUT, as in spgo-bpf merge perf.data -o "
					  "spgo-out");
	if (!*output || !**output || !strcmp(*output, "-"))
		return log_error(-EINVAL, "merge writes a directory. Name it with -o DIR.");
	return 0;
}

static const char *plural(size_t count)
{
	return count == 1 ? "" : "s";
}

int command_merge(int argc, char **argv)
{
	g_auto(GStrv) inputs = NULL;
	g_autofree char *output = NULL;
	struct merge_totals totals;

	if (parse_request(argc, argv, &inputs, &output))
		return EXIT_USAGE;
	if (counts_merge((const char *const *)inputs, &perfdata_importer, output, &totals))
		return EXIT_FAILURE;
	log_info("%s holds %zu part%s of %zu build%s in %zu file%s", output, totals.parts,
		 plural(totals.parts), totals.builds, plural(totals.builds), totals.files,
		 plural(totals.files));
	return EXIT_SUCCESS;
}
