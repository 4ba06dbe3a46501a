/*
 * Decoding A64, the instruction set of AArch64, by the encoding index of Arm's Architecture
 * Reference Manual. Each instruction is one aligned word, so only the few classes that matter need
 * to be told apart, and the instructions of future extensions pass as plain ones.
 */
#include <elf.h>
#include <glib.h>
#include <string.h>

#include "arch/arch.h"

#define WORD_BYTES 4
#define ZERO_REGISTER 31
#define ADRP_PAGE_BITS 12

struct pattern {
	uint32_t mask;
	uint32_t value;
};

/* A direct branch's distance, in words, lies in `width` bits from the bit `lowest` on. */
struct transfer {
	struct pattern pattern;
	enum instruction_kind kind;
	uint8_t lowest;
	uint8_t width;
};

/* Each of these stands for its negation too. */
static const struct pattern b_cond = { 0xff000000, 0x54000000 }; /* and bc.cond */
static const struct pattern cbz = { 0x7e000000, 0x34000000 };
static const struct pattern tbz = { 0x7e000000, 0x36000000 };

static bool is(uint32_t word, struct pattern pattern)
{
	return (word & pattern.mask) == pattern.value;
}

static uint32_t field(uint32_t word, unsigned int lowest, unsigned int width)
{
	return word >> lowest & ((1U << width) - 1);
}

static int32_t signed_field(uint32_t word, unsigned int lowest, unsigned int width)
{
	return (int32_t)(word << (32 - lowest - width)) >> (32 - width);
}

static uint32_t word_at(const uint8_t *bytes)
{
	uint32_t word;

	memcpy(&word, bytes, sizeof(word));
	return GUINT32_FROM_LE(word);
}

/* The first that matches. The forms that authenticate a pointer fall in with the plain ones. */
static struct transfer classify(uint32_t word)
{
	static const struct transfer transfers[] = {
		{ { 0xfc000000, 0x14000000 }, INSTRUCTION_JUMP, 0, 26 }, /* b */
		{ { 0xfc000000, 0x94000000 }, INSTRUCTION_CALL, 0, 26 }, /* bl */
		{ { 0xff00000e, 0x5400000e }, INSTRUCTION_JUMP, 5, 19 }, /* b.al, b.nv */
		{ { 0xff000000, 0x54000000 }, INSTRUCTION_CONDITIONAL_JUMP, 5, 19 }, /* b.cond */
		{ { 0x7e000000, 0x34000000 }, INSTRUCTION_CONDITIONAL_JUMP, 5, 19 }, /* cbz */
		{ { 0x7e000000, 0x36000000 }, INSTRUCTION_CONDITIONAL_JUMP, 5, 14 }, /* tbz */
		{ { 0x7e000000, 0x74000000 }, INSTRUCTION_CONDITIONAL_JUMP, 5, 9 },  /* cbeq, ... */
		{ { 0xfeff0000, 0xd61f0000 }, INSTRUCTION_INDIRECT_JUMP },	     /* br */
		{ { 0xfeff0000, 0xd63f0000 }, INSTRUCTION_CALL },		     /* blr */
		{ { 0xffff0000, 0xd65f0000 }, INSTRUCTION_RETURN },		     /* ret */
		{ { 0xffdf0000, 0xd69f0000 }, INSTRUCTION_RETURN },  /* eret, drps */
		{ { 0xffc0001f, 0x5500001f }, INSTRUCTION_RETURN },  /* retaasppc */
		{ { 0xffffffff, 0xd503201f }, INSTRUCTION_PADDING }, /* nop */
		{ { 0xffe0001f, 0xd4200000 }, INSTRUCTION_TRAP },    /* brk */
		{ { 0xffe0001f, 0xd4400000 }, INSTRUCTION_TRAP },    /* hlt */
		{ { 0xffff0000, 0x00000000 }, INSTRUCTION_TRAP },    /* udf */
		{ { 0xffffffff, 0xd4d4d4d4 }, INSTRUCTION_TRAP },    /* what lld fills gaps with */
	};

	for (size_t i = 0; i < G_N_ELEMENTS(transfers); i++) {
		if (is(word, transfers[i].pattern))
			return transfers[i];
	}
	return (struct transfer){ .kind = INSTRUCTION_PLAIN };
}

static bool decode(const uint8_t *bytes, size_t size, uint64_t elf_vaddr,
		   struct instruction *instruction)
{
	if (size < WORD_BYTES || elf_vaddr % WORD_BYTES)
		return false;

	uint32_t word = word_at(bytes);
	struct transfer transfer = classify(word);

	*instruction = (struct instruction){ elf_vaddr, .size = WORD_BYTES, .kind = transfer.kind };
	/* A64 counts from the instruction's start. */
	if (transfer.width)
		instruction->displacement =
			(signed_field(word, transfer.lowest, transfer.width) - 1) * WORD_BYTES;
	return true;
}

/* The PLT, and code built without one, has `adrp xA, page; ldr xB, [xA, offset]; ...; br xB`. */
static uint64_t find_slot(const uint8_t *bytes, size_t lead, const struct instruction *branch)
{
	static const struct pattern load = { 0xffc00000, 0xf9400000 };
	static const struct pattern adrp = { 0x9f000000, 0x90000000 };
	uint32_t wanted = field(word_at(bytes), 5, 5);
	uint64_t offset = 0;
	bool is_loaded = false;

	for (size_t back = WORD_BYTES; !branch->displacement && back <= lead; back += WORD_BYTES) {
		uint32_t word = word_at(bytes - back);

		/* Nearly every instruction names its destination here. */
		if (field(word, 0, 5) != wanted)
			continue;
		if (!is(word, is_loaded ? adrp : load))
			break;
		if (is_loaded) {
			int64_t pages = (int64_t)signed_field(word, 5, 19) * 4 + field(word, 29, 2);
			uint64_t own_page = (branch->elf_vaddr - back) >> ADRP_PAGE_BITS;

			return ((own_page + (uint64_t)pages) << ADRP_PAGE_BITS) + offset;
		}
		is_loaded = true;
		offset = field(word, 10, 12) * sizeof(uint64_t);
		wanted = field(word, 5, 5);
	}
	return 0;
}

static enum relation relation_of_flags(uint32_t condition)
{
	static const enum relation relations[16] = {
		RELATION_EQUAL,	   RELATION_NOT_EQUAL,	 /* eq, ne */
		RELATION_NOT_LESS, RELATION_LESS,	 /* hs, lo */
		RELATION_LESS,	   RELATION_NOT_LESS,	 /* mi, pl */
		RELATION_UNKNOWN,  RELATION_UNKNOWN,	 /* vs, vc */
		RELATION_GREATER,  RELATION_NOT_GREATER, /* hi, ls */
		RELATION_NOT_LESS, RELATION_LESS,	 /* ge, lt */
		RELATION_GREATER,  RELATION_NOT_GREATER, /* gt, le */
	};

	return relations[condition];
}

static struct operation comparison(enum relation relation, bool has_constant, int64_t constant)
{
	return (struct operation){ true, .condition = { relation, has_constant, constant } };
}

static struct operation describe_test_of_zero(uint32_t word)
{
	bool if_not_zero = field(word, 24, 1);

	/* Bit 31 or 63: this is how compilers test a sign. */
	if (is(word, tbz) && field(word, 19, 5) == 31)
		return comparison(if_not_zero ? RELATION_LESS : RELATION_NOT_LESS, true, 0);
	return comparison(if_not_zero ? RELATION_NOT_EQUAL : RELATION_EQUAL, true, 0);
}

/* Armv9.6 compares and branches in one instruction. */
static struct operation describe_fused_comparison(uint32_t word)
{
	bool has_constant = field(word, 24, 1), is_odd = field(word, 21, 1);
	enum relation relation = is_odd ? RELATION_NOT_EQUAL : RELATION_EQUAL;

	if (!field(word, 23, 1))
		relation = !is_odd	  ? RELATION_GREATER
			   : has_constant ? RELATION_LESS
					  : RELATION_NOT_LESS;
	return comparison(relation, has_constant, has_constant ? field(word, 15, 6) : 0);
}

/* cmp and cmn are a subtraction and an addition whose result goes nowhere. */
static struct operation describe_arithmetic_with_constant(uint32_t word)
{
	int64_t constant = field(word, 10, 12) << 12 * field(word, 22, 1);

	if (field(word, 0, 5) != ZERO_REGISTER)
		return comparison(RELATION_UNKNOWN, true, 0);
	return comparison(RELATION_UNKNOWN, true, field(word, 30, 1) ? constant : -constant);
}

static bool is_any(uint32_t word, const struct pattern *patterns)
{
	while (patterns->mask && !is(word, *patterns))
		patterns++;
	return patterns->mask;
}

static struct operation describe(const uint8_t *bytes, size_t size)
{
	static const struct pattern tests_of_bits[] = {
		{ 0x7f800000, 0x72000000 }, /* tst and ands, with a constant */
		{ 0x7f000000, 0x6a000000 }, /* with a register, and bics */
		{ 0 },
	};
	static const struct pattern comparisons_of_registers[] = {
		{ 0x3f000000, 0x2b000000 }, /* cmp, cmn, subs, adds */
		{ 0xff20fc07, 0x1e202000 }, /* fcmp, fcmpe */
		{ 0 },
	};
	static const struct pattern conditional_comparisons[] = {
		{ 0x3fe00410, 0x3a400000 }, /* ccmp, ccmn */
		{ 0xff200c00, 0x1e200400 }, /* fccmp */
		{ 0 },
	};
	static const struct pattern selections[] = {
		{ 0x3fe00800, 0x1a800000 }, /* csel, cset, cinc, cneg, ... */
		{ 0x1fe0fc00, 0x1a000000 }, /* adc, sbc */
		{ 0xff200c00, 0x1e200c00 }, /* fcsel */
		{ 0xff20cc00, 0x1e204800 }, /* fmin, fmax */
		{ 0 },
	};
	uint32_t word = size < WORD_BYTES ? 0 : word_at(bytes);

	if (is(word, b_cond))
		return (struct operation){ .condition.relation =
						   relation_of_flags(field(word, 0, 4)) };
	if (is(word, cbz) || is(word, tbz))
		return describe_test_of_zero(word);
	if (classify(word).kind == INSTRUCTION_CONDITIONAL_JUMP)
		return describe_fused_comparison(word);
	if (is(word, (struct pattern){ 0x3f800000, 0x31000000 }))
		return describe_arithmetic_with_constant(word);
	if (is_any(word, tests_of_bits) || is_any(word, comparisons_of_registers))
		return comparison(RELATION_UNKNOWN, is_any(word, tests_of_bits), 0);
	if (is_any(word, conditional_comparisons)) {
		bool has_constant = field(word, 11, 1);
		int64_t constant = has_constant ? field(word, 16, 5) : 0;
		struct operation operation = comparison(RELATION_UNKNOWN, has_constant,
							field(word, 30, 1) ? constant : -constant);

		operation.selects = true;
		return operation;
	}
	return (struct operation){ .selects = is_any(word, selections) };
}

const struct arch arch_aarch64 = {
	.name = "AArch64",
	.machine = "aarch64",
	.perf_name = "arm64",
	.go_name = "arm64",
	.elf_machine = EM_AARCH64,
	.largest_page = 64 << 10,
	.decode = decode,
	.find_slot = find_slot,
	.describe = describe,
	.call_sizes = { WORD_BYTES },
	.has_mapping_symbols = true,
	.has_veneers = true,
};
