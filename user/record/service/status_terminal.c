#include <inttypes.h>
#include <string.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/shell.h"
#include "base/wording.h"
#include "record/service/status.h"
#include "store/profiles.h"
#include "verdict/verdict.h"

/* Below these shares of the counts, a problem is left to status.json. Most libraries are libc. */
#define NOTABLE_PROGRAM_SHARE 0.01
#define NOTABLE_LIBRARY_SHARE 0.2

void status_show_start(const struct status *status)
{
	const struct sampler *sampler = status->sampler;

	tell(&log_listener, sampler->is_fallback ? LEVEL_WARNING : LEVEL_INFO,
	     "recording %sinto %s with the %ssource %s%s%s.",
	     sampler->ops->counts_kernel ? "the kernel " : "", status->directory,
	     sampler->is_fallback ? "poorer " : "", source_name(sampler->ops->source),
	     sampler->reason ? ": " : "", sampler->reason ?: "");
	if (status->listen)
		log_info("serving http://%s/metrics and /healthz.", status->listen);
	if (sampler->ops->remark_at_start)
		sampler->ops->remark_at_start(sampler, &log_listener);
}

static uint64_t total_lost(const struct status *status)
{
	uint64_t lost = 0;

	for (size_t reason = 0; reason < LOSSES; reason++)
		lost += status->totals->lost[reason];
	return lost;
}

void status_show_progress(const struct status *status)
{
	const struct totals *totals = status->totals;
	unsigned int seconds = status->elapsed_ns / NS_PER_SECOND;
	g_autoptr(GString) figures = g_string_new(NULL);

	if (isfinite(status->sampling_error))
		g_string_printf(figures, "  error %s",
				words_for_share(status->sampling_error).text);
	if (status->goal && status->goal->runs)
		g_string_append_printf(figures, "  run %u", status->goal->runs);
	log_progress("%u:%02u:%02u  %" PRIu64 " samples%s  %u binaries  %" PRIu64
		     " lost  overhead %.1f%%",
		     seconds / 3600, seconds / 60 % 60, seconds % 60,
		     totals->samples + table_pending_samples(status->sampler->table), figures->str,
		     status->builds->all->len, total_lost(status), totals_overhead_percent(totals));
}

void status_show_problems(const struct status *status)
{
	g_autoptr(GPtrArray) ranked = build_table_by_heat(status->builds);

	for (size_t i = 0; i < ranked->len; i++) {
		const struct recorded_build *build = ranked->pdata[i];
		double notable = build->is_program || status->sampler->ops->counts_kernel
					 ? NOTABLE_PROGRAM_SHARE
					 : NOTABLE_LIBRARY_SHARE;

		/* A full disk has been reported, and the next refresh mends this. */
		if (build->profile.io_failed && status->builds->save_failures)
			continue;
		if (build->profile.problem &&
		    (!i || build_table_share(status->builds, build) >= notable) &&
		    g_hash_table_add(status->shown, g_strdup(build->build_id)))
			log_warning("%s", build->profile.problem);
	}
}

static void show_nonzero(const char *title, const char *const *names, const uint64_t *counts,
			 size_t length)
{
	g_autoptr(GString) list = g_string_new(NULL);

	for (size_t i = 0; i < length; i++) {
		if (counts[i])
			g_string_append_printf(list, "%s%s %" PRIu64, list->len ? ", " : "",
					       names[i], counts[i]);
	}
	if (list->len)
		log_info("%s: %s.", title, list->str);
}

static void show_profile(const struct status *status, const struct recorded_build *build)
{
	const struct profile_state *profile = &build->profile;
	g_autofree char *path =
		g_build_filename(status->directory, profile->link ?: profile->file, NULL);
	g_autofree char *word = shell_word(path);
	g_autofree char *plain = g_path_get_basename(profile->file);
	g_autofree char *holder = profiles_name_holder(status->builds->store, build->path);

	if (holder && profile->link && strcmp(profile->link, plain) != 0)
		log_warning("%s belongs to another %s, %s. The profile of %s is %s.", plain,
			    strcmp(holder, build->path) ? "path" : "program at that path", holder,
			    build->path, profile->link);
	if (profile->compiler && profile->use_flag)
		log_info("%s (%" PRIu64 " samples): %s with %s %s%s", build->path, build->samples,
			 profile->is_for_tool ? "rewrite the program" : "rebuild",
			 profile->compiler, profile->use_flag, word);
	else
		log_info("%s (%" PRIu64 " samples): wrote %s", build->path, build->samples, word);
}

static void show_cost(const struct totals *totals)
{
	log_info("%" PRIu64 " samples from %.1f s of CPU time, at %.1f%% overhead: %.2f s to "
		 "sample, and %.2f s to start, save and write profiles.",
		 totals->samples, in_seconds(totals->target_cpu_ns),
		 totals_overhead_percent(totals), in_seconds(totals_kernel_ns(totals)),
		 in_seconds(totals->daemon_ns));
}

/* Once, for the hottest profile that has one. */
static void show_caveat(const struct build_table *builds, const GPtrArray *ranked)
{
	ptr_array_for_each(const struct recorded_build, build, ranked) {
		if (build->profile.caveat && !build_table_is_incidental(builds, build)) {
			log_info("%s.", build->profile.caveat);
			return;
		}
	}
}

static void show_wrapper(const struct status *status, const GPtrArray *ranked)
{
	g_autofree char *word = shell_word(status->directory);

	/* Kbuild knows which of its files must not get a profile. */
	if (status->sampler->ops->counts_kernel)
		return;
	ptr_array_for_each(const struct recorded_build, build, ranked) {
		if (status->service->gives_no_advice || !build->profile.use_flag ||
		    build->profile.is_for_tool || build_table_is_incidental(status->builds, build))
			continue;
		log_info("run your build under `spgo-bpf build --profile %s --`, or give the flags "
			 "below.",
			 word);
		return;
	}
}

void status_show_summary(const struct status *status)
{
	const struct totals *totals = status->totals;
	g_autoptr(GPtrArray) ranked = build_table_by_heat(status->builds);
	bool has_profile = false, incidental = false;

	log_progress_clear();
	/* That failure has been told, and is no fault of the target's. */
	if (!totals->samples && status->sampling->failure) {
		log_warning("no samples, so no profile was written.");
		return;
	}
	if (!totals->samples && status->sampling->rate.pace.thinning > 1) {
		log_warning("no samples, so no profile was written: the target used %.3f s of CPU, "
			    "and the budget allowed branch hardware for only 1/%u of the time. "
			    "Record while it is busy, or raise --max-overhead.",
			    in_seconds(totals->target_cpu_ns),
			    status->sampling->rate.pace.thinning);
		return;
	}
	if (!totals->samples) {
		log_warning("no samples, so no profile was written: the target used %.3f s of CPU, "
			    "little or none of it in its own code. Record while it is busy, or for "
			    "longer.",
			    in_seconds(totals->target_cpu_ns));
		return;
	}
	show_cost(totals);
	show_nonzero("lost", loss_names, totals->lost, LOSSES);
	show_nonzero("samples in no profile", elsewhere_names, totals->elsewhere, ELSEWHERES);
	if (status->sampler->ops->remark_at_end)
		status->sampler->ops->remark_at_end(status->sampler, &log_listener);
	status_show_problems(status);
	if (!status->service->gives_no_advice)
		show_caveat(status->builds, ranked);
	show_wrapper(status, ranked);
	ptr_array_for_each(const struct recorded_build, build, ranked) {
		incidental |=
			build->profile.file && build_table_is_incidental(status->builds, build);
		if (!build->profile.file || build_table_is_incidental(status->builds, build))
			continue;
		/* Its problem has said which profile to use. */
		if (!build->profile.is_thin && !status->service->gives_no_advice)
			show_profile(status, build);
		has_profile = true;
	}

	g_autofree char *verdict = verdict_line_of_store(
		status->builds->store->root, status->goal ? status->goal->build_id : NULL);

	log_info("%s", verdict);
	/* Last, since enough samples are no use without a profile. */
	if (!has_profile)
		log_warning("no profile was written%s. %s/" LATEST_STATUS
			    " lists what ran, and why each has none.",
			    incidental ? ", except of packaged libraries" : "", status->directory);
}
