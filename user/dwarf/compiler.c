#include "dwarf/compiler.h"

#include <glib.h>
#include <string.h>

#define FIRST_GCC_WITH_PACKED_DISCRIMINATORS 16
#define MAX_GCC_VERSION 999
#define CLANG_BEFORE_VERSION "clang version "

struct producer producer_parse(const char *text)
{
	if (!text)
		return (struct producer){ COMPILER_UNKNOWN };

	/* "GNU C17 12.2.0 -O2", "GNU GIMPLE 15.1.0"; the language may be several words. */
	if (g_str_has_prefix(text, "GNU ") && !g_str_has_prefix(text, "GNU AS ")) {
		for (const char *space = strchr(text, ' '); space; space = strchr(space + 1, ' ')) {
			char *end;
			uint64_t major = g_ascii_strtoull(space + 1, &end, 10);

			if (major && major <= MAX_GCC_VERSION && *end == '.')
				return (struct producer){ COMPILER_GCC, (unsigned int)major };
		}
	}
	if (g_str_has_prefix(text, "Go cmd/compile"))
		return (struct producer){ COMPILER_GO };

	const char *clang = strstr(text, CLANG_BEFORE_VERSION);

	if (strstr(text, "clang") || strstr(text, "LLVM"))
		return (struct producer){
			COMPILER_LLVM, .is_rustc = strstr(text, "rustc"),
			.clang_version =
				clang ? g_ascii_strtoull(clang + strlen(CLANG_BEFORE_VERSION), NULL,
							 10)
				      : 0
		};
	return (struct producer){ COMPILER_UNKNOWN };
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

struct discriminator discriminator_decode(uint32_t raw, struct producer producer,
					  bool flow_sensitive)
{
	struct discriminator decoded = { .base = raw };

	if (producer.compiler != COMPILER_GCC && !flow_sensitive) {
		decoded.base = take_llvm_field(&raw);
		decoded.factor = take_llvm_field(&raw);
	} else if (producer.gcc_version >= FIRST_GCC_WITH_PACKED_DISCRIMINATORS) {
		/* gcc/hierarchical_discriminator.h */
		decoded.base = raw & 0xff;
		decoded.factor = (raw >> 8) & 0x7f;
		decoded.copy = (raw >> 15) & 0x7ff;
	}
	decoded.factor = MAX(decoded.factor, 1);
	return decoded;
}
