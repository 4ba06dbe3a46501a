#include <jansson.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "record/lookahead/statistics.h"
#include "record/service/status.h"
#include "store/profiles.h"

/* JSON holds only UTF-8, and a path may be any bytes. */
static json_t *text(const char *bytes)
{
	g_autofree char *valid = bytes ? g_utf8_make_valid(bytes, -1) : NULL;

	return valid ? json_string(valid) : json_null();
}

static json_t *count(uint64_t number)
{
	return json_integer((json_int_t)number);
}

static json_t *rounded(double number)
{
	return json_real(round(number * 1000) / 1000);
}

static json_t *seconds(uint64_t ns)
{
	return rounded((double)ns / NS_PER_SECOND);
}

static json_t *counts_by_name(const char *const *names, const uint64_t *counts, size_t length)
{
	json_t *object = json_object();

	for (size_t i = 0; i < length; i++)
		json_object_set_new(object, names[i], count(counts[i]));
	return object;
}

static json_t *describe_losses(const struct status *status)
{
	json_t *object = json_object();

	for (size_t reason = 0; reason < STATUS_LOSSES; reason++)
		json_object_set_new(object, status_loss_name(reason),
				    count(status_loss(status, reason)));
	return object;
}

static json_t *describe_binaries(const struct build_table *builds)
{
	g_autoptr(GPtrArray) ranked = build_table_by_heat(builds);
	json_t *binaries = json_array();

	for (size_t i = 0; i < ranked->len; i++) {
		const struct recorded_build *build = ranked->pdata[i];
		const struct profile_state *profile = &build->profile;
		json_t *binary = json_object();

		json_object_set_new(binary, "path", text(build->path));
		json_object_set_new(binary, "build_id", text(build->build_id));
		json_object_set_new(binary, "samples", count(build->samples));
		json_object_set_new(binary, "saved_samples", count(build->saved_samples));
		json_object_set_new(binary, "profile", text(profile->link ?: profile->file));
		json_object_set_new(binary, "problem", text(profile->problem));
		json_array_append_new(binaries, binary);
	}
	return binaries;
}

/* Look-ahead's entries are weighted, so it keeps a count of its own. */
uint64_t status_branches(const struct status *status)
{
	const struct sampler *sampler = status->sampler;

	if (sampler->lookahead)
		return lookahead_statistics(sampler->lookahead).branches;
	return sampler->source == SOURCE_IP ? 0 : status->totals->entries;
}

static json_t *describe(const struct status *status)
{
	const struct sampler *sampler = status->sampler;
	const struct totals *totals = status->totals;
	g_autoptr(GDateTime) now = g_date_time_new_now_utc();
	g_autofree char *updated = g_date_time_format_iso8601(now);
	const struct {
		const char *key;
		json_t *value;
	} fields[] = {
		/* output_check_status() knows the file by these two. */
		{ "run", text(status->builds->run_name) },
		{ "state", text(status->finished ? "finished" : "recording") },
		{ "updated", text(updated) },
		{ "source", text(source_name(sampler->source)) },
		{ "source_reason", text(sampler->reason) },
		{ "listen", text(status->listen) },
		{ "event", text(sampler->event) },
		{ "period", count(status->pace.period) },
		{ "enabled_share", json_real(1.0 / status->pace.thinning) },
		{ "depth", count(sampler->depth) },
		{ "samples", count(totals->samples) },
		{ "branches", count(status_branches(status)) },
		{ "drains", count(totals->drains) },
		{ "lost", describe_losses(status) },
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
	};
	json_t *object = json_object();

	for (size_t i = 0; i < G_N_ELEMENTS(fields); i++)
		json_object_set_new(object, fields[i].key, fields[i].value);
	if (sampler->lookahead) {
		struct walk_statistics walks = lookahead_statistics(sampler->lookahead);

		json_object_set_new(object, "walks", walk_statistics_to_json(&walks));
	}
	return object;
}

int status_write(const struct status *status)
{
	json_auto_t *object = describe(status);
	g_autofree char *dumped = json_dumps(object, JSON_INDENT(2) | JSON_REAL_PRECISION(12));
	g_autofree char *json = g_strconcat(dumped, "\n", NULL);
	g_autofree char *own_path = g_strdup_printf("status/%s.json", status->builds->run_name);

	return output_replace(own_path, LATEST_STATUS, json, strlen(json))
		       ?: output_check_status(status->directory) ?: output_replace(LATEST_STATUS, NULL, json, strlen(json));
}
