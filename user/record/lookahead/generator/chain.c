#include "record/lookahead/generator/chain.h"

#include <glib.h>
#include <string.h>

#define OP_WORDS (sizeof(struct micro_op) / sizeof(__u32))

struct lesson {
	struct specimen specimen;
	enum reach reach;
	struct micro_op ops[FORM_LONGEST_CHAIN]; /* the specimen's own */
	struct chain *chain;
};

static bool predicts(const struct chain *chain, const struct specimen *s)
{
	struct micro_op expected[FORM_LONGEST_CHAIN], op;
	struct operands operands = specimen_operands(s);
	unsigned int count = specimen_translate(s, expected);

	if (expected[0].opcode == OP_STOP || chain->forms[0].op.opcode == OP_STOP)
		return expected[0].opcode == chain->forms[0].op.opcode;
	for (unsigned int i = 0; i < count && count == chain->count; i++) {
		form_expand(&chain->forms[i], &operands, &op);
		if (memcmp(&op, &expected[i], sizeof(op)) != 0)
			return false;
	}
	return count == chain->count;
}

static bool is_twin(const struct specimen *s)
{
	return specimen_slot(s) % SLOT_KINDS == SLOT_TWIN;
}

/* Whether the field can change by itself, or for a twin together with the other. */
static bool is_open(const struct lesson *l, enum field field)
{
	if (field == FIELD_RM && l->reach == REACH_SAME_RM)
		return false;
	return !is_twin(&l->specimen) || field != specimen_twin_field(&l->specimen);
}

static struct specimen with_field(const struct specimen *s, enum field field, unsigned int value)
{
	struct specimen other = *s;

	other.fields[field] = value;
	if (field == FIELD_RM && is_twin(s))
		other.fields[specimen_twin_field(s)] = value;
	return other;
}

/* Whether a walk would look for both in the same slot. */
static bool is_sibling(const struct specimen *s, const struct specimen *other)
{
	if (!(s->head.flags & HEAD_MODRM) && (other->fields[FIELD_RM] ^ s->opcode) & 7)
		return false;
	if (s->row & ROW_MASKED && !other->fields[FIELD_MASK])
		return false;
	return specimen_slot(other) == specimen_slot(s);
}

/* Gathers and a few others are invalid with two equal registers. No compiler errs so. */
static bool repeats_register_in_vain(const struct specimen *s)
{
	unsigned int reg = s->fields[FIELD_REG], vvvv = s->fields[FIELD_VVVV];
	unsigned int third = s->is_register ? s->fields[FIELD_RM] : s->index;
	struct inspection inspection;

	return s->row & (ROW_VEX | ROW_EVEX) && (reg == vvvv || reg == third || vvvv == third) &&
	       !specimen_inspect(s, &inspection) && inspection.status == ZYDIS_STATUS_BAD_REGISTER;
}

/* The bytes to which register numbers may add, as `factors` has them. */
static __u64 lanes_of(const struct micro_op *op)
{
	return (__u64)op->dst << 8 | (__u64)op->a << 16 | (__u64)op->b << 24 |
	       (__u64)op->immediate << 32;
}

static bool learn_factors(struct lesson *l, enum field field)
{
	const struct specimen *s = &l->specimen;
	struct micro_op changed[FORM_LONGEST_CHAIN];

	for (unsigned int value = 0; is_open(l, field) && value < specimen_field_limit(s, field);
	     value++) {
		struct specimen other = with_field(s, field, value);
		int step = (int)value - (int)s->fields[field];

		if (!step || !is_sibling(s, &other))
			continue;

		unsigned int count = specimen_translate(&other, changed);

		if (changed[0].opcode == OP_STOP)
			continue;
		for (unsigned int i = 0; i < count && count == l->chain->count; i++) {
			__u64 factors =
				(__s64)(lanes_of(&changed[i]) - lanes_of(&l->ops[i])) / step;

			l->chain->forms[i].factors |= (factors & FORM_FACTORS)
						      << FORM_FACTOR_SHIFT(field);
		}
		return count == l->chain->count;
	}
	return true;
}

static bool learn_address(struct lesson *l)
{
	struct micro_op changed[FORM_LONGEST_CHAIN];
	struct specimen other = l->specimen;

	other.displacement++;
	if (specimen_translate(&other, changed) != l->chain->count)
		return false;
	for (unsigned int i = 0; i < l->chain->count; i++) {
		if (changed[i].displacement != l->ops[i].displacement)
			l->chain->forms[i].uses |= FORM_TAKES_ADDRESS;
	}
	return true;
}

/* The specimen's own immediate is 0. */
static bool learn_immediate(struct lesson *l)
{
	struct micro_op changed[FORM_LONGEST_CHAIN];
	struct specimen other = l->specimen;

	other.immediate = -1;
	if (specimen_translate(&other, changed) != l->chain->count)
		return false;
	for (unsigned int i = 0; i < l->chain->count; i++) {
		struct form *form = &l->chain->forms[i];

		form->kept_immediate_bits = __builtin_popcount((__u32)changed[i].immediate -
							       (__u32)l->ops[i].immediate);
		if (changed[i].displacement != l->ops[i].displacement)
			form->uses |= other.immediate_bytes == 8 ? FORM_TAKES_ADDRESS | FORM_WIDE
								 : FORM_DISPLACED_BY_IMMEDIATE;
	}
	return true;
}

/* Whatever the operands do not explain. */
static void learn_constants(struct lesson *l)
{
	struct operands operands = specimen_operands(&l->specimen);

	for (unsigned int i = 0; i < l->chain->count; i++) {
		struct form *form = &l->chain->forms[i];
		__u32 whole[OP_WORDS], explained[OP_WORDS];
		struct micro_op op;

		form->next = i + 1 < l->chain->count;
		form_expand(form, &operands, &op);
		memcpy(explained, &op, sizeof(op));
		memcpy(whole, &l->ops[i], sizeof(op));
		for (size_t word = 0; word < OP_WORDS; word++)
			whole[word] -= explained[word];
		memcpy(&form->op, whole, sizeof(op));
	}
}

static void refuse_unless_predicted(struct lesson *l, const struct specimen *other)
{
	if (!predicts(l->chain, other))
		l->chain->forms[0].refused_traits |=
			specimen_traits(other) ^ specimen_traits(&l->specimen);
}

static void learn_refusals(struct lesson *l)
{
	const struct specimen *s = &l->specimen;

	for (unsigned int prefix = PREFIX_FS; prefix <= PREFIX_FLAT_SEGMENT; prefix *= 2) {
		struct specimen other = *s;

		other.prefixes |= prefix;
		if (is_sibling(s, &other))
			refuse_unless_predicted(l, &other);
	}
	for (enum field field = FIELD_REG; field <= FIELD_VVVV; field++) {
		for (unsigned int bit = field == FIELD_VVVV ? 1 : 8;
		     is_open(l, field) && bit < specimen_field_limit(s, field); bit *= 2) {
			struct specimen other = with_field(s, field, s->fields[field] ^ bit);

			if (field == FIELD_VVVV || is_sibling(s, &other))
				refuse_unless_predicted(l, &other);
		}
	}
}

static bool holds_for(const struct chain *chain, const struct specimen *s)
{
	return specimen_traits(s) & chain->forms[0].refused_traits || predicts(chain, s) ||
	       repeats_register_in_vain(s);
}

static bool holds_for_all_registers(const struct lesson *l)
{
	const struct specimen *s = &l->specimen;

	for (enum field field = FIELD_REG; field < FIELDS; field++) {
		for (unsigned int value = 0;
		     is_open(l, field) && value < specimen_field_limit(s, field); value++) {
			struct specimen other = with_field(s, field, value);

			if (is_sibling(s, &other) && !holds_for(l->chain, &other))
				return false;
		}
	}
	return true;
}

/* A byte may pick among operations, so each is tried. Anything longer is just a number. */
static bool holds_for_all_immediates(const struct lesson *l)
{
	static const __s64 numbers[] = { 0x1234567812345678, -0x1234567812345678 };
	struct specimen other = l->specimen;
	bool is_byte = other.immediate_bytes == 1;

	for (size_t i = 0; i < (is_byte ? 256 : G_N_ELEMENTS(numbers)); i++) {
		other.immediate = is_byte ? (__s64)i : numbers[i];
		if (!holds_for(l->chain, &other))
			return false;
	}
	return true;
}

static bool learn_open_parts(struct lesson *l, bool has_open_immediate)
{
	for (enum field field = FIELD_REG; field < FIELDS; field++) {
		if (!learn_factors(l, field))
			return false;
	}
	if (!learn_address(l) || (has_open_immediate && !learn_immediate(l)))
		return false;
	learn_constants(l);
	learn_refusals(l);

	/* A string instruction may run again, so it too must be the last of its block. */
	__u8 last = l->ops[l->chain->count - 1].opcode;

	if (last < OP_MOVE || last >= OP_FIRST_STRING)
		l->chain->forms[0].uses |= FORM_ENDS_BLOCK;
	return true;
}

bool chain_learn(const struct specimen *specimen, enum reach reach, struct chain *chain)
{
	struct lesson l = { *specimen, reach, .chain = chain };
	bool has_open_immediate = specimen->immediate_bytes && reach != REACH_SAME_IMMEDIATE;

	memset(chain, 0, sizeof(*chain));
	chain->count = specimen_translate(specimen, l.ops);
	if (l.ops[0].opcode != OP_STOP && !learn_open_parts(&l, has_open_immediate))
		return false;
	/* There are 256 of each such chain, and their registers behave alike. */
	if (reach == REACH_SAME_IMMEDIATE && specimen->immediate % 64)
		return true;
	return (!has_open_immediate || holds_for_all_immediates(&l)) && holds_for_all_registers(&l);
}

bool chain_holds_for_twins(const struct chain *chain, const struct specimen *specimen)
{
	struct specimen twin = *specimen;

	for (unsigned int reg = 0; reg < specimen_field_limit(specimen, FIELD_RM); reg++) {
		twin.fields[FIELD_RM] = twin.fields[specimen_twin_field(specimen)] = reg;
		if (specimen_slot(&twin) == specimen_slot(specimen) - SLOT_REGISTER + SLOT_TWIN &&
		    !holds_for(chain, &twin))
			return false;
	}
	return true;
}
