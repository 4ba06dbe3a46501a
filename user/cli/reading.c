#include "cli/reading.h"

#include "cli/library_call.h"

enum {
	OPTION_BINARY = OPTION_LONG_ONLY,
	OPTION_DEBUG_FILE,
	OPTION_DEBUG_DIR,
	OPTION_THREADS,
	OPTION_INPUTS_FROM,
	OPTION_SINCE,
	OPTION_UNTIL,
	OPTION_LABEL,
	OPTION_CPU_MODEL,
	OPTION_HALF_LIFE,
	OPTION_WEIGHT,
	OPTION_LABEL_WEIGHT,
	OPTION_NO_CORRECTION,
};

#define THREADS_OPTION { "threads", OPTION_THREADS, "N", "how many threads to use (one per CPU)" }

static const struct cli_option input_options[] = {
	{ "inputs-from", OPTION_INPUTS_FROM, "FILE",
	  "more inputs, one on each line; - is standard input" },
	{ 0 },
};

static const struct cli_option binary_options[] = {
	{ "binary", OPTION_BINARY, "ELF", "a recorded program or library; may be repeated" },
	{ "debug-file", OPTION_DEBUG_FILE, "FILE", "a separate debug file; may be repeated" },
	{ "debug-dir", OPTION_DEBUG_DIR, "DIR",
	  "a directory to search for debug files; may be repeated" },
	THREADS_OPTION,
	{ 0 },
};

static const struct cli_option thread_options[] = { THREADS_OPTION, { 0 } };

static const struct cli_option selection_options[] = {
	{ "since", OPTION_SINCE, "WHEN",
	  "from a date or time (UTC), or such as 7d before the newest data" },
	{ "until", OPTION_UNTIL, "WHEN", "up to a time, or to the end of a date" },
	{ "label", OPTION_LABEL, "K=V", "only counts with this label; may be repeated" },
	{ "cpu-model", OPTION_CPU_MODEL, "TEXT",
	  "only from CPUs with this in their name; may be repeated" },
	{ 0 },
};

static const struct cli_option weighing_options[] = {
	{ "half-life", OPTION_HALF_LIFE, "T",
	  "halve the weight of counts for each T before the newest" },
	{ "weight", OPTION_WEIGHT, "N,PATH",
	  "multiply the counts of an input by N; may be repeated" },
	{ "label-weight", OPTION_LABEL_WEIGHT, "N,K=V", "likewise, those with a label" },
	{ 0 },
};

static const struct cli_option correction_options[] = {
	{ "no-correction", OPTION_NO_CORRECTION, NULL,
	  "keep look-ahead's counts raw, even where they are biased" },
	{ 0 },
};

static int decline_correction(void *reading, int id, char *value)
{
	((struct reading *)reading)->keep_raw = true;
	return 0;
}

static int take_option(void *reading, int id, char *value)
{
	const char *name = option_name(input_options, id) ?: option_name(binary_options, id);

	if (!name)
		name = option_name(selection_options, id) ?: option_name(weighing_options, id);
	return reading_find_option(name)->take(reading, value);
}

struct option_group reading_input_options(struct reading *reading)
{
	return (struct option_group){ "Inputs", input_options, take_option, reading };
}

struct option_group reading_binary_options(struct reading *reading)
{
	return (struct option_group){ "Binaries", binary_options, take_option, reading };
}

struct option_group reading_thread_options(struct reading *reading)
{
	return (struct option_group){ "Other", thread_options, take_option, reading };
}

struct option_group reading_selection_options(struct reading *reading)
{
	return (struct option_group){ "Selection", selection_options, take_option, reading };
}

struct option_group reading_weighing_options(struct reading *reading)
{
	return (struct option_group){ "Weighing", weighing_options, take_option, reading };
}

struct option_group reading_correction_options(struct reading *reading)
{
	return (struct option_group){ "Bias", correction_options, decline_correction, reading };
}
