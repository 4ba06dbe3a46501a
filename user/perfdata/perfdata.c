#include "perfdata/perfdata.h"

#include <inttypes.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "counts/edge_table.h"
#include "perfdata/container.h"
#include "perfdata/identify.h"

#define MAX_PATHS_SHOWN 3

/* One recording on its way to counts. */
struct import {
	const char *name;
	const struct listener *listener;
	const struct recording *recording;
	struct container container;
	struct part part;
	int64_t start_unix_ns;
	int64_t end_unix_ns;
	GPtrArray *by_evidence[EVIDENCES]; /* struct counts */
};

bool perfdata_recognizes(const uint8_t magic[PERFDATA_MAGIC_BYTES])
{
	return !memcmp(magic, PERF_MAGIC, PERFDATA_MAGIC_BYTES) ||
	       !memcmp(magic, PERF_MAGIC_SWAPPED, PERFDATA_MAGIC_BYTES) ||
	       !memcmp(magic, PERF_MAGIC_OBSOLETE, PERFDATA_MAGIC_BYTES);
}

/* perf notes the time of day only with -k. Otherwise the recording ended when it was written. */
static void set_times(struct import *import, int fd)
{
	const struct recording *recording = import->recording;
	uint64_t end_ns = clock_ns(CLOCK_REALTIME);
	struct stat status;

	if (!fstat(fd, &status) && S_ISREG(status.st_mode))
		end_ns = (uint64_t)timespec_ns(status.st_mtim);
	if (recording->origin.has_clock)
		end_ns = recording->last_sample_ns + recording->origin.clock_to_unix_ns;
	end_ns = MIN(end_ns, INT64_MAX);
	import->end_unix_ns = (int64_t)end_ns;
	import->start_unix_ns = (int64_t)(end_ns - MIN(end_ns, recording->last_sample_ns -
								       recording->first_sample_ns));
}

static void add_share(struct counts *counts, const struct file_share *share)
{
	const struct event *event = share->event;
	struct stratum *stratum = counts_stratum(counts, event->source, event->name,
						 event_period(event), event->depth);
	unsigned __int128 cpu_time_ns =
		(unsigned __int128)event_sample_ns(event) * share->entries / event->depth +
		stratum->cpu_time_ns;

	for (size_t half = 0; half < HALVES; half++)
		stratum->samples[half] += share->samples[half];
	stratum->cpu_time_ns = (uint64_t)cpu_time_ns;
	stratum->cpu_time_wraps += (uint64_t)(cpu_time_ns >> 64);
	array_for_each(const struct edge_count, entry, share->edges->entries)
		stratum_add(stratum, entry);
}

/*
 * A copy that was cut short is an earlier generation of the same part. But two recordings can begin
 * alike if samples have no times, or if both are snapshots of one ring buffer.
 */
static void choose_part(struct import *import)
{
	const struct recording *recording = import->recording;
	struct part *part = &import->part;
	XXH128_canonical_t beginning;

	XXH128_canonicalFromHash(&beginning, recording->beginning);
	memcpy(part->run_id,
	       recording->has_untimed_samples || recording->events.any_runs_backward
		       ? import->container.hash
		       : beginning.digest,
	       sizeof(part->run_id));
	part->generation = MIN(recording->samples, UINT32_MAX);
	part->sealed = !import->container.truncated;
}

static void describe(const struct import *import, struct counts *counts)
{
	g_array_append_val(counts->parts, import->part);
	g_free(counts->cpu_model);
	counts->cpu_model = g_strdup(import->recording->origin.cpu_model ?: "");
	counts->start_unix_ns = import->start_unix_ns;
	counts->end_unix_ns = import->end_unix_ns;
}

/* Several files may be one build. */
static void collect(struct import *import, GPtrArray *imported)
{
	const GPtrArray *files = import->recording->files.all;
	g_autoptr(GHashTable) builds = g_hash_table_new(g_str_hash, g_str_equal);

	ptr_array_for_each(const struct recorded_file, file, files) {
		enum evidence evidence;

		if (!file->shares->len)
			continue;

		auto_ptr(counts) found = identify_file(import->recording, file, import->part.run_id,
						       import->end_unix_ns, &evidence);
		struct counts *counts = g_hash_table_lookup(builds, found->build_id);

		if (!counts) {
			counts = g_steal_pointer(&found);
			describe(import, counts);
			g_hash_table_insert(builds, counts->build_id, counts);
			g_ptr_array_add(imported, counts);
			g_ptr_array_add(import->by_evidence[evidence], counts);
		}
		array_for_each(const struct file_share, share, file->shares)
			add_share(counts, share);
		g_array_set_size(file->shares, 0);
	}
}

static int compare_busiest_first(const void *a, const void *b)
{
	return COMPARE(counts_samples(*(void *const *)b), counts_samples(*(void *const *)a));
}

static char *list_paths(GPtrArray *all)
{
	GString *list = g_string_new(NULL);

	g_ptr_array_sort(all, compare_busiest_first);
	for (unsigned int i = 0; i < MIN(all->len, MAX_PATHS_SHOWN); i++)
		g_string_append_printf(list, "%s%s", i ? ", " : "",
				       ((struct counts *)all->pdata[i])->path);
	if (all->len > MAX_PATHS_SHOWN)
		g_string_append_printf(list, " and %u more", all->len - MAX_PATHS_SHOWN);
	return g_string_free(list, false);
}

static void report_evidence(const struct import *import)
{
	g_autofree char *same = list_paths(import->by_evidence[EVIDENCE_SAME_FILE]);
	g_autofree char *unknown = list_paths(import->by_evidence[EVIDENCE_NONE]);
	g_autofree char *contested = list_paths(import->by_evidence[EVIDENCE_CONFLICT]);

	if (*same)
		tell_info(import->listener,
			  "%s has no build id for %s: identified by the recorded path, and by the "
			  "code at the counted addresses",
			  import->name, same);
	if (*unknown)
		tell_warning(import->listener,
			     "%s has no build id for %s, and the recorded file is not at that path "
			     "here. Name the recorded build with --binary ELF; perf record "
			     "--buildid-mmap "
			     "avoids this.",
			     import->name, unknown);
	if (*contested)
		tell_warning(import->listener,
			     "%s maps different files as %s, or it was replaced meanwhile, so "
			     "their counts are kept apart, without a build id. perf record "
			     "--buildid-mmap avoids this.",
			     import->name, contested);
}

static void report_losses(const struct import *import)
{
	const struct recording *recording = import->recording;

	if (import->container.truncated)
		tell_warning(import->listener,
			     "%s is truncated, as when perf is killed or the disk is full; using "
			     "the %" PRIu64 " samples that it holds",
			     import->name, recording->samples);
	if (recording->lost_records)
		tell_warning(import->listener,
			     "perf lost %" PRIu64 " records of %s, and mappings may be among them; "
			     "record with a larger -m, or less often",
			     recording->lost_records, import->name);
	if (recording->late_changes)
		tell_warning(import->listener,
			     "%s has %" PRIu64
			     " records of processes and mappings later than perf's order allows, "
			     "so samples near them may be misplaced; record it again",
			     import->name, recording->late_changes);
	if (recording->guest_samples)
		tell_info(import->listener, "%s: skipped %" PRIu64 " samples of virtual machines",
			  import->name, recording->guest_samples);
	ptr_array_for_each(const struct event, event, recording->events.all) {
		if (event->objection && event->samples)
			tell_warning(import->listener,
				     "%s: skipped %" PRIu64 " samples of the event %s, since it %s",
				     import->name, event->samples, event->name, event->objection);
	}
}

static void report_totals(const struct import *import)
{
	const struct tally_totals *totals = &import->recording->totals;

	tell_info(import->listener,
		  "%s: %" PRIu64 " samples, with %" PRIu64
		  " branches or addresses in binaries; skipped %" PRIu64 " in the kernel, %" PRIu64
		  " in generated code or the vDSO, %" PRIu64 " in no known mapping",
		  import->name, import->recording->samples, totals->in_files, totals->kernel,
		  totals->generated, totals->unmapped);
}

static bool explain_emptiness(const struct import *import, GError **error)
{
	const struct recording *recording = import->recording;

	if (recording->samples)
		return fail_with(error,
				 "has no samples in the code of a program or library; record for "
				 "longer, and in user mode, as with perf record -j any,u");
	if (import->container.is_directory)
		return fail_with(
			error,
			"has no samples, and is part of a directory (perf record --threads); give "
			"that directory, with data.0 and all its other files");
	return fail_with(error, "has no samples; record for longer, while the program is busy");
}

bool perfdata_import(int fd, const char *name, const uint8_t magic[PERFDATA_MAGIC_BYTES],
		     const struct listener *listener, GPtrArray *imported,
		     uint8_t former_run_id[RUN_ID_BYTES], GError **error)
{
	auto_ptr(recording) recording = recording_create();
	struct import import = { name, listener, recording };

	if (!container_read(fd, name, magic, listener, recording, &import.container, error) ||
	    !recording_finish(recording, error) ||
	    (recording->events.all->len && !events_check(&recording->events, error)))
		return false;
	report_losses(&import);
	if (recording->samples)
		report_totals(&import);
	set_times(&import, fd);
	choose_part(&import);
	memcpy(former_run_id, import.container.hash, RUN_ID_BYTES);
	for (size_t i = 0; i < EVIDENCES; i++)
		import.by_evidence[i] = g_ptr_array_new();
	collect(&import, imported);
	report_evidence(&import);
	for (size_t i = 0; i < EVIDENCES; i++)
		g_ptr_array_unref(import.by_evidence[i]);
	return imported->len || explain_emptiness(&import, error);
}
