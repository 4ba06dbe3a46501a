#include "record/lookahead/x86_forms.h"

#include <cpuid.h>
#include <glib.h>
#include <zstd.h>

#define OPCODE_TZCNT 0xbc
#define OPCODE_LZCNT 0xbd

/* rules.mk makes the file, and tells the assembler where it is. */
__asm__(".pushsection .rodata\npacked_forms:\n.incbin "
	"\"forms.zst\"\npacked_forms_end:\n.popsection");
extern const char packed_forms[] __attribute__((visibility("hidden")));
extern const char packed_forms_end[] __attribute__((visibility("hidden")));

/* A CPU without TZCNT or LZCNT runs it as BSF or BSR, which differ only in lacking the F3. */
static void ignore_f3(struct form_table *table, unsigned int opcode)
{
	for (unsigned int wide = 0; wide <= ROW_W; wide++) {
		for (unsigned int narrow = 0; narrow <= PREFIX_66; narrow++) {
			unsigned int row = wide | 1 << ROW_MAP_SHIFT | narrow << ROW_PREFIX_SHIFT;

			table->heads[table->rows[row | PREFIX_F3 << ROW_PREFIX_SHIFT]][opcode] =
				table->heads[table->rows[row]][opcode];
		}
	}
}

void form_table_load(struct form_table *table)
{
	size_t size = ZSTD_decompress(table, sizeof(*table), packed_forms,
				      (size_t)packed_forms_end - (size_t)packed_forms);

	g_assert(size == sizeof(*table));

	unsigned int eax, ebx, ecx, edx;

	if (!__get_cpuid_count(7, 0, &eax, &ebx, &ecx, &edx) || !(ebx & bit_BMI))
		ignore_f3(table, OPCODE_TZCNT);
	if (!__get_cpuid(0x80000001, &eax, &ebx, &ecx, &edx) || !(ecx & bit_LZCNT))
		ignore_f3(table, OPCODE_LZCNT);
}
