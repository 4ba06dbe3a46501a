/* The status in Prometheus's text format, version 0.0.4. docs/operations.md lists the metrics. */
#include <math.h>
#include <string.h>
#include <sys/statvfs.h>

#include "base/clock.h"
#include "base/sysfs.h"
#include "base/text.h"
#include "record/service/status.h"

#define PREFIX "spgo_"

/* Each build is a series of its own, so only the hottest are shown. */
#define MOST_BINARIES 20
#define LEAST_BINARY_SHARE 0.01
#define LONGEST_LABEL 256

struct metric {
	const char *name;
	const char *help;
	double value; /* NAN leaves it out */
};

static void add_header(GString *text, const char *name, const char *help)
{
	g_string_append_printf(text, "# HELP %s %s\n# TYPE %s %s\n", name, help, name,
			       g_str_has_suffix(name, "_total") ? "counter" : "gauge");
}

static void add_label(GString *text, const char *key, const char *value)
{
	g_autofree char *cut = g_strndup(value, LONGEST_LABEL);
	g_autofree char *printable = text_printable(cut);

	g_string_append_printf(text, "%s=\"", key);
	for (const char *at = printable; *at; at++) {
		if (*at == '"' || *at == '\\')
			g_string_append_c(text, '\\');
		g_string_append_c(text, *at);
	}
	g_string_append_c(text, '"');
}

/* `labels` holds keys and values by turns, up to NULL. */
static void add_sample(GString *text, const char *name, const char *const *labels, double value)
{
	char number[G_ASCII_DTOSTR_BUF_SIZE];

	g_string_append(text, name);
	for (size_t i = 0; labels && labels[i]; i += 2) {
		g_string_append_c(text, i ? ',' : '{');
		add_label(text, labels[i], labels[i + 1]);
	}
	g_string_append_printf(text, "%s %s\n", labels ? "}" : "",
			       g_ascii_formatd(number, sizeof(number), "%.15g", value));
}

static void add_metrics(GString *text, const struct metric *metrics, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		if (isnan(metrics[i].value))
			continue;
		add_header(text, metrics[i].name, metrics[i].help);
		add_sample(text, metrics[i].name, NULL, metrics[i].value);
	}
}

static double unless_zero(double value)
{
	return value ? value : NAN;
}

static void add_counting(GString *text, const struct status *status)
{
	const struct totals *totals = status->totals;
	const struct metric metrics[] = {
		{ PREFIX "samples_total", "Samples taken.", (double)totals->samples },
		{ PREFIX "branches_total", "Branches counted.",
		  (double)sampling_branches(status->sampling) },
		{ PREFIX "entries_total",
		  "What was drained from the kernel, in the unit of most loss.",
		  (double)totals->entries },
		{ PREFIX "drains_total", "Times that the kernel's table was read.",
		  (double)totals->drains },
		{ PREFIX "sampling_period", "Events from one sample to the next.",
		  (double)status->sampling->rate.pace.period },
		{ PREFIX "enabled_ratio", "The share of the time for which the events are enabled.",
		  1.0 / status->sampling->rate.pace.thinning },
		{ PREFIX "binaries", "Binaries counted lately.", status->builds->all->len },
	};

	add_metrics(text, metrics, G_N_ELEMENTS(metrics));
	add_header(text, PREFIX "lost_total",
		   "What was dropped, by reason. Units differ by reason.");
	for (size_t i = 0; i < LOSSES; i++)
		add_sample(text, PREFIX "lost_total",
			   (const char *[]){ "reason", loss_names[i], NULL },
			   (double)totals->lost[i]);
	add_header(text, PREFIX "elsewhere_samples_total",
		   "Samples that no profile can use. This is not loss.");
	for (size_t i = 0; i < ELSEWHERES; i++)
		add_sample(text, PREFIX "elsewhere_samples_total",
			   (const char *[]){ "place", elsewhere_names[i], NULL },
			   (double)totals->elsewhere[i]);
}

static double resident_bytes(void)
{
	g_autofree char *pages = sysfs_text("/proc/self/statm");
	const char *resident = pages ? strchr(pages, ' ') : NULL;

	return resident ? g_ascii_strtod(resident, NULL) * getpagesize() : NAN;
}

static void add_cost(GString *text, const struct status *status)
{
	const struct totals *totals = status->totals;
	const struct metric metrics[] = {
		{ PREFIX "target_cpu_seconds_total", "The targets' CPU time, sampling included.",
		  in_seconds(totals->target_cpu_ns) },
		{ PREFIX "sampling_cpu_seconds_total",
		  "CPU time that any program spends on us in the kernel.",
		  in_seconds(totals_kernel_ns(totals)) },
		{ PREFIX "outsider_cpu_seconds_total",
		  "The part of it in ticks of programs that are no targets.",
		  in_seconds(totals->outsider_ns) },
		{ PREFIX "switch_cpu_seconds_total",
		  "The part of it in context switches, for branch hardware.",
		  in_seconds(totals->switching_ns) },
		{ PREFIX "idle_cpu_seconds_total",
		  "Time for which our ticks woke idle CPUs. No program pays it.",
		  in_seconds(totals->idle_ns) },
		{ PREFIX "daemon_cpu_seconds_total", "CPU time of the recorder and its children.",
		  in_seconds(totals->daemon_ns) },
		{ PREFIX "overhead_ratio",
		  "All that we cost over the targets' own CPU time, since the start.",
		  totals_overhead_percent(totals) / 100 },
		{ PREFIX "overhead_budget_ratio", "--max-overhead. Absent at a fixed rate.",
		  unless_zero(sampling_budget(status->sampling->options)) },
		{ "process_resident_memory_bytes", "The recorder's resident memory.",
		  resident_bytes() },
		{ "process_start_time_seconds", "When the recording began, as Unix time.",
		  in_seconds(status->start_unix_ns) },
	};

	add_metrics(text, metrics, G_N_ELEMENTS(metrics));
}

static double free_bytes(void)
{
	struct statvfs disk;

	return statvfs(".", &disk) < 0 ? NAN : (double)disk.f_bavail * (double)disk.f_frsize;
}

static void add_store(GString *text, const struct status *status)
{
	const struct build_table *builds = status->builds;
	const struct refresh_figures *refresh = &status->refresh;
	const struct metric metrics[] = {
		{ PREFIX "interval_seconds", "--interval.",
		  in_seconds(status->service->interval_ns) },
		{ PREFIX "intervals_total", "Intervals that have ended.", (double)builds->round },
		{ PREFIX "last_save_timestamp_seconds", "When all counts were last on disk.",
		  in_seconds(builds->saved_unix_ns) },
		{ PREFIX "save_failing", "1 while counts cannot be written, and wait in memory.",
		  builds->save_is_failing },
		{ PREFIX "save_failures_total", "Intervals at which counts could not be written.",
		  (double)builds->save_failures },
		{ PREFIX "last_refresh_timestamp_seconds",
		  "When a profile was last written; 0 before the first.",
		  in_seconds(refresh->last_unix_ns) },
		{ PREFIX "refreshes_total", "Profiles written.", (double)refresh->refreshes },
		{ PREFIX "refresh_failures_total",
		  "Children that crashed, hit a limit or could not write.",
		  (double)refresh->failures },
		{ PREFIX "refreshes_deferred_total", "Refreshes put off to stay within the budget.",
		  (double)refresh->deferred },
		{ PREFIX "store_bytes",
		  "The size of the output directory, when it was last tidied.",
		  unless_zero((double)refresh->store_bytes) },
		{ PREFIX "store_limit_bytes", "--max-size. Absent without it.",
		  unless_zero((double)status->service->max_bytes) },
		{ PREFIX "store_free_bytes", "Room left on the output directory's file system.",
		  free_bytes() },
		{ PREFIX "store_removed_parts_total",
		  "Files of counts removed for --keep or --max-size.",
		  (double)refresh->removed_parts },
		{ PREFIX "store_damaged_files", "Files of counts that are being skipped.",
		  refresh->damaged_files },
	};

	add_metrics(text, metrics, G_N_ELEMENTS(metrics));
}

static double samples_of(const struct build_table *builds, const struct recorded_build *build)
{
	return (double)build->samples;
}

static double has_profile(const struct build_table *builds, const struct recorded_build *build)
{
	return build->profile.file != NULL;
}

static void add_binaries(GString *text, const struct build_table *builds)
{
	static const struct {
		const char *name;
		const char *help;
		double (*value)(const struct build_table *builds,
				const struct recorded_build *build);
	} metrics[] = {
		{ PREFIX "binary_samples_total", "Samples in each of the hottest binaries.",
		  samples_of },
		{ PREFIX "binary_share_ratio", "Its share of the recent counts.",
		  build_table_share },
		{ PREFIX "binary_has_profile", "1 if it has a profile. status.json says why not.",
		  has_profile },
	};
	g_autoptr(GPtrArray) ranked = build_table_by_heat(builds);

	for (size_t i = 0; i < G_N_ELEMENTS(metrics); i++) {
		add_header(text, metrics[i].name, metrics[i].help);
		for (size_t j = 0; j < MIN(ranked->len, MOST_BINARIES); j++) {
			const struct recorded_build *build = ranked->pdata[j];
			const char *labels[] = { "path", build->path, "build_id", build->build_id,
						 NULL };

			if (build_table_share(builds, build) >= LEAST_BINARY_SHARE)
				add_sample(text, metrics[i].name, labels,
					   metrics[i].value(builds, build));
		}
	}
}

void status_write_metrics(const struct status *status, GString *text)
{
	const char *labels[] = { "version", SPGO_VERSION,
				 "source",  source_name(status->sampler->ops->source),
				 "event",   status->sampler->event,
				 NULL };

	add_header(text, PREFIX "info", "The release, and how it samples.");
	add_sample(text, PREFIX "info", labels, 1);
	add_counting(text, status);
	add_cost(text, status);
	add_store(text, status);
	add_binaries(text, status->builds);
}
