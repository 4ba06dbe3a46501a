#include "record/drain.h"

#include <string.h>

#include "base/clock.h"
#include "base/log.h"
#include "counts/branch.h"
#include "process/procfs.h"

/* An outsider's end is not reported, and its pid may be hidden, so its image is made anew. */
#define OUTSIDER_LIFETIME_NS (60 * NS_PER_SECOND)

/* A file's part in one drain. */
struct share {
	struct account *account;
	struct stratum *stratum;
	uint64_t entries;      /* that lead into the file */
	uint64_t edge_entries; /* that were stored with it */
};

struct pass {
	struct drain *drain;
	uint64_t period;
	struct time_window window;
	GHashTable *spaces;    /* by image id */
	GHashTable *shares;    /* by struct mapped_file */
	GHashTable *outsiders; /* a set of image ids */
	uint64_t outsider_samples;
	uint64_t entries;
	bool was_blind;
};

/* Where an address of a table key lies. */
struct place {
	const struct mapping *mapping; /* NULL for the kernel, and for no address at all */
	struct share *share;	       /* NULL unless it is in a file */
	struct branch_end end;
};

/* NULL if the file cannot be counted with the others of its build id. */
static struct share *find_share(struct pass *pass, struct mapped_file *file)
{
	struct share *share = g_hash_table_lookup(pass->shares, file);
	const struct sampler *sampler = pass->drain->sampler;

	if (share)
		return share;
	if (ledger_clashes(pass->drain->ledger, file->binary))
		return NULL;
	share = g_new0(struct share, 1);
	share->account = ledger_open(pass->drain->ledger, file, pass->drain->last_unix_ns);
	share->stratum = counts_stratum(share->account->part, sampler->source, sampler->event,
					pass->period, sampler->depth);
	g_hash_table_insert(pass->shares, file, share);
	return share;
}

static struct place locate(struct pass *pass, const struct space *space, uint64_t address)
{
	static const struct mapping generated = { .kind = MAPPING_GENERATED };

	if (address < TABLE_USER_START && address != TABLE_ADDRESS_GENERATED)
		return (struct place){ 0 };

	const struct mapping *mapping = address == TABLE_ADDRESS_GENERATED
						? &generated
						: space_find(space, address, &pass->window);
	struct share *share =
		mapping->kind == MAPPING_FILE ? find_share(pass, mapping->file) : NULL;

	if (!share)
		return (struct place){ mapping, .end.is_user = true };

	struct branch_end end = { true, share->account, address - mapping->bias,
				  mapping->end - address };

	return (struct place){ mapping, share, end };
}

/* Accounts for an entry that leads somewhere other than into a file. */
static void count_stray(struct totals *totals, const struct mapping *target, uint64_t entries,
			uint64_t samples)
{
	if (!target)
		totals->elsewhere[ELSEWHERE_KERNEL] += samples;
	else if (target->kind == MAPPING_GENERATED)
		totals->elsewhere[ELSEWHERE_GENERATED] += samples;
	else if (target->kind == MAPPING_VDSO)
		totals->elsewhere[ELSEWHERE_VDSO] += samples;
	else if (target->kind == MAPPING_MOVED_TEXT)
		totals->elsewhere[ELSEWHERE_MOVED_TEXT] += samples;
	else if (target->kind == MAPPING_EXCLUDED)
		totals->elsewhere[ELSEWHERE_EXCLUDED] += samples;
	else if (target->kind == MAPPING_UNREADABLE)
		totals->lost[LOSS_UNREADABLE_FILE] += entries;
	else if (target->kind == MAPPING_FILE)
		totals->lost[LOSS_BUILD_ID_CLASH] += entries;
	else if (target->kind == MAPPING_AMBIGUOUS)
		totals->lost[LOSS_REMAPPED] += entries;
	else
		totals->lost[LOSS_UNKNOWN_MAPPING] += entries;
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

	share->account->last_drain = drain;
	share->account->last_mapped_ns =
		MAX(share->account->last_mapped_ns, to->mapping->mapped_ns);
	if (branch_arrival(slot, &from->end, &to->end, source, &addend))
		count_edge(share, &addend);
	for (size_t half = 0; half < HALVES; half++) {
		share->entries += slot->count[half];
		if (slot->run == TABLE_RUN_SAMPLE) {
			share->stratum->samples[half] += slot->count[half];
			share->account->samples += slot->count[half];
		}
	}
}

/* Accounts for samples that have no address of user code. Returns false for any other slot. */
static bool count_placeless(struct totals *totals, const struct table_slot *slot, uint64_t samples)
{
	uint64_t place = slot->to_and_image & TABLE_ADDRESS_MASK;

	if ((slot->from_and_image & TABLE_ADDRESS_MASK) != TABLE_ADDRESS_NONE ||
	    slot->run != TABLE_RUN_SAMPLE)
		return false;
	if (place == TABLE_ADDRESS_KERNEL)
		totals->elsewhere[ELSEWHERE_KERNEL] += samples;
	else if (place == TABLE_ADDRESS_GUEST)
		totals->elsewhere[ELSEWHERE_GUEST] += samples;
	else if (place == TABLE_ADDRESS_VOID)
		totals->lost[LOSS_EMPTY_STACK] += samples;
	else
		return false;
	return true;
}

static void count_slot(const struct table_slot *slot, void *context)
{
	struct pass *pass = context;
	struct totals *totals = pass->drain->totals;
	const struct space *space =
		g_hash_table_lookup(pass->spaces, GUINT_TO_POINTER(table_slot_image(slot)));
	uint64_t entries = (uint64_t)slot->count[0] + slot->count[1];

	if (!space &&
	    g_hash_table_contains(pass->outsiders, GUINT_TO_POINTER(table_slot_image(slot)))) {
		pass->outsider_samples += slot->run == TABLE_RUN_SAMPLE ? entries : 0;
		return;
	}
	if (count_placeless(totals, slot, entries))
		return;
	pass->entries += entries;
	if (!space || pass->was_blind) {
		totals->lost[space ? LOSS_UNKNOWN_MAPPING : LOSS_UNKNOWN_PROCESS] += entries;
		return;
	}

	struct place from = locate(pass, space, slot->from_and_image & TABLE_ADDRESS_MASK);
	struct place to = locate(pass, space, slot->to_and_image & TABLE_ADDRESS_MASK);
	struct edge_count departure;

	if (to.share)
		count_arrival(slot, &from, &to, pass->drain->sampler->source, totals->drains);
	else
		count_stray(totals, to.mapping, entries,
			    slot->run == TABLE_RUN_SAMPLE ? entries : 0);
	if (from.share && branch_departure(slot, &from.end, &to.end, &departure))
		count_edge(from.share, &departure);
}

/* An image is deleted a drain after it was marked at the earliest, when no slot holds its id. */
static void shut_out(struct pass *pass, struct table_image *entry)
{
	struct table *table = pass->drain->sampler->table;
	struct image *image = &entry->image;
	struct process_state state;

	g_hash_table_add(pass->outsiders, GUINT_TO_POINTER(image->id));
	if (!image->is_outsider) {
		image->is_outsider = true;
		table_update_image(table, entry);
	} else if (clock_ns(CLOCK_MONOTONIC) - image->first_sample_ns > OUTSIDER_LIFETIME_NS ||
		   (image->pid && procfs_state((pid_t)image->pid, &state))) {
		table_delete_image(table, entry);
	}
}

static bool is_outsider(const struct drain *drain, const struct image *image)
{
	return image->is_outsider || !image->pid ||
	       (drain->has_outsiders &&
		!tracker_is_target(drain->tracker, (pid_t)image->pid, image->first_sample_ns));
}

/* Ties an image to its space, and keeps the kernel's entry for it up to date. */
static void adopt_image(struct pass *pass, struct table_image *entry)
{
	struct table *table = pass->drain->sampler->table;
	struct image *image = &entry->image;
	struct time_window life = { entry->key.start_time_ns, image->first_sample_ns };
	bool ended = true;
	const struct space *space =
		tracker_find(pass->drain->tracker, (pid_t)image->pid, &life, &ended);

	/* With outsiders about, one of them may have the pid of a target that has ended. */
	if (is_outsider(pass->drain, image) ||
	    (space ? space->is_ours : pass->drain->has_outsiders)) {
		shut_out(pass, entry);
		return;
	}
	if (space)
		g_hash_table_insert(pass->spaces, GUINT_TO_POINTER(image->id), (void *)space);
	if (ended) {
		table_delete_image(table, entry);
		return;
	}

	struct address_range generated[IMAGE_GENERATED_RANGES];

	space_generated_ranges(space, generated);
	if (memcmp(generated, image->generated, sizeof(generated)) != 0) {
		memcpy(image->generated, generated, sizeof(generated));
		table_update_image(table, entry);
	}
}

static void settle_shares(struct pass *pass)
{
	struct drain *drain = pass->drain;
	struct share *share;
	GHashTableIter each;

	if (!pass->entries)
		return;
	g_hash_table_iter_init(&each, pass->shares);
	while (g_hash_table_iter_next(&each, NULL, (void **)&share)) {
		share->stratum->cpu_time_ns += (unsigned __int128)drain->unassigned_cpu_ns *
					       share->entries / pass->entries;
		share->account->entries += share->edge_entries;
		drain->ledger->entries += share->edge_entries;
	}
	drain->unassigned_cpu_ns = 0;
}

static void add_to_totals(const struct pass *pass, const struct table_header *header,
			  uint64_t cpu_time_ns)
{
	const struct drain *drain = pass->drain;
	struct totals *totals = drain->totals;
	uint64_t samples = header->samples - pass->outsider_samples;

	totals->drains++;
	totals->samples += samples;
	totals->lost[LOSS_NEW_CPU] = table_sliceless_samples(drain->sampler->table);
	totals->entries += pass->entries;
	totals->lost[LOSS_TABLE_FULL] += header->lost[TABLE_LOSS_FULL];
	totals->lost[LOSS_TOO_MANY_IMAGES] += header->lost[TABLE_LOSS_NO_IMAGE];
	totals->lost[LOSS_SIDEBAND] = sideband_lost(drain->sideband);
	totals->target_cpu_ns += cpu_time_ns;
	totals->sampling_ns += header->busy_ns + samples * drain->sampler->interrupt_ns;
}

int drain_table(struct drain *drain, uint64_t period, uint64_t cpu_time_ns)
{
	struct table *table = drain->sampler->table;
	struct table_header header;

	sideband_read(drain->sideband);
	tracker_mark(drain->tracker);

	int error = table_flip(table, &header);

	if (error)
		return log_error(error,
				 "cannot flip the kernel table: %s. Let the sandbox allow bpf.",
				 g_strerror(-error));

	/* In this order, so that the tracker has heard of the birth of each image. */
	g_autoptr(GArray) images = table_read_images(table);

	sideband_read(drain->sideband);
	array_for_each(const struct table_image, entry, images) {
		if (!is_outsider(drain, &entry->image))
			tracker_meet(drain->tracker, (pid_t)entry->image.pid,
				     entry->key.start_time_ns);
	}
	/* Again, to learn whether a snapshot came too late. */
	sideband_read(drain->sideband);

	g_autoptr(GHashTable) spaces = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) shares = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	g_autoptr(GHashTable) outsiders = g_hash_table_new(NULL, NULL);
	struct pass pass = {
		.drain = drain,
		.period = period,
		.window = { header.first_sample_ns, header.last_sample_ns },
		.spaces = spaces,
		.shares = shares,
		.outsiders = outsiders,
	};

	pass.was_blind = tracker_was_blind(drain->tracker, &pass.window);
	array_for_each(struct table_image, entry, images)
		adopt_image(&pass, entry);
	drain->outsider_images = g_hash_table_size(outsiders);
	table_consume(table, count_slot, &pass);
	drain->unassigned_cpu_ns += cpu_time_ns;
	settle_shares(&pass);
	add_to_totals(&pass, &header, cpu_time_ns);
	tracker_sweep(drain->tracker);
	drain->last_unix_ns = (int64_t)clock_ns(CLOCK_REALTIME);
	return 0;
}
