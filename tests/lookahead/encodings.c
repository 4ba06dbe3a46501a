#include "encodings.h"

#include <string.h>

#include "base/cleanup.h"
#include "record/lookahead/generator/decoder.h"

#define DRAWS 2000000
#define MNEMONICS (ZYDIS_MNEMONIC_MAX_VALUE + 1)

static guint8 random_below(GRand *random, int limit)
{
	return g_rand_int_range(random, 0, limit);
}

static guint8 *put_legacy_prefixes(guint8 *next, GRand *random)
{
	static const guint8 selecting[] = { 0x66, 0x66, 0xf2, 0xf3 };

	if (g_rand_boolean(random))
		*next++ = selecting[random_below(random, sizeof(selecting))];
	if (g_rand_boolean(random))
		*next++ = 0x40 | random_below(random, 16); /* REX */

	unsigned int map = random_below(random, 6);

	if (map >= 2)
		*next++ = 0x0f;
	if (map >= 4)
		*next++ = map == 4 ? 0x38 : 0x3a;
	return next;
}

static guint8 *put_vex_prefix(guint8 *next, GRand *random)
{
	*next++ = 0xc4;
	*next++ = random_below(random, 8) << 5 | (1 + random_below(random, 3));
	/* Many instructions exist only with all bits of the extra register set. */
	*next++ = random_below(random, 256) | (g_rand_boolean(random) ? 0x78 : 0);
	return next;
}

static guint8 *put_legacy_or_vex_prefixes(guint8 *next, GRand *random)
{
	return g_rand_boolean(random) ? put_vex_prefix(next, random)
				      : put_legacy_prefixes(next, random);
}

static guint8 *put_evex_prefix(guint8 *next, GRand *random)
{
	static const guint8 maps[] = { 1, 1, 1, 2, 2, 2, 3, 3, 5, 6 };
	bool lacks_extra_register = g_rand_boolean(random);

	*next++ = 0x62;
	*next++ = random_below(random, 16) << 4 | maps[random_below(random, sizeof(maps))];
	*next++ = random_below(random, 256) | 4 | (lacks_extra_register ? 0x78 : 0);
	/* Zeroing, broadcasts and masks are each invalid with many instructions. */
	*next++ = (random_below(random, 256) & (g_rand_boolean(random) ? 0xff : 0x6f) &
		   (g_rand_boolean(random) ? 0xff : 0xf8)) |
		  (lacks_extra_register ? 8 : 0);
	return next;
}

static void draw(struct encoding *encoding, GRand *random,
		 guint8 *(*put_prefixes)(guint8 *, GRand *))
{
	static const guint8 rare[] = { 0xf0 /* LOCK */, 0x64 /* FS */, 0x67 /* 32-bit address */,
				       0x66, 0x3e /* NOTRACK */ };
	guint8 *next = encoding->bytes;

	for (size_t i = 0; i < sizeof(encoding->bytes); i += 3)
		memcpy(&encoding->bytes[i], &(guint32){ g_rand_int(random) }, 3);
	if (!random_below(random, 6))
		*next++ = rare[random_below(random, sizeof(rare))];
	next = put_prefixes(next, random);
	/* After the opcode comes ModRM, of which only a quarter would name a register. */
	if (!random_below(random, 3))
		next[1] |= 0xc0;
}

void encoding_draw_wild(struct encoding *encoding, GRand *random)
{
	static const guint8 prefixes[] = { 0x66, 0x66, 0xf2, 0xf3, 0xf0, 0x64, 0x64, 0x65,
					   0x67, 0x2e, 0x3e, 0x26, 0x40, 0x48, 0xc5 };
	static const guint8 edges[] = { 0, 0x7f, 0x80, 0xff, 0xff, 0xff };
	struct encoding plain;
	size_t count = random_below(random, random_below(random, 32) ? 3 : 14);

	draw(&plain, random, put_legacy_or_vex_prefixes);
	if (!random_below(random, 3))
		put_evex_prefix(plain.bytes, random);
	else if (!random_below(random, 8))
		plain.bytes[0] = random_below(random, 256);
	for (size_t i = random_below(random, 4) ? sizeof(plain.bytes) : 2; i < sizeof(plain.bytes);
	     i++)
		plain.bytes[i] = random_below(random, 4)
					 ? edges[random_below(random, sizeof(edges))]
					 : plain.bytes[i];
	for (size_t i = 0; i < count; i++)
		encoding->bytes[i] = prefixes[random_below(random, sizeof(prefixes))];
	memcpy(encoding->bytes + count, plain.bytes, sizeof(plain.bytes) - count);
}

static bool decode(const struct encoding *encoding, ZydisDecodedInstruction *instruction)
{
	return ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(decoder_zydis(), NULL, encoding->bytes,
							  sizeof(encoding->bytes), instruction));
}

GPtrArray *encodings_draw(GRand *random, unsigned int limit, bool with_avx512)
{
	GPtrArray *groups = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);

	for (int i = 0; i < MNEMONICS * (1 + with_avx512); i++)
		g_ptr_array_add(groups, array_create(struct encoding));
	for (int i = 0; i < DRAWS * (1 + with_avx512); i++) {
		ZydisDecodedInstruction instruction;
		struct encoding encoding;

		draw(&encoding, random, i < DRAWS ? put_legacy_or_vex_prefixes : put_evex_prefix);
		if (!decode(&encoding, &instruction))
			continue;

		bool is_evex = instruction.encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX;

		if (!with_avx512 && (is_evex || instruction.meta.category == ZYDIS_CATEGORY_KMASK))
			continue;

		GArray *encodings = groups->pdata[is_evex * MNEMONICS + instruction.mnemonic];

		encoding.length = instruction.length;
		if (encodings->len < limit)
			g_array_append_val(encodings, encoding);
	}
	return groups;
}

void encoding_vary(struct encoding *encoding, GRand *random)
{
	ZydisDecodedInstruction instruction;

	if (!decode(encoding, &instruction) || !instruction.raw.imm[0].size)
		return;

	guint64 value = (guint64)g_rand_int(random) << 32 | g_rand_int(random);

	if (g_rand_boolean(random))
		value = g_rand_int_range(random, -2, g_rand_boolean(random) ? 3 : 34);
	memcpy(&encoding->bytes[instruction.raw.imm[0].offset], &value,
	       instruction.raw.imm[0].size / 8);
}
