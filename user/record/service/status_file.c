#include <jansson.h>
#include <math.h>

#include "base/clock.h"
#include "base/json.h"
#include "record/service/status.h"
#include "store/statuses.h"

static json_t *rounded(double number)
{
	return json_real(round(number * 1000) / 1000);
}

static json_t *seconds(uint64_t ns)
{
	return rounded(in_seconds(ns));
}

static json_t *counts_by_name(const char *const *names, const uint64_t *counts, size_t length)
{
	json_t *object = json_object();

	for (size_t i = 0; i < length; i++)
		json_object_set_new(object, names[i], json_count(counts[i]));
	return object;
}

static json_t *describe_binaries(const struct build_table *builds)
{
	g_autoptr(GPtrArray) ranked = build_table_by_heat(builds);
	json_t *binaries = json_array();

	ptr_array_for_each(const struct recorded_build, build, ranked) {
		const struct profile_state *profile = &build->profile;
		json_t *binary = json_object();

		json_object_set_new(binary, "path", json_text(build->path));
		json_object_set_new(binary, "build_id", json_text(build->build_id));
		json_object_set_new(binary, "samples", json_count(build->samples));
		json_object_set_new(binary, "saved_samples", json_count(build->saved_samples));
		json_object_set_new(binary, "profile", json_text(profile->link ?: profile->file));
		json_object_set_new(binary, "problem", json_text(profile->problem));
		json_array_append_new(binaries, binary);
	}
	return binaries;
}

static json_t *describe_goal(const struct goal_state *goal)
{
	static const char *const reasons[] = {
		[STOP_ENOUGH] = "enough",
		[STOP_DURATION] = "duration",
		[STOP_INTERRUPTED] = "interrupted",
		[STOP_TARGET_ENDED] = "target_ended",
		[STOP_IDLE] = "idle",
		[STOP_NO_PROFILE] = "no_profile",
		[STOP_CANNOT_REPEAT] = "cannot_repeat",
		[STOP_COMMAND_FAILED] = "command_failed",
		[STOP_RECORDER_FAILED] = "recorder_failed",
	};
	const struct json_member members[] = {
		{ "reason", json_text(reasons[goal->reason]) },
		{ "message", json_text(goal->message) },
		{ "enough", json_boolean(goal->is_enough) },
		{ "build_id", json_text(goal->build_id) },
		{ "samples", json_count(goal->samples) },
		{ "error", json_figure(goal->error) },
		{ "runs", json_count(goal->runs) },
		{ "command_status",
		  goal->command_status < 0 ? json_null() : json_count(goal->command_status) },
		{ 0 },
	};

	return json_object_of(members);
}

static json_t *describe(const struct status *status)
{
	const struct sampler *sampler = status->sampler;
	const struct totals *totals = status->totals;
	g_autoptr(GDateTime) now = g_date_time_new_now_utc();
	g_autofree char *updated = g_date_time_format_iso8601(now);
	const struct json_member members[] = {
		/* statuses_check() knows the file by these two. */
		{ "run", json_text(status->builds->run_name) },
		{ "state", json_text(status->finished ? "finished" : "recording") },
		{ "updated", json_text(updated) },
		{ "source", json_text(source_name(sampler->ops->source)) },
		{ "source_reason", json_text(sampler->reason) },
		{ "listen", json_text(status->listen) },
		{ "event", json_text(sampler->event) },
		{ "period", json_count(status->sampling->rate.pace.period) },
		{ "enabled_share", json_real(1.0 / status->sampling->rate.pace.thinning) },
		{ "depth", json_count(sampler->depth) },
		{ "samples", json_count(totals->samples) },
		{ "branches", json_count(sampling_branches(status->sampling)) },
		{ "drains", json_count(totals->drains) },
		{ "lost", counts_by_name(loss_names, totals->lost, LOSSES) },
		{ "elsewhere", counts_by_name(elsewhere_names, totals->elsewhere, ELSEWHERES) },
		{ "elapsed_seconds", seconds(status->elapsed_ns) },
		{ "target_cpu_seconds", seconds(totals->target_cpu_ns) },
		{ "sampling_cpu_seconds", seconds(totals_kernel_ns(totals)) },
		{ "outsider_cpu_seconds", seconds(totals->outsider_ns) },
		{ "switch_cpu_seconds", seconds(totals->switching_ns) },
		{ "idle_cpu_seconds", seconds(totals->idle_ns) },
		{ "daemon_cpu_seconds", seconds(totals->daemon_ns) },
		{ "overhead_percent", rounded(totals_overhead_percent(totals)) },
		{ "binaries", describe_binaries(status->builds) },
		{ 0 },
	};
	json_t *object = json_object_of(members);

	if (status->goal)
		json_object_set_new(object, "until_enough", describe_goal(status->goal));
	if (sampler->ops->add_to_status)
		sampler->ops->add_to_status(sampler, object);
	return object;
}

bool status_write(const struct status *status, GError **error)
{
	json_auto_t *object = describe(status);

	return statuses_write(status->builds->store, status->directory, object, error);
}
