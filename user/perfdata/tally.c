#include "perfdata/tally.h"

#include "binary/kernel.h"
#include "counts/branch.h"
#include "counts/edge_table.h"
#include "perfdata/files.h"

#define SLOT_BITS 17
#define SLOTS (1U << SLOT_BITS)
#define MAX_SCOPES (1U << (64 - ADDRESS_BITS)) /* a scope's number lies above a slot's `from` */
#define RUN_OF_SECOND (1U << 31)	       /* in a slot's `run`, for POSITION_SECOND */
#define RUN_IMPOSSIBLE (1U << 30)	       /* likewise, with TABLE_RUN_UNKNOWN */
#define MAX_ENTRIES_PER_FLUSH (1U << 31)

/* What gives the addresses of a slot their meaning. */
struct scope {
	struct view view;     /* without a space for an unknown process */
	struct view fallback; /* of ANY_PROCESS */
	const struct event *event;
	size_t band;
};

struct tally {
	const struct events *events;
	const struct history *history;
	struct tally_totals *totals;
	const struct kernel_space *kernel; /* NULL while user space is counted */
	uint64_t multiplier; /* random, so that no file can choose addresses that collide */
	struct table_slot *slots;
	uint32_t *used; /* the indexes of the slots in use */
	uint32_t used_count;
	uint32_t entries;
	struct scope *scopes;
	GHashTable *scope_set; /* points into `scopes` */
};

static guint hash_scope(const void *key)
{
	const struct scope *scope = key;

	return g_direct_hash(scope->view.space) * 31 + scope->view.since_ns +
	       scope->fallback.since_ns + scope->event->index + (scope->band << EVENT_INDEX_BITS);
}

static gboolean scopes_are_equal(const void *a, const void *b)
{
	return !memcmp(a, b, sizeof(struct scope));
}

struct tally *tally_create(const struct events *events, const struct history *history,
			   struct tally_totals *totals)
{
	struct tally *tally = g_new(struct tally, 1);

	*tally = (struct tally){
		events,
		history,
		totals,
		.multiplier = (uint64_t)g_random_int() << 32 | g_random_int() | 1,
		.slots = g_new0(struct table_slot, SLOTS),
		.used = g_new(uint32_t, SLOTS),
		.scopes = g_new(struct scope, MAX_SCOPES),
		.scope_set = g_hash_table_new(hash_scope, scopes_are_equal),
	};
	return tally;
}

void tally_destroy(struct tally *tally)
{
	if (!tally)
		return;
	g_free(tally->slots);
	g_free(tally->used);
	g_free(tally->scopes);
	g_hash_table_unref(tally->scope_set);
	g_free(tally);
}

void tally_count_kernel(struct tally *tally, const struct kernel_space *kernel)
{
	tally->kernel = kernel;
}

static uint64_t number_scope(struct tally *tally, const struct held_sample *sample)
{
	struct scope *added = &tally->scopes[g_hash_table_size(tally->scope_set)];

	*added = (struct scope){ .event = tally->events->all->pdata[sample->event_index],
				 .band = sample->band };
	if (!tally->kernel) {
		history_find(tally->history, sample->pid, sample->time_ns, &added->view);
		history_find(tally->history, ANY_PROCESS, sample->time_ns, &added->fallback);
	}

	const struct scope *known = g_hash_table_lookup(tally->scope_set, added);

	if (!known)
		g_hash_table_add(tally->scope_set, added);
	return (known ?: added) - tally->scopes;
}

static struct table_slot *find_slot(struct tally *tally, uint64_t from, uint64_t to, uint32_t run)
{
	unsigned __int128 product = (unsigned __int128)(from ^ tally->multiplier) *
				    (to ^ (uint64_t)run << 32 ^ 0x9e3779b97f4a7c15);
	uint64_t hash = ((uint64_t)product ^ (uint64_t)(product >> 64)) * tally->multiplier;

	for (uint32_t i = hash >> (64 - SLOT_BITS);; i = (i + 1) % SLOTS) {
		struct table_slot *slot = &tally->slots[i];

		if (G_LIKELY(!((slot->from ^ from) | (slot->to ^ to) | (slot->run ^ run))))
			return slot;
		if (slot->run == TABLE_RUN_EMPTY) {
			*slot = (struct table_slot){ from, to, run };
			tally->used[tally->used_count++] = i;
			return slot;
		}
	}
}

static uint32_t mark_run(unsigned int position, uint64_t to, uint64_t newer_from)
{
	if (position == POSITION_NEWEST)
		return TABLE_RUN_SAMPLE;

	uint32_t run = sample_run(to, newer_from);

	if (G_UNLIKELY(run == TABLE_RUN_UNKNOWN) && MIN(to, newer_from) >= PLACE_STAND_INS)
		run |= RUN_IMPOSSIBLE;
	return position == POSITION_SECOND ? run | RUN_OF_SECOND : run;
}

void tally_sample(const struct held_sample *sample, void *context)
{
	struct tally *tally = context;
	unsigned int depth = sample->depth;
	uint32_t first_half = sample->copies[0], second_half = sample->copies[1];
	uint32_t copies = first_half + second_half;

	if (tally->used_count + depth > SLOTS / 2 || tally->entries > MAX_ENTRIES_PER_FLUSH ||
	    g_hash_table_size(tally->scope_set) == MAX_SCOPES)
		tally_flush(tally);

	uint64_t scope = number_scope(tally, sample) << ADDRESS_BITS;
	uint64_t newer_from = PLACE_NONE;

	for (unsigned int i = 0; i < depth; i++) {
		struct held_branch branch = sample->branches[i];
		uint64_t from = branch.from_and_flag & ADDRESS_MASK;
		uint32_t run = mark_run(i, branch.to, newer_from);
		struct table_slot *slot = find_slot(tally, from | scope, branch.to, run);

		slot->count[0] += first_half;
		slot->count[1] += second_half;
		slot->mispredicts += branch.from_and_flag & BRANCH_MISPREDICTED ? copies : 0;
		newer_from = from;
	}
	tally->entries += depth * copies;
}

static const struct mapping *find_in_view(const struct view *view, uint64_t address)
{
	return view->space ? space_find_at(view->space, address, view->since_ns) : NULL;
}

/* Also sets `*total` to the one that an entry leading there belongs to. */
static struct branch_end locate(const struct tally *tally, const struct scope *scope,
				uint64_t address, uint64_t **total)
{
	const struct mapping *mapping = NULL;

	*total = &tally->totals->other_mode;
	if (address < PLACE_STAND_INS)
		return (struct branch_end){ .is_user = address == PLACE_EXCLUDED };
	if (tally->kernel) {
		address |= KERNEL_FIRST_ADDRESS;
		mapping = kernel_space_find(tally->kernel, address);
	} else if (!(mapping = find_in_view(&scope->view, address))) {
		mapping = find_in_view(&scope->fallback, address);
		tally->totals->used_any_process |= mapping && mapping->file;
	}
	if (!mapping || !mapping->file || address - mapping->bias > INT64_MAX) {
		*total = mapping && !mapping->file ? &tally->totals->generated
						   : &tally->totals->unmapped;
		return (struct branch_end){ .is_user = true };
	}
	*total = &tally->totals->in_files;
	return (struct branch_end){ true, mapping->file, address - mapping->bias,
				    mapping->end - address };
}

static struct file_share *share_at(const struct branch_end *end, const struct scope *scope)
{
	return recorded_file_share((struct recorded_file *)end->binary, scope->event, scope->band);
}

/* Takes the marks of mark_run() off the slot. */
static enum stack_position note_run(struct tally_totals *totals, struct table_slot *slot)
{
	uint64_t entries = (uint64_t)slot->count[0] + slot->count[1];
	bool is_second = slot->run & RUN_OF_SECOND, is_impossible = slot->run & RUN_IMPOSSIBLE;

	slot->run &= ~(RUN_OF_SECOND | RUN_IMPOSSIBLE);
	if (slot->run == TABLE_RUN_SAMPLE)
		return POSITION_NEWEST;
	totals->runs += is_impossible || slot->run >= TABLE_RUN_BASE ? entries : 0;
	totals->impossible_runs += is_impossible ? entries : 0;
	return is_second ? POSITION_SECOND : POSITION_OLDER;
}

static void flush_slot(const struct tally *tally, struct table_slot *slot)
{
	enum stack_position position = note_run(tally->totals, slot);
	const struct scope *scope = &tally->scopes[slot->from >> ADDRESS_BITS];
	uint64_t entries = (uint64_t)slot->count[0] + slot->count[1], *total;
	struct branch_end from = locate(tally, scope, slot->from & ADDRESS_MASK, &total);
	struct branch_end to = locate(tally, scope, slot->to, &total);
	struct edge_count addend;

	*total += entries;
	if (branch_departure(slot, &from, &to, &addend))
		edge_table_add(share_at(&from, scope)->edges[position], &addend);
	if (!to.binary)
		return;

	struct file_share *share = share_at(&to, scope);

	if (branch_arrival(slot, &from, &to, scope->event->source, &addend))
		edge_table_add(share->edges[position], &addend);
	share->entries += entries;
	for (size_t half = 0; slot->run == TABLE_RUN_SAMPLE && half < HALVES; half++)
		share->samples[half] += slot->count[half];
}

void tally_flush(struct tally *tally)
{
	for (uint32_t i = 0; i < tally->used_count; i++) {
		struct table_slot *slot = &tally->slots[tally->used[i]];

		flush_slot(tally, slot);
		slot->run = TABLE_RUN_EMPTY;
	}
	tally->used_count = tally->entries = 0;
	g_hash_table_remove_all(tally->scope_set);
}
