/*
 * Random instruction encodings. They come from the opcode space and not from the decoder's tables,
 * so they also hold the forms and instructions that nobody thought of.
 */
#pragma once

#include <Zydis/Zydis.h>
#include <glib.h>
#include <stdbool.h>

struct encoding {
	guint8 bytes[ZYDIS_MAX_INSTRUCTION_LENGTH];
	guint8 length;
};

/*
 * For each mnemonic, a GArray of at most `limit` of struct encoding. With AVX-512, as many arrays
 * follow for EVEX, which shares mnemonics with VEX but not rules.
 */
GPtrArray *encodings_draw(GRand *random, unsigned int limit, bool with_avx512);

/* Any bytes, valid or not, with a liking for many prefixes and for extreme numbers. No length. */
void encoding_draw_wild(struct encoding *encoding, GRand *random);

/* Gives the immediates new values, with a liking for the small and the extreme. */
void encoding_vary(struct encoding *encoding, GRand *random);
