#include "counts/edge_table.h"

#define MIN_SLOT_BITS 4
#define NEARBY_SLOTS 256
#define GOLDEN_RATIO 0x9e3779b97f4a7c15ULL

struct edge_table *edge_table_create(void)
{
	struct edge_table *table = g_new0(struct edge_table, 1);

	table->entries = array_create(struct edge_count);
	/* So that no file or target can choose addresses that collide. No output depends on it. */
	table->seed = (uint64_t)g_random_int() << 32 | g_random_int();
	return table;
}

void edge_table_destroy(struct edge_table *table)
{
	if (!table)
		return;
	g_array_unref(table->entries);
	g_free(table->slots);
	g_free(table);
}

static uint64_t mix(uint64_t hash, uint64_t value)
{
	unsigned __int128 product = (unsigned __int128)(hash ^ value) * GOLDEN_RATIO;

	return (uint64_t)product ^ (uint64_t)(product >> 64);
}

static struct edge_count *slot_entry(const struct edge_table *table, uint32_t slot)
{
	return &g_array_index(table->entries, struct edge_count, slot - 1);
}

/* The edge's slot, or the empty one where it belongs. */
static uint32_t *find_slot(const struct edge_table *table, const struct edge *edge)
{
	uint64_t hash = mix(mix(mix(table->seed, edge->from), edge->to), edge->next);
	size_t mask = ((size_t)1 << table->slot_bits) - 1;
	size_t i = hash & mask;

	while (table->slots[i] && edge_compare(&slot_entry(table, table->slots[i])->edge, edge))
		i = (i + 1) & mask;
	return &table->slots[i];
}

/* Each probe reads an entry, so the index stays at most half full. */
static bool has_room(const struct edge_table *table)
{
	return (size_t)table->entries->len * 2 < (size_t)1 << table->slot_bits;
}

static void build_index(struct edge_table *table)
{
	table->slot_bits = MIN_SLOT_BITS;
	while (!has_room(table))
		table->slot_bits++;
	g_free(table->slots);
	table->slots = g_new0(uint32_t, (size_t)1 << table->slot_bits);
	for (uint32_t slot = 1; slot <= table->entries->len; slot++)
		*find_slot(table, &slot_entry(table, slot)->edge) = slot;
}

static void add_to_total(struct edge_table *table, const struct edge_count *addend)
{
	for (int half = 0; half < HALVES; half++)
		add_count(&table->total, addend->count[half]);
}

static void add_to_entry(struct edge_count *entry, const struct edge_count *addend)
{
	for (int half = 0; half < HALVES; half++)
		add_count(&entry->count[half], addend->count[half]);
	add_count(&entry->mispredicts, addend->mispredicts);
}

/* Leaves the total alone. Returns the edge's slot if it was there already, or else 0. */
static uint32_t add_by_index(struct edge_table *table, const struct edge_count *addend)
{
	if (!table->slots || !has_room(table))
		build_index(table);

	uint32_t *slot = find_slot(table, &addend->edge);

	if (*slot) {
		add_to_entry(slot_entry(table, *slot), addend);
		return *slot;
	}
	g_array_append_vals(table->entries, addend, 1);
	*slot = table->entries->len;
	return 0;
}

void edge_table_add(struct edge_table *table, const struct edge_count *addend)
{
	if (!(addend->count[0] | addend->count[1] | addend->mispredicts))
		return;
	add_to_total(table, addend);
	add_by_index(table, addend);
}

static bool edge_equals(const struct edge *a, const struct edge *b)
{
	return !((a->from ^ b->from) | (a->to ^ b->to) | (a->next ^ b->next));
}

void edge_table_add_all(struct edge_table *table, const struct edge_table *addend)
{
	uint32_t last = 0; /* the slot of the latest match */

	add_count(&table->total, addend->total);
	array_for_each(const struct edge_count, entry, addend->entries) {
		if (last < table->entries->len &&
		    edge_equals(&slot_entry(table, last + 1)->edge, &entry->edge)) {
			add_to_entry(slot_entry(table, ++last), entry);
			continue;
		}

		uint32_t slot = add_by_index(table, entry);

		/* An edge that came late lies far from its neighbours. */
		if (slot > last && slot - last <= NEARBY_SLOTS)
			last = slot;
	}
}

void edge_table_append(struct edge_table *table, const struct edge_count *entries, size_t count)
{
	g_clear_pointer(&table->slots, g_free);
	for (size_t i = 0; i < count; i++)
		add_to_total(table, &entries[i]);
	g_array_append_vals(table->entries, entries, count);
}
