/* The options of `record` that choose the source and the rate. */
#include "cli/record_options.h"

#include "base/clock.h"
#include "base/quantity.h"
#include "cli/perf_spelling.h"
#include "record/sample/table.h"

#define HIGHEST_FREQUENCY_HZ 100000
#define SHORTEST_PERIOD 17 /* AMD's BRS needs more than its depth */
#define LONGEST_PERIOD (1ULL << 40)
#define LONGEST_WALK_US 10000

static bool set_depth(const char *option, const char *text, void *walk, GError **error)
{
	uint64_t depth;

	if (!parse_whole_number(option, text, 1, WALK_MAX_BRANCHES, &depth, error))
		return false;
	((struct walk_limits *)walk)->depth = depth;
	return true;
}

static bool set_walk_time(const char *option, const char *text, void *walk, GError **error)
{
	uint64_t time_us;

	if (!parse_whole_number(option, text, 1, LONGEST_WALK_US, &time_us, error))
		return false;
	((struct walk_limits *)walk)->time_ns = time_us * NS_PER_US;
	return true;
}

static bool set_overhead(const char *option, const char *text, void *percent, GError **error)
{
	return parse_number(option, text, "%", 0.01, 100, percent, error);
}

static bool set_frequency(const char *option, const char *text, void *frequency_hz, GError **error)
{
	return parse_number("-F", text, "Hz", 1, HIGHEST_FREQUENCY_HZ, frequency_hz, error);
}

static bool take_period(const char *name, const char *text, uint64_t *period, GError **error)
{
	uint64_t earlier = *period;

	if (!parse_whole_number(name, text, SHORTEST_PERIOD, LONGEST_PERIOD, period, error))
		return false;
	return !earlier || earlier == *period ||
	       fail_with(error, "-c and period= give two different periods. Keep one.");
}

static bool set_period(const char *option, const char *text, void *period, GError **error)
{
	return take_period("-c", text, period, error);
}

static bool add_event(const char *option, const char *text, void *field, GError **error)
{
	struct sampling_options *options = field;
	char *event = g_strdup(text);
	bool ok = true;

	g_ptr_array_add(options->events, event);
	for (char *period; ok && (period = cut_period_term(event)); g_free(period))
		ok = take_period("period=", period, &options->period, error);
	while (cut_kernel_modifier(event))
		options->names_kernel_mode = true;
	return ok;
}

static bool set_branch_filter(const char *option, const char *text, void *field, GError **error)
{
	struct sampling_options *options = field;

	options->wants_branch_records = true;
	return check_branch_filter(text, &options->names_kernel_mode, error);
}

static bool set_table_slots(const char *option, const char *text, void *field, GError **error)
{
	uint64_t slots;

	if (!parse_whole_number(option, text, TABLE_MIN_SLOTS, TABLE_MAX_SLOTS, &slots, error))
		return false;
	if (slots & (slots - 1))
		return fail_with(error, "%s %s is not a power of two. Try %u.", option, text,
				 1U << g_bit_storage(slots));
	*(uint32_t *)field = slots;
	return true;
}

#define FIELD(member) offsetof(struct sampling_options, member)

const struct option_row sampling_option_rows[] = {
	{ "source", "SOURCE", "auto, lbr, lookahead or ip (auto)", parse_source, FIELD(source) },
	{ "depth", "N", "branches that each look-ahead walk counts, at most (256)", set_depth,
	  FIELD(walk) },
	{ "walk-time", "US", "microseconds after which a walk is cut short (100)", set_walk_time,
	  FIELD(walk) },
	{ "max-overhead", "PCT", "the budget that sets the rate (1; for a COMMAND, 10)",
	  set_overhead, FIELD(max_overhead) },
	{ "frequency", "HZ", "a fixed rate, in samples per second of CPU time", set_frequency,
	  FIELD(frequency_hz), 'F' },
	{ "freq", "HZ" },
	{ "count", "PERIOD", "a fixed rate, in hardware events per sample", set_period,
	  FIELD(period), 'c' },
	{ "event", "EVENT", "the hardware event, as in perf; replaces look-ahead's timer",
	  add_event, .letter = 'e' },
	{ "branch-any", NULL, "insist on branch hardware", set_flag, FIELD(wants_branch_records),
	  'b' },
	{ "branch-filter", "F", "the same, if F is any,u; with --kernel, any,k", set_branch_filter,
	  .letter = 'j' },
	{ "table-slots", "N", "kernel table entries per CPU, a power of two", set_table_slots,
	  FIELD(table_slots) },
	{ 0 },
};

bool sampling_options_check(const struct sampling_options *options, GError **error)
{
	if ((options->walk.depth || options->walk.time_ns) && options->source != SOURCE_AUTO &&
	    options->source != SOURCE_LOOKAHEAD)
		return fail_with(error,
				 "--depth and --walk-time are for look-ahead, not for --source %s. "
				 "Leave them out.",
				 source_name(options->source));
	if (options->period && options->frequency_hz)
		return fail_with(error, "-c and -F both set the rate. Keep one.");
	if (options->wants_branch_records && options->source && options->source != SOURCE_LBR)
		return fail_with(
			error,
			"-b is for branch hardware, which --source %s does not use. Leave one out.",
			source_name(options->source));
	if (sampling_wants_counter(options) && options->source == SOURCE_IP)
		return fail_with(error, "-c and -e are for hardware events, which --source ip does "
					"not use. Use -F HZ for a fixed rate.");
	return true;
}
