#include "record/lookahead/generator/table.h"

#include <glib.h>
#include <string.h>

#include "record/lookahead/generator/chain.h"
#include "record/lookahead/generator/common.h"

#define GROUP_SIZE 8
#define MOST_VARIANTS 256

/* Items of one size in an array of the table. A run of them that is there already is not added. */
struct pool {
	const char *limit_name;
	char *items;
	size_t item_size;
	unsigned int limit;
	unsigned int used;
	GHashTable *runs; /* GBytes → 1 + the index of its first item */
};

static unsigned int pool_add(struct pool *pool, const void *items, unsigned int count)
{
	g_autoptr(GBytes) run = g_bytes_new(items, count * pool->item_size);
	unsigned int found = GPOINTER_TO_UINT(g_hash_table_lookup(pool->runs, run));

	if (found)
		return found - 1;

	/* The slots for memory and for a register are to share a cache line. */
	unsigned int first = count > 1 ? (pool->used + 1) & ~1U : pool->used;

	pool->used = first + count;
	if (pool->used > pool->limit)
		g_error("the table is full; double %s", pool->limit_name);
	memcpy(pool->items + first * pool->item_size, items, count * pool->item_size);
	g_hash_table_insert(pool->runs, g_steal_pointer(&run), GUINT_TO_POINTER(first + 1));
	return first;
}

/* Adds all but the first form, and returns that. */
static struct form link_chain(struct pool *forms, struct chain chain)
{
	for (unsigned int i = chain.count - 1; i; i--)
		chain.forms[i - 1].next = pool_add(forms, &chain.forms[i], 1);
	return chain.forms[0];
}

/* A chain for each immediate, or for each register in ModRM.rm. */
static struct form learn_variants(struct pool *forms, const struct specimen *s, enum reach reach)
{
	struct form variants[MOST_VARIANTS] = { 0 };
	unsigned int count = reach == REACH_SAME_RM ? GENERAL_REGISTERS : MOST_VARIANTS;
	struct chain chain;

	for (unsigned int i = 0; i < count; i++) {
		struct specimen variant = *s;

		if (reach == REACH_SAME_RM)
			variant.fields[FIELD_RM] = i;
		else
			variant.immediate = i;
		if (specimen_slot(&variant) == specimen_slot(s) &&
		    chain_learn(&variant, reach, &chain))
			variants[i] = link_chain(forms, chain);
		else if (reach == REACH_SAME_IMMEDIATE)
			return (struct form){ 0 };
	}
	/* Often the high bits do not matter. */
	while (count > 1 && !memcmp(variants, variants + count / 2, count / 2 * sizeof(*variants)))
		count /= 2;
	return (struct form){ .op.immediate = (__s32)count - 1,
			      .next = pool_add(forms, variants, count),
			      .uses = reach == REACH_SAME_RM ? FORM_BY_RM : FORM_BY_IMMEDIATE };
}

/* An instruction without a third register must have 0 there. */
static bool make_valid(struct specimen *s, struct inspection *inspection)
{
	if (specimen_inspect(s, inspection))
		return true;
	if (!s->fields[FIELD_VVVV] || specimen_slot(s) % SLOT_KINDS == SLOT_TWIN)
		return false;

	struct specimen other = *s;

	other.fields[FIELD_VVVV] = 0;
	if (!specimen_inspect(&other, inspection))
		return false;
	*s = other;
	return true;
}

/* Makes `s` a valid instruction of the slot, with an immediate of 0. False if there is none. */
static bool find_specimen(struct specimen *s, unsigned int slot, struct inspection *inspection)
{
	unsigned int kind = slot % SLOT_KINDS,
		     own_slot = s->head.stride ? slot % s->head.stride : slot;
	bool has_modrm = s->head.flags & HEAD_MODRM;
	/* In an extended opcode, ModRM.rm can extend it further. */
	unsigned int tries = s->head.stride && kind == SLOT_REGISTER ? GROUP_SIZE : 1;

	s->is_register = kind == SLOT_REGISTER || kind == SLOT_TWIN;
	s->prefixes = kind == SLOT_THREAD_MEMORY ? PREFIX_FS : 0;
	s->has_rex = own_slot < SLOT_KINDS;
	if (s->head.stride)
		s->fields[FIELD_REG] = slot / s->head.stride;
	else if (own_slot & SLOT_HIGH_REG)
		s->fields[FIELD_REG] += 4;
	if (has_modrm && own_slot & SLOT_HIGH_RM)
		s->fields[FIELD_RM] += 4;
	if (kind == SLOT_TWIN)
		s->fields[specimen_twin_field(s)] = s->fields[FIELD_RM];
	for (; tries && (has_modrm || s->is_register); tries--) {
		if (specimen_slot(s) == slot && make_valid(s, inspection))
			return true;
		s->fields[FIELD_RM] = (s->fields[FIELD_RM] + 1) % GROUP_SIZE;
	}
	return false;
}

static unsigned int short_displacement_log2(struct specimen s)
{
	struct inspection inspection;

	s.has_short_displacement = true;
	s.displacement = 1;
	if (s.is_register || !(s.row & ROW_EVEX) || !specimen_inspect(&s, &inspection))
		return 0;
	for (const ZydisDecodedOperand *operand = inspection.operands;; operand++) {
		if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY)
			return __builtin_ctzll(operand->mem.disp.value);
	}
}

/* Also tells whether the form serves for twins as well. */
static struct form learn_slot(struct pool *forms, struct specimen s, unsigned int slot,
			      bool *serves_twins)
{
	struct inspection inspection;
	const ZydisDecodedInstructionRaw *raw = &inspection.instruction.raw;
	struct form form = { 0 };
	struct chain chain;

	*serves_twins = !specimen_can_be_twin(&s);
	/* ENTER has two immediates, and one MOV has an address without ModRM. */
	if (!find_specimen(&s, slot, &inspection) || raw->imm[1].size ||
	    (raw->disp.size && !(s.head.flags & HEAD_MODRM)))
		return form;
	s.immediate_bytes = raw->imm[0].size / 8;
	s.is_relative = raw->imm[0].is_relative;
	if (chain_learn(&s, REACH_ALL, &chain)) {
		form = link_chain(forms, chain);
		*serves_twins |=
			slot % SLOT_KINDS == SLOT_REGISTER && chain_holds_for_twins(&chain, &s);
	} else if (s.immediate_bytes == 1 && !s.prefixes) {
		form = learn_variants(forms, &s, REACH_SAME_IMMEDIATE);
		*serves_twins = true;
	} else if (s.is_register && !(s.row & ROW_EVEX)) {
		form = learn_variants(forms, &s, REACH_SAME_RM);
	}
	if (form.op.opcode == OP_STOP && !form.next)
		return (struct form){ 0 };
	form.uses |= s.is_relative ? FORM_RELATIVE : 0;
	form.immediate_bytes = s.immediate_bytes;
	form.short_displacement_log2 = short_displacement_log2(s);
	return form;
}

static unsigned int head_flags(const struct inspection *inspection)
{
	unsigned int flags =
		inspection->instruction.attributes & ZYDIS_ATTRIB_HAS_MODRM ? HEAD_MODRM : 0;

	for (unsigned int i = 0; i < inspection->instruction.operand_count_visible; i++) {
		const ZydisDecodedOperand *operand = &inspection->operands[i];

		if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
		    operand->visibility == ZYDIS_OPERAND_VISIBILITY_EXPLICIT &&
		    ZydisRegisterGetClass(operand->reg.value) == ZYDIS_REGCLASS_GPR8)
			flags |= operand->encoding == ZYDIS_OPERAND_ENCODING_MODRM_REG
					 ? HEAD_BYTE_REG
					 : HEAD_BYTE_RM;
	}
	return flags;
}

/* Tries each ModRM.reg, with memory and with a register. False if none is an instruction. */
static bool survey(unsigned int row, unsigned int opcode, struct head *head, bool *is_group)
{
	bool exists = false;

	for (int is_register = 0; is_register < 2; is_register++) {
		int first_mnemonic = -1;

		for (unsigned int reg = 0; reg < GROUP_SIZE; reg++) {
			struct specimen s = specimen_of(row, opcode, (struct head){ HEAD_MODRM });
			struct inspection inspection;

			s.is_register = is_register;
			s.fields[FIELD_REG] = reg;
			/* So that no register repeats another. */
			s.index = 9;
			if (row & (ROW_VEX | ROW_EVEX)) {
				s.fields[FIELD_RM] = reg % 2 + 2 == reg ? 4 : 2;
				s.fields[FIELD_VVVV] = reg == 7 ? 6 : 7;
			}

			bool is_valid = make_valid(&s, &inspection);
			int mnemonic = is_valid ? (int)inspection.instruction.mnemonic : 0;

			*is_group |= reg && mnemonic != first_mnemonic;
			first_mnemonic = reg ? first_mnemonic : mnemonic;
			head->flags |= is_valid ? head_flags(&inspection) : 0;
			exists |= is_valid;
		}
	}
	return exists;
}

static struct head learn_opcode(struct pool *forms, unsigned int row, unsigned int opcode)
{
	struct form slots[GROUP_SIZE * SLOTS_WITH_BYTES];
	struct head head = { 0 };
	bool is_group = false, serves_twins = false;

	if (!survey(row, opcode, &head, &is_group))
		return head;

	unsigned int count =
		head.flags & (HEAD_BYTE_REG | HEAD_BYTE_RM) ? SLOTS_WITH_BYTES : SLOT_KINDS;

	if (is_group && head.flags & HEAD_MODRM) {
		head.stride = count;
		count *= GROUP_SIZE;
	}
	for (unsigned int slot = 0; slot < count; slot++) {
		if (slot % SLOT_KINDS == SLOT_TWIN && serves_twins)
			slots[slot] = slots[slot - SLOT_TWIN + SLOT_REGISTER];
		else
			slots[slot] = learn_slot(forms, specimen_of(row, opcode, head), slot,
						 &serves_twins);
	}
	head.first_slot = pool_add(forms, slots, count);
	return head;
}

static bool row_exists(unsigned int row)
{
	unsigned int map = row >> ROW_MAP_SHIFT & 7;
	unsigned int repeats = (PREFIX_F2 | PREFIX_F3) << ROW_PREFIX_SHIFT;

	if (row & ROW_EVEX)
		return map && !(row & ROW_VEX);
	if (row & (ROW_MASKED | ROW_BROADCAST | ROW_ZEROING) || map > 3)
		return false;
	if (row & ROW_VEX)
		return map && (row >> ROW_LENGTH_SHIFT & 3) < 2;
	/* With both F2 and F3, their order would matter. */
	return (row & repeats) != repeats;
}

static struct head learn_head(const struct form_table *table, struct pool *forms, unsigned int row,
			      unsigned int opcode)
{
	unsigned int map = row >> ROW_MAP_SHIFT & 7;
	bool is_legacy = !(row & (ROW_VEX | ROW_EVEX));

	if (is_legacy && map == 1 && (opcode == 0x38 || opcode == 0x3a))
		return (struct head){ HEAD_ESCAPE };
	if (!row && (opcode == 0xc4 || opcode == 0xc5 || opcode == 0x62))
		return (struct head){ HEAD_ESCAPE };
	/* A prefix in an opcode's place follows REX, which it voids. No compiler writes that. */
	if (is_legacy && !map && (table->prefixes[opcode] || opcode >> 4 == 4 || opcode == 0x0f))
		return (struct head){ 0 };
	return learn_opcode(forms, row, opcode);
}

static GHashTable *runs_create(void)
{
	return g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref,
				     NULL);
}

void form_table_generate(struct form_table *table)
{
	g_autoptr(GHashTable) form_runs = runs_create();
	g_autoptr(GHashTable) row_runs = runs_create();
	struct pool forms = { "FORM_COUNT", (char *)table->forms, sizeof(struct form), FORM_COUNT,
			      .runs = form_runs };
	struct pool rows = { "FORM_ROWS", (char *)table->heads, sizeof(table->heads[0]), FORM_ROWS,
			     .runs = row_runs };

	/* Index 0 of each stands for nothing. */
	pool_add(&forms, (struct form[SLOT_KINDS]){ 0 }, SLOT_KINDS);
	pool_add(&rows, (struct head[256]){ 0 }, 1);
	for (size_t bit = 0; bit < sizeof(prefix_bytes); bit++)
		table->prefixes[prefix_bytes[bit]] = 1U << bit;
	table->prefixes[0x26] = table->prefixes[0x2e] = table->prefixes[0x36] = PREFIX_FLAT_SEGMENT;

	for (unsigned int row = 0; row < ROW_KEYS; row++) {
		struct head heads[256];

		if (!row_exists(row))
			continue;
		for (unsigned int opcode = 0; opcode < G_N_ELEMENTS(heads); opcode++)
			heads[opcode] = learn_head(table, &forms, row, opcode);
		table->rows[row] = pool_add(&rows, heads, 1);
	}
	form_table_list_common(table);
}
