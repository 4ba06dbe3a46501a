#include "perfdata/recording.h"

#include "base/mapped_path.h"
#include "counts/edge_table.h"
#include "perfdata/raw_events.h"

#define AUXTRACE_ARM_SPE 4

struct recording *recording_create(void)
{
	struct recording *recording = g_new0(struct recording, 1);

	events_init(&recording->events);
	origin_init(&recording->origin);
	recorded_files_init(&recording->files);
	kernel_space_init(&recording->kernel);
	recording->history = history_create();
	recording->tally = tally_create(&recording->events, recording->history, &recording->totals);
	backlog_init(&recording->this_round);
	backlog_init(&recording->last_round);
	recording->first_sample_ns = UINT64_MAX;
	return recording;
}

void recording_destroy(struct recording *recording)
{
	if (!recording)
		return;
	backlog_deinit(&recording->last_round);
	backlog_deinit(&recording->this_round);
	tally_destroy(recording->tally);
	history_destroy(recording->history);
	kernel_space_deinit(&recording->kernel);
	recorded_files_deinit(&recording->files);
	origin_deinit(&recording->origin);
	events_deinit(&recording->events);
	g_free(recording);
}

/* A record without a time comes after all before it. */
static uint64_t place_in_time(struct recording *recording, uint64_t time_ns)
{
	if (time_ns == TIME_UNKNOWN)
		time_ns = saturating_add(recording->newest_ns, 1);
	recording->newest_ns = MAX(recording->newest_ns, time_ns);
	return time_ns;
}

static unsigned int cpu_mode(const struct record *record)
{
	return record->header.misc & PERF_RECORD_MISC_CPUMODE_MASK;
}

static bool is_of_guest(const struct record *record)
{
	return cpu_mode(record) == PERF_RECORD_MISC_GUEST_KERNEL ||
	       cpu_mode(record) == PERF_RECORD_MISC_GUEST_USER;
}

/* Like a coin for each sample from `number` on, but the same at every import. */
static uint32_t count_heads(uint64_t number, uint32_t samples)
{
	uint32_t heads = 0;

	for (uint32_t coins; samples; samples -= coins, number += coins) {
		coins = MIN(samples, 64);
		heads += __builtin_popcountll(XXH3_64bits(&number, sizeof(number)) << (64 - coins));
	}
	return heads;
}

/* At the first sample of each event. */
static void choose_mode(struct recording *recording, struct event *event)
{
	if (!recording->samples && !event->objection)
		recording->counts_kernel |= events_are_of_kernel(&recording->events);
	if (!recording->counts_kernel)
		return;
	tally_count_kernel(recording->tally, &recording->kernel);
	if (event->source == SOURCE_IP && !event->objection)
		event->objection = g_strdup("has no branches, which a profile of the kernel needs; "
					    "record with perf record -a -j any,k");
}

bool recording_add_sample(struct recording *recording, const struct record *record, uint32_t copies,
			  GError **error)
{
	struct sample sample;

	if (!events_parse_sample(&recording->events, record->body, &sample, error))
		return false;

	struct event *event = sample.event;
	bool is_first = !event->samples;

	if (is_first)
		choose_mode(recording, event);
	sample.counts_kernel = recording->counts_kernel;
	event->samples += copies;
	if (event->objection)
		return !is_first || events_check(&recording->events, error);
	event->bands[sample.band].samples += copies;
	event->bands[sample.band].period_sum += (double)sample.period * copies;
	event->depth = MAX(event->depth, sample.depth);
	if (is_of_guest(record)) {
		recording->guest_samples += copies;
		return true;
	}
	/* A 32-bit kernel's addresses look like a program's. */
	if (cpu_mode(record) == PERF_RECORD_MISC_KERNEL)
		sample.ip = UINT64_MAX;
	recording->has_untimed_samples |= sample.time_ns == TIME_UNKNOWN;
	sample.time_ns = place_in_time(recording, sample.time_ns);
	recording->first_sample_ns = MIN(recording->first_sample_ns, sample.time_ns);
	recording->last_sample_ns = MAX(recording->last_sample_ns, sample.time_ns);

	uint32_t heads = count_heads(recording->samples, copies);

	recording->samples += copies;
	return backlog_add(&recording->this_round, &sample, (uint32_t[]){ copies - heads, heads },
			   error);
}

static bool add_change(struct recording *recording, const struct record *record,
		       struct change *change, GError **error)
{
	if (record->body.flaw)
		return damaged(error, "a record about a process is shorter than its fields");
	change->time_ns =
		place_in_time(recording, events_record_time(&recording->events, record->body));
	if (change->mapping.file)
		change->mapping.file->last_mapped_ns =
			MAX(change->mapping.file->last_mapped_ns, change->time_ns);
	recording->late_changes += change->time_ns < recording->counted_ns &&
				   change->kind != CHANGE_THREAD_START &&
				   change->kind != CHANGE_THREAD_EXIT;
	return history_note(recording->history, change, error);
}

static bool names_a_file(const char *path)
{
	return path[0] == '/' && !g_str_has_prefix(path, "//") && !mapped_path_is_anonymous(path);
}

/* The fields that MMAP2 has over MMAP. Returns the build id, if they are one. */
static char *read_file_fields(struct record *record, struct file_identity *identity)
{
	char *build_id = NULL;

	if (record->header.misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
		uint8_t size = (uint8_t)read_as(&record->body, uint32_t);
		const uint8_t *bytes = read_array(&record->body, PERF_BUILD_ID_BYTES, 1);

		build_id = bytes ? perf_build_id_text(bytes, size) : NULL;
	} else {
		read_array(&record->body, 2, sizeof(uint32_t)); /* the device */
		identity->inode = read_as(&record->body, uint64_t);
		identity->inode_generation = read_as(&record->body, uint64_t);
	}
	read_array(&record->body, 2, sizeof(uint32_t)); /* protection and flags */
	return build_id;
}

static bool add_mapping(struct recording *recording, struct record *record, GError **error)
{
	if (record->header.misc & PERF_RECORD_MISC_MMAP_DATA || is_of_guest(record))
		return true;

	struct change change = { CHANGE_MAP };
	struct file_identity identity = { 0 };

	change.pid = read_as(&record->body, uint32_t);
	change.tid = read_as(&record->body, uint32_t);

	uint64_t start = read_as(&record->body, uint64_t);
	uint64_t size = read_as(&record->body, uint64_t);
	uint64_t file_offset = read_as(&record->body, uint64_t);
	g_autofree char *build_id = record->header.type == PERF_RECORD_MMAP2
					    ? read_file_fields(record, &identity)
					    : NULL;

	identity.build_id = build_id;
	identity.path = peek_text(&record->body);
	if (cpu_mode(record) == PERF_RECORD_MISC_KERNEL)
		return record->body.flaw ||
		       kernel_space_add(&recording->kernel, &recording->files,
					&(struct kernel_mapping){ start, size, file_offset,
								  identity.path, build_id },
					error);
	change.mapping.start = start;
	change.mapping.end = saturating_add(start, size);
	change.mapping.bias = start - file_offset;
	if (names_a_file(identity.path) && saturating_add(file_offset, size) <= INT64_MAX) {
		change.mapping.file = recorded_files_get(&recording->files, &identity);
		if (!change.mapping.file)
			return past_limit(error, MAX_FILES, "mapped files");
		recorded_file_note_mapping(change.mapping.file, file_offset, size);
	}
	return add_change(recording, record, &change, error);
}

static bool add_name(struct recording *recording, struct record *record, GError **error)
{
	bool is_exec = record->header.misc & PERF_RECORD_MISC_COMM_EXEC;
	struct change change = { is_exec ? CHANGE_EXEC : CHANGE_THREAD_START };

	change.pid = read_as(&record->body, uint32_t);
	change.tid = read_as(&record->body, uint32_t);
	return add_change(recording, record, &change, error);
}

static bool add_task(struct recording *recording, struct record *record, GError **error)
{
	struct change change = { CHANGE_FORK };

	change.pid = read_as(&record->body, uint32_t);
	change.parent_pid = read_as(&record->body, uint32_t);
	change.tid = read_as(&record->body, uint32_t);
	if (record->header.type == PERF_RECORD_EXIT)
		change.kind = CHANGE_THREAD_EXIT;
	/* perf makes up a fork for each process that already ran, and then lists its mappings. */
	else if (change.pid == change.parent_pid ||
		 record->header.misc & PERF_RECORD_MISC_FORK_EXEC)
		change.kind = CHANGE_THREAD_START;
	return add_change(recording, record, &change, error);
}

static bool add_attr(struct recording *recording, struct reader body, GError **error)
{
	struct reader sizes = body;

	read_array(&sizes, offsetof(struct perf_event_attr, size), 1);

	struct reader attr = { body.next, read_as(&sizes, uint32_t) };

	if (!read_array(&body, attr.left, 1))
		return damaged(error, "an event's description is longer than its record");
	return events_add(&recording->events, attr, body, error);
}

static bool refuse_trace(struct record *record, GError **error)
{
	static const char *const kinds[] = { "of unknown kind", "Intel PT", "Intel BTS",
					     "Arm CoreSight",	"Arm SPE",  "s390 CPU-MF" };
	uint32_t kind =
		record->header.type == RECORD_AUXTRACE_INFO ? read_as(&record->body, uint32_t) : 0;

	/* It samples single instructions, so it has no runs to make stacks of. */
	if (kind == AUXTRACE_ARM_SPE)
		return fail_with(error, "holds Arm SPE data; turn it into plain samples with perf "
					"inject --itrace=i1i --strip");
	return fail_with(error,
			 "holds a hardware trace (%s); turn it into branch stacks with perf inject "
			 "--itrace=i100000il --strip, or record with perf record -b",
			 kinds[kind < G_N_ELEMENTS(kinds) ? kind : 0]);
}

static bool count_last_round(struct recording *recording, GError **error)
{
	struct backlog emptied;

	if (!history_advance(recording->history, recording->last_round_ns, error) ||
	    !backlog_consume(&recording->last_round, tally_sample, recording->tally, error))
		return false;
	if (history_wants_to_forget(recording->history)) {
		tally_flush(recording->tally);
		history_forget(recording->history, recording->counted_ns);
	}
	emptied = recording->last_round;
	recording->last_round = recording->this_round;
	recording->this_round = emptied;
	recording->counted_ns = recording->last_round_ns;
	recording->last_round_ns = recording->newest_ns;
	return true;
}

bool recording_add(struct recording *recording, struct record record, GError **error)
{
	uint64_t number;

	if (!recording->samples && record.header.type < RECORD_ATTR)
		recording->beginning = XXH3_128bits_withSeed(record.body.next, record.body.left,
							     recording->beginning.low64);
	switch (record.header.type) {
	case PERF_RECORD_SAMPLE:
		return recording_add_sample(recording, &record, 1, error);
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		return add_mapping(recording, &record, error);
	case PERF_RECORD_COMM:
		return add_name(recording, &record, error);
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		return add_task(recording, &record, error);
	case PERF_RECORD_LOST:
		read_array(&record.body, 1, sizeof(uint64_t)); /* the event's id */
		number = read_as(&record.body, uint64_t);
		add_count(&recording->lost_records, number);
		return true;
	case RECORD_FINISHED_ROUND:
		if (recording->rounds_mean_nothing || recording->events.any_runs_backward)
			return true;
		return count_last_round(recording, error);
	case RECORD_ATTR:
		return add_attr(recording, record.body, error);
	case RECORD_BUILD_ID:
		return origin_add_build_id(&recording->origin, record, error);
	case RECORD_FEATURE:
		number = read_as(&record.body, uint64_t);
		return origin_add_feature(&recording->origin, number, record.body, error);
	case RECORD_AUXTRACE_INFO:
	case RECORD_AUXTRACE:
		return refuse_trace(&record, error);
	default:
		return true;
	}
}

bool recording_finish(struct recording *recording, GError **error)
{
	for (int round = 0; round < 2; round++) {
		if (!count_last_round(recording, error))
			return false;
	}
	tally_flush(recording->tally);
	raw_events_judge(&recording->events, &recording->origin);
	return true;
}
