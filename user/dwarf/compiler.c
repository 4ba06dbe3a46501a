#include "dwarf/compiler.h"

#include <glib.h>

#define FIRST_GCC_WITH_PACKED_DISCRIMINATORS 16

#define VERSION "(\\d{1,3})\\.(\\d{1,3})"

/* The first that matches holds: GCC's text lists its options, and rustc's names clang. */
static const struct {
	enum compiler_kind kind;
	const char *name;
	const char *pattern;
} kinds[] = {
	{ COMPILER_GCC, "GCC", "^(?:GNU (?!AS )|GCC: \\(.*\\)).*?(?<= )" VERSION },
	{ COMPILER_GO, "Go", "^Go cmd/compile(?: .*?go" VERSION ")?" },
	{ COMPILER_RUSTC, "rustc", "rustc version " VERSION },
	{ COMPILER_CLANG, "clang", "clang version " VERSION },
	{ COMPILER_CLANG, "clang", "clang|LLVM" },
};

/* A large program has thousands of units, which threads read at once. */
static const GRegex *pattern_of(size_t kind)
{
	static GRegex *patterns[G_N_ELEMENTS(kinds)];

	if (g_once_init_enter(&patterns[kind]))
		g_once_init_leave(&patterns[kind],
				  g_regex_new(kinds[kind].pattern, G_REGEX_RAW, 0, NULL));
	return patterns[kind];
}

static unsigned int group_number(const GMatchInfo *match, int group)
{
	g_autofree char *digits = g_match_info_fetch(match, group);

	return digits ? g_ascii_strtoull(digits, NULL, 10) : 0;
}

struct compiler compiler_parse(const char *text)
{
	for (size_t i = 0; text && i < G_N_ELEMENTS(kinds); i++) {
		g_autoptr(GMatchInfo) match = NULL;

		if (g_regex_match(pattern_of(i), text, 0, &match))
			return (struct compiler){ kinds[i].kind, group_number(match, 1),
						  group_number(match, 2) };
	}
	return (struct compiler){ COMPILER_UNKNOWN };
}

const char *compiler_name(enum compiler_kind kind)
{
	for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
		if (kinds[i].kind == kind)
			return kinds[i].name;
	}
	return "unknown";
}

char *compiler_describe(struct compiler compiler)
{
	const char *name = compiler_name(compiler.kind);

	if (!compiler.major)
		return g_strdup(name);
	if (!compiler.minor)
		return g_strdup_printf("%s %u", name, compiler.major);
	return g_strdup_printf("%s %u.%u", name, compiler.major, compiler.minor);
}

/*
 * Takes the lowest field of an LLVM discriminator (llvm/Support/Discriminator.h). A set low bit is
 * a whole field, and means zero. Otherwise five bits of value follow, then a bit that announces
 * seven more.
 */
static uint32_t take_llvm_field(uint32_t *bits)
{
	uint32_t field = *bits;

	if (field & 1) {
		*bits >>= 1;
		return 0;
	}

	uint32_t value = (field >> 1) & 0x1f;

	if (!(field & 0x40)) {
		*bits >>= 7;
		return value;
	}
	*bits >>= 14;
	return value | ((field >> 7) & 0x7f) << 5;
}

struct discriminator discriminator_decode(uint32_t raw, struct compiler compiler,
					  bool flow_sensitive)
{
	struct discriminator decoded = { .base = raw };

	if (compiler.kind != COMPILER_GCC && !flow_sensitive && discriminator_is_probe(raw)) {
		/* llvm/IR/PseudoProbe.h: from LLVM 19, a small base survives, and a bit says so. */
		decoded.base = raw & 1 << 28 ? (raw >> 16) & 7 : 0;
	} else if (compiler.kind != COMPILER_GCC && !flow_sensitive) {
		decoded.base = take_llvm_field(&raw);
		decoded.factor = take_llvm_field(&raw);
	} else if (compiler_gcc_version(compiler) >= FIRST_GCC_WITH_PACKED_DISCRIMINATORS) {
		/* gcc/hierarchical_discriminator.h */
		decoded.base = raw & 0xff;
		decoded.factor = (raw >> 8) & 0x7f;
		decoded.copy = (raw >> 15) & 0x7ff;
	}
	decoded.factor = MAX(decoded.factor, 1);
	return decoded;
}
