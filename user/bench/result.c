/* What a finished contest comes to. */
#include <inttypes.h>
#include <string.h>

#include "base/json.h"
#include "bench/contest.h"

static bool prints_otherwise(const struct contestant *first, const struct contestant *other)
{
	return !first->output_varies && !other->output_varies &&
	       first->first.output_digest != other->first.output_digest;
}

static void warn_about(const struct contest *contest, const struct contestant *contestant)
{
	const struct listener *listener = contest->listener;
	const struct contestant *first = contest->contestants;
	const char *name = contestant->name;

	if (contestant->mostly_waits)
		tell_warning(listener,
			     "%s mostly waits. Only its CPU time is compared, which says little "
			     "about how long it takes.",
			     name);
	else if (contestant_is_trivial(contestant))
		tell_warning(listener,
			     "%s does next to nothing: much of its %.1f ms of CPU time goes into "
			     "starting it. Give it a longer job.",
			     name, 1000 * contestant->total_seconds / contest->rounds);
	/* Only the last command of a pipeline or list decides the shell's status. */
	if (g_regex_match_simple("^sh: .*not found$", contestant->first.messages,
				 G_REGEX_MULTILINE | G_REGEX_RAW, 0))
		tell_warning(listener, "%s succeeds, but names a program that was not found.",
			     name);
	if (contestant->had_leftovers)
		tell_warning(listener,
			     "%s leaves processes running. They were ended a second after each "
			     "run, and their CPU time until then counts. End it with `wait` to "
			     "let them finish.",
			     name);
	if (contestant->output_varies)
		tell_warning(listener,
			     "the output of %s varies from run to run, so it cannot show whether "
			     "the commands do the same work.",
			     name);
	if (prints_otherwise(first, contestant))
		tell_warning(listener,
			     "the outputs of %s and %s differ, so they may not do the same work.",
			     first->name, name);
}

void contest_warn(const struct contest *contest)
{
	for (unsigned int i = 0; i < contest->count; i++)
		warn_about(contest, &contest->contestants[i]);
}

static const char *compare_outputs(const struct contest *contest)
{
	const char *outputs = "same";

	for (unsigned int i = 0; i < contest->count; i++) {
		if (prints_otherwise(contest->contestants, &contest->contestants[i]))
			return "different";
		if (contest->contestants[i].output_varies)
			outputs = "varying";
	}
	return outputs;
}

static void add_saving(json_t *object, struct saving saving)
{
	const char *verdict = saving.percent > 0 ? "faster" : "slower";

	json_object_set_new(object, "saved_percent", json_figure(saving.percent));
	json_object_set_new(object, "interval_percent", json_figure(saving.interval_percent));
	json_object_set_new(object, "verdict",
			    json_string(saving.is_told_apart ? verdict : "indistinguishable"));
}

static json_t *describe(const struct contest *contest, unsigned int index)
{
	const struct contestant *contestant = &contest->contestants[index];
	json_t *seconds = json_array();

	array_for_each(const double, value, contestant->seconds)
		json_array_append_new(seconds, json_figure(*value));

	json_t *row = json_object_of((struct json_member[]){
		{ "name", json_text(contestant->name) },
		{ "command", json_text(contestant->command) },
		{ "cpu_seconds", json_figure(contestant->total_seconds / contest->rounds) },
		{ "round_seconds", seconds },
		{ "output_bytes", json_count(contestant->first.output_bytes) },
		{ "output_digest", json_sprintf("%016" PRIx64, contestant->first.output_digest) },
		{ "output_varies", json_boolean(contestant->output_varies) },
		{ "mostly_waits", json_boolean(contestant->mostly_waits) },
		{ "too_short", json_boolean(contestant_is_trivial(contestant)) },
		{ 0 },
	});

	if (index)
		add_saving(row, contest_saving(contest, index));
	return row;
}

json_t *contest_result(const struct contest *contest)
{
	json_t *result = json_object(), *rows = json_array();

	for (unsigned int i = 0; i < contest->count; i++)
		json_array_append_new(rows, describe(contest, i));
	add_saving(result, contest_saving(contest, 1));
	json_object_update_new(
		result,
		json_object_of((struct json_member[]){
			{ "rounds", json_count(contest->rounds) },
			{ "method", json_string(contest->is_in_turns ? "turns" : "whole_runs") },
			{ "method_reason", json_text(contest->why_whole_runs) },
			{ "outputs", json_string(compare_outputs(contest)) },
			{ "commands", rows },
			{ 0 },
		}));
	return result;
}
