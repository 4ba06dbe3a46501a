#include "perfdata/perfdata.h"

#include <inttypes.h>
#include <sys/stat.h>

#include "arch/errata.h"
#include "base/clock.h"
#include "binary/build_id.h"
#include "counts/dropped_runs.h"
#include "counts/edge_table.h"
#include "perfdata/container.h"
#include "perfdata/identify.h"
#include "perfdata/misfit.h"

#define MAX_PATHS_SHOWN 3
/* With fewer, that all stacks are short may be chance. */
#define SAMPLES_THAT_SHOW_DEPTH 100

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

bool perfdata_recognizes(const uint8_t *head, size_t size)
{
	return container_has_magic(head, size) ||
	       script_recognizes(head, MIN(size, PERFDATA_HEAD_BYTES));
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

/* Without the newest entry, which may be a copy, the second one's run has no end. */
static void add_edges(struct stratum *stratum, const struct file_share *share, bool trusts_newest)
{
	for (size_t position = trusts_newest ? POSITION_NEWEST : POSITION_SECOND;
	     position < POSITIONS; position++) {
		array_for_each(const struct edge_count, entry, share->edges[position]->entries) {
			struct edge_count addend = *entry;

			if (!trusts_newest && position == POSITION_SECOND) {
				if (addend.edge.from == EDGE_NONE)
					continue;
				addend.edge.next = EDGE_NONE;
			}
			stratum_add(stratum, &addend);
		}
	}
}

static void add_share(struct counts *counts, const struct file_share *share, const struct cpu *cpu)
{
	const struct event *event = share->event;
	bool trusts_newest = event->depth < 2 || !cpu_doubles_newest_branch(cpu);
	struct stratum *stratum = counts_stratum(counts, event->source, event->name,
						 event_period(event, share->band), event->depth);
	unsigned __int128 cpu_time_ns =
		(unsigned __int128)event_sample_ns(event) * share->entries / event->depth +
		stratum->cpu_time_ns;

	for (size_t half = 0; half < HALVES; half++)
		stratum->samples[half] += share->samples[half];
	stratum->cpu_time_ns = (uint64_t)cpu_time_ns;
	stratum->cpu_time_wraps += (uint64_t)(cpu_time_ns >> 64);
	add_edges(stratum, share, trusts_newest);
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
	const struct arch *arch = arch_named(import->recording->origin.machine);

	counts->elf_machine = arch ? arch->elf_machine : 0;
	g_array_append_val(counts->parts, import->part);
	g_free(counts->cpu_model);
	counts->cpu_model = g_strdup(import->recording->origin.cpu_model ?: "");
	counts->start_unix_ns = import->start_unix_ns;
	counts->end_unix_ns = import->end_unix_ns;
}

static void drop_unusable_shares(const struct recorded_file *file)
{
	for (unsigned int i = file->shares->len; i--;) {
		if (g_array_index(file->shares, struct file_share, i).event->objection)
			g_array_remove_index(file->shares, i);
	}
}

/* Several files may be one build. */
static void collect(struct import *import, GPtrArray *imported)
{
	const GPtrArray *files = import->recording->files.all;
	g_autoptr(GHashTable) builds = g_hash_table_new(g_str_hash, g_str_equal);

	ptr_array_for_each(const struct recorded_file, file, files) {
		enum evidence evidence;

		drop_unusable_shares(file);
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
			add_share(counts, share, &import->recording->origin.cpu);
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
	if (import->container.script.has_several_processes && recording->totals.used_any_process &&
	    history_has_replaced_a_file(recording->history))
		tell_warning(import->listener,
			     "%s has processes that map different files at the same addresses, and "
			     "does not say which of them each sample saw, so the latest is taken. "
			     "To be sure, %sgive the perf.data file itself.",
			     import->name,
			     import->container.script.has_pids
				     ? ""
				     : "write the text with -F pid,ip,brstack, or ");
}

static void report_events(const struct import *import)
{
	const struct recording *recording = import->recording;
	bool has_addresses = false, has_branches = false;

	ptr_array_for_each(const struct event, event, recording->events.all) {
		if (!event->samples)
			continue;
		if (event->objection) {
			tell_warning(import->listener,
				     "%s: skipped %" PRIu64 " samples of the event %s, since it %s",
				     import->name, event->samples, event->name, event->objection);
			continue;
		}
		has_addresses |= event->source == SOURCE_IP;
		has_branches |= event->source == SOURCE_LBR;
		if (event->source == SOURCE_LBR && event->depth == 1 &&
		    event->samples >= SAMPLES_THAT_SHOW_DEPTH)
			tell_warning(
				import->listener,
				"%s has only one branch in each stack, which does not tell what "
				"ran in between. If it comes from Arm's SPE, make plain samples "
				"instead, with perf inject --itrace=i1i --strip.",
				import->name);
		if (event->is_doubtful)
			tell_warning(import->listener,
				     "%s samples the event %s, which is not known here. The "
				     "profile is right only if "
				     "that counts branches, instructions or cycles.",
				     import->name, event->name);
	}
	if (has_addresses && !has_branches)
		tell_warning(
			import->listener,
			"%s has no branches, so how often code ran is estimated from where samples "
			"fell, "
			"which is coarser. Record with perf record -b, or with spgo-bpf record.",
			import->name);
}

static bool check_runs(const struct import *import, GError **error)
{
	const struct tally_totals *totals = &import->recording->totals;

	return dropped_runs_tell(
		import->name, (double)totals->impossible_runs / (double)MAX(totals->runs, 1),
		"go backwards or too far, so the branch records are faulty. Check that the "
		"newest comes first and that no filter hides any, or record with spgo-bpf record.",
		import->listener, error);
}

static bool check_kernel(const struct recording *recording, GError **error)
{
	if (recording->counts_kernel && recording->kernel.has_moved)
		return fail_with(error, "has the kernel at two addresses, as when the texts of two "
					"boots are joined; give each as an input of its own");
	return !recording->counts_kernel || recording->kernel.image_start ||
	       !recording->totals.unmapped ||
	       fail_with(error,
			 "does not say where the kernel's code lay, as when perf may not read "
			 "/proc/kallsyms; record as root, with kernel.kptr_restrict at 1 or 0");
}

/* Nothing else shows that a text without mappings is of that binary. */
static bool check_assumption(const struct import *import, const GPtrArray *imported, GError **error)
{
	const struct script *script = &import->container.script;
	const char *misfit = imported->len ? NULL : "no address lies in its code";

	if (!script->lacks_mappings)
		return true;
	ptr_array_for_each(const struct counts, counts, imported) {
		if (build_id_matches(counts->build_id, script->binary->build_id))
			misfit = misfit_find_in_counts(script->binary, counts, NULL);
	}
	if (misfit)
		return fail_with(error,
				 "has no mappings, and does not fit %s at the addresses where that "
				 "was linked: %s. "
				 "Name the very build that ran, and write the text with perf "
				 "script -F ip,brstack --show-mmap-events.",
				 script->binary->path, misfit);
	tell_info(import->listener,
		  "%s has no mappings, so its addresses are taken for those of %s", import->name,
		  script->binary->path);
	return true;
}

static void report_totals(const struct import *import)
{
	const struct tally_totals *totals = &import->recording->totals;

	tell_info(import->listener,
		  "%s: %" PRIu64 " samples, with %" PRIu64
		  " branches or addresses in binaries; skipped %" PRIu64 " in %s, %" PRIu64
		  " in generated code or the vDSO, %" PRIu64 " in no known mapping",
		  import->name, import->recording->samples, totals->in_files, totals->other_mode,
		  import->recording->counts_kernel ? "user space" : "the kernel", totals->generated,
		  totals->unmapped);
}

static bool explain_emptiness(const struct import *import, GError **error)
{
	const struct recording *recording = import->recording;
	const struct tally_totals *totals = &recording->totals;

	if (recording->samples &&
	    !(totals->in_files | totals->other_mode | totals->generated | totals->unmapped))
		return fail_with(
			error,
			"has no branches: every branch stack is empty, as in a virtual machine "
			"without branch hardware; record with spgo-bpf record, which needs none");
	if (recording->samples && recording->counts_kernel)
		return fail_with(error, "has no branches in the kernel's code; record with perf "
					"record -a -j any,k");
	if (recording->samples)
		return fail_with(error,
				 "has no samples in the code of a program or library; record for "
				 "longer, and in user mode, as with perf record -j any,u%s",
				 totals->other_mode
					 ? ". For the kernel's branches, add --binary vmlinux."
					 : "");
	if (import->container.is_directory)
		return fail_with(
			error,
			"has no samples, and is part of a directory (perf record --threads); give "
			"that directory, with data.0 and all its other files");
	return fail_with(error, "has no samples; record for longer, while the program is busy");
}

bool perfdata_import(const struct perfdata_input *input, const struct listener *listener,
		     GPtrArray *imported, uint8_t former_run_id[RUN_ID_BYTES], GError **error)
{
	auto_ptr(binary) binary = NULL;
	auto_ptr(recording) recording = recording_create();
	struct import import = { input->name, listener, recording };

	recording->counts_kernel = input->wants_kernel;
	if (input->binary && !container_has_magic(input->head->data, input->head->len))
		import.container.script.binary = binary = binary_open_quietly(input->binary);
	if (!container_read(input->fd, input->name, input->head, listener, recording,
			    &import.container, error) ||
	    !recording_finish(recording, error) ||
	    (recording->events.all->len && !events_check(&recording->events, error)) ||
	    !check_kernel(recording, error) || !check_runs(&import, error))
		return false;
	report_losses(&import);
	report_events(&import);
	if (recording->samples)
		report_totals(&import);
	set_times(&import, input->fd);
	choose_part(&import);
	memcpy(former_run_id, import.container.hash, RUN_ID_BYTES);
	for (size_t i = 0; i < EVIDENCES; i++)
		import.by_evidence[i] = g_ptr_array_new();
	collect(&import, imported);
	report_evidence(&import);
	for (size_t i = 0; i < EVIDENCES; i++)
		g_ptr_array_unref(import.by_evidence[i]);
	return check_assumption(&import, imported, error) &&
	       (imported->len || explain_emptiness(&import, error));
}
