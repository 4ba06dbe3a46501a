#include "record/drain.h"

#include "base/clock.h"
#include "counts/branch.h"

#define MOST_WAITING_SLOTS (1 << 15)

/* A file's part in one drain, at one period. */
struct share {
	struct share *other; /* of the same file */
	struct recorded_build *build;
	struct stratum *stratum;
	uint64_t entries;      /* that lead into the file */
	uint64_t edge_entries; /* that were stored with it */
};

struct pass {
	struct drain *drain;
	uint64_t period;
	bool counts_may_wait;
	GHashTable *shares; /* by struct mapped_file */
	GPtrArray *all_shares;
	uint64_t entries;
	uint64_t waiting_entries;
};

/* One of a slot's two places. */
struct place {
	struct file_place location;
	struct share *share; /* NULL unless it is counted for a binary */
	struct branch_end end;
};

/* NULL if the file cannot be counted with the others of its build id. */
static struct share *find_share(struct pass *pass, struct mapped_file *file)
{
	struct share *first = g_hash_table_lookup(pass->shares, file);
	const struct sampler *sampler = pass->drain->sampling->sampler;

	for (struct share *share = first; share; share = share->other) {
		if (share->stratum->period == pass->period)
			return share;
	}
	if (!first && build_table_clashes(pass->drain->builds, file->binary))
		return NULL;

	struct share *share = g_new0(struct share, 1);

	share->other = first;
	share->build =
		first ? first->build
		      : build_table_open(pass->drain->builds, file, pass->drain->last_unix_ns);
	share->stratum = counts_stratum(share->build->part, sampler->ops->source, sampler->event,
					pass->period, sampler->depth);
	g_hash_table_insert(pass->shares, file, share);
	g_ptr_array_add(pass->all_shares, share);
	return share;
}

/* An unknown place may lie in any binary, so no edge may say that it is outside one. */
static struct place locate(struct pass *pass, uint64_t number)
{
	struct place place = {
		.location = file_table_locate(pass->drain->sampling->files, number),
		.end.is_user = number >= PLACE_GENERATED && number != PLACE_UNKNOWN,
	};
	const struct file_place *location = &place.location;

	place.share = location->file ? find_share(pass, location->file) : NULL;
	if (place.share) {
		uint64_t size = location->file->key.size;

		place.end = (struct branch_end){ true, place.share->build, location->file_offset,
						 size - MIN(size, location->file_offset) };
	}
	return place;
}

/* Counts an entry that leads somewhere other than into a binary. */
static void count_stray(struct totals *totals, const struct file_place *target, uint64_t entries,
			uint64_t samples)
{
	switch (target->stand_in) {
	case PLACE_NONE:
		totals->lost[target->file ? LOSS_BUILD_ID_CLASH : LOSS_UNREADABLE_FILE] += entries;
		break;
	case PLACE_KERNEL:
		totals->elsewhere[ELSEWHERE_KERNEL] += samples;
		break;
	case PLACE_GUEST:
		totals->elsewhere[ELSEWHERE_GUEST] += samples;
		break;
	case PLACE_VOID:
		totals->lost[LOSS_EMPTY_STACK] += samples;
		break;
	case PLACE_GENERATED:
		totals->elsewhere[ELSEWHERE_GENERATED] += samples;
		break;
	case PLACE_VDSO:
		totals->elsewhere[ELSEWHERE_VDSO] += samples;
		break;
	case PLACE_EXCLUDED:
		totals->elsewhere[ELSEWHERE_EXCLUDED] += samples;
		break;
	case PLACE_NO_ID:
		totals->lost[LOSS_TOO_MANY_FILES] += entries;
		break;
	default:
		totals->lost[LOSS_UNKNOWN_MAPPING] += entries;
	}
}

static void count_edge(struct share *share, const struct edge_count *addend)
{
	stratum_add(share->stratum, addend);
	share->edge_entries += addend->count[0] + addend->count[1];
}

static void count_arrival(const struct table_slot *slot, const struct place *from,
			  const struct place *to, enum source source, uint64_t drain)
{
	struct share *share = to->share;
	struct edge_count addend;

	share->build->last_drain = drain;
	share->build->newest_file_ns =
		MAX(share->build->newest_file_ns, to->location.file->first_sample_ns);
	if (branch_arrival(slot, &from->end, &to->end, source, &addend))
		count_edge(share, &addend);
	for (size_t half = 0; half < HALVES; half++) {
		share->entries += slot->count[half];
		if (slot->run == TABLE_RUN_SAMPLE) {
			share->stratum->samples[half] += slot->count[half];
			share->build->samples += slot->count[half];
		}
	}
}

/* A short process may be gone before we can open its file, which a later one then shows us. */
static bool let_wait(struct pass *pass, struct table_slot slot, const struct file_place *to)
{
	if (!pass->counts_may_wait || !to->may_open_later ||
	    pass->drain->waiting->len == MOST_WAITING_SLOTS)
		return false;
	/* Another file's part is counted now, and its id may not last. Any outside place does. */
	if (slot.from >= PLACE_STAND_INS && (slot.from ^ slot.to) >> PLACE_OFFSET_BITS)
		slot.from = PLACE_GENERATED;
	g_array_append_vals(pass->drain->waiting, &(struct waiting_slot){ slot, pass->period }, 1);
	return true;
}

static void count_slot(const struct table_slot *slot, struct pass *pass)
{
	struct totals *totals = &pass->drain->sampling->totals;
	uint64_t entries = (uint64_t)slot->count[0] + slot->count[1];
	struct place from = locate(pass, slot->from), to = locate(pass, slot->to);
	struct edge_count departure;

	if (from.share && branch_departure(slot, &from.end, &to.end, &departure))
		count_edge(from.share, &departure);
	if (let_wait(pass, *slot, &to.location)) {
		pass->waiting_entries += entries;
		return;
	}
	/* A tick outside user code is no entry. */
	if (slot->from != PLACE_NONE || slot->to >= PLACE_GENERATED)
		pass->entries += entries;
	if (to.share)
		count_arrival(slot, &from, &to, pass->drain->sampling->sampler->ops->source,
			      totals->drains);
	else
		count_stray(totals, &to.location, entries,
			    slot->run == TABLE_RUN_SAMPLE ? entries : 0);
}

static void count_new_slot(const struct table_slot *slot, uint32_t cpu, void *context)
{
	struct pass *pass = context;

	pass->period = meter_period(pass->drain->sampling->meter, cpu);
	count_slot(slot, pass);
}

static uint64_t cpu_time_of(const struct pass *pass, uint64_t entries)
{
	return (unsigned __int128)pass->drain->unassigned_cpu_ns * entries /
	       (pass->entries + pass->waiting_entries);
}

static void settle_shares(struct pass *pass)
{
	struct drain *drain = pass->drain;

	if (!pass->entries && !pass->waiting_entries)
		return;
	ptr_array_for_each(struct share, share, pass->all_shares) {
		share->stratum->cpu_time_ns += cpu_time_of(pass, share->entries);
		share->build->entries += share->edge_entries;
		drain->builds->entries += share->edge_entries;
	}
	drain->unassigned_cpu_ns = cpu_time_of(pass, pass->waiting_entries);
}

static void count_waiting_slots(struct pass *pass)
{
	g_autoptr(GArray) waited = pass->drain->waiting;

	pass->drain->waiting = array_create(struct waiting_slot);
	array_for_each(const struct waiting_slot, waiting, waited) {
		pass->period = waiting->period;
		count_slot(&waiting->slot, pass);
	}
}

bool drain_table(struct drain *drain, bool is_last, GError **error)
{
	const struct sampler *sampler = drain->sampling->sampler;
	struct pace pace = drain->sampling->rate.pace;
	struct table *table = sampler->table;
	struct totals *totals = &drain->sampling->totals;
	struct table_header header;

	if (sampler->ops->before_drain)
		sampler->ops->before_drain(sampler);
	file_table_mark(drain->sampling->files);

	int result = table_flip(table, &header);

	if (result)
		return fail_with(error,
				 "cannot flip the kernel table: %s. Let the sandbox allow bpf.",
				 g_strerror(-result));

	g_autoptr(GHashTable) shares = g_hash_table_new(NULL, NULL);
	g_autoptr(GPtrArray) all_shares = g_ptr_array_new_with_free_func(g_free);
	struct pass pass = { drain, .counts_may_wait = !is_last, shares, all_shares };

	drain->unassigned_cpu_ns += meter_read(drain->sampling->meter, pace, &header, totals);
	file_table_answer(drain->sampling->files);
	count_waiting_slots(&pass);
	table_consume(table, count_new_slot, &pass);
	settle_shares(&pass);
	file_table_sweep(drain->sampling->files);
	totals->drains++;
	totals->samples += header.samples;
	totals->entries += pass.entries;
	totals->lost[LOSS_TABLE_FULL] += header.lost;
	totals->lost[LOSS_NEW_CPU] = table_sliceless_samples(table);
	drain->last_unix_ns = unix_now_ns();
	return true;
}
