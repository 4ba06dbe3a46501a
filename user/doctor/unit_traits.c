/* Only GCC and Go record their flags, so those of clang and rustc are told from their effects. */
#include "doctor/traits.h"

#include <dwarf.h>
#include <string.h>

#include "binary/code.h"
#include "dwarf/index.h"
#include "dwarf/line_table.h"
#include "format/gcc_releases.h"

/* A smaller unit can have been built with the right flags and still need no discriminator. */
#define MIN_ROWS_TO_EXPECT_DISCRIMINATORS 40
#define SAMPLED_INSTRUCTIONS 2000
#define INSTRUCTIONS_PER_IDLE_JUMP 500
/* Another compiler's code matters from this fraction on. */
#define OTHER_COMPILER_DIVISOR 4
/* Likewise code without pseudo-probes, beside code that has them. */
#define UNPROBED_DIVISOR 20

struct unit {
	Dwarf_Die die;
	const char *name;
	const char *producer;
	struct compiler compiler;
	GArray *ranges; /* struct span */
	uint64_t bytes;
	bool is_precompiled; /* Rust's standard library */
	bool has_declaration_lines;
	bool has_probes;
};

struct survey {
	const struct binary *binary;
	struct debug_info *debug_info;
	struct dwarf_index *index;
	struct code *code; /* NULL if the machine code is not ours to decode */
	GPtrArray *units;
	GArray *spans; /* of all units */
};

static void unit_free(void *unit)
{
	g_array_unref(((struct unit *)unit)->ranges);
	g_free(unit);
}

static const char *text_of(Dwarf_Die *die, unsigned int attribute)
{
	return dwarf_formstring(dwarf_attr_integrate(die, attribute, &(Dwarf_Attribute){ 0 }))
		       ?: "";
}

static void note_declaration(const struct survey *survey, struct unit *unit, uint64_t elf_vaddr)
{
	const struct function *function = dwarf_index_function(survey->index, elf_vaddr);

	unit->has_declaration_lines |= function && function->declaration_line;
}

static void add_unit(struct survey *survey, Dwarf_Die *die, Dwarf_Die *content)
{
	struct unit *unit = g_new(struct unit, 1);
	Dwarf_Addr base, start, end;
	uint64_t file_offset;

	*unit = (struct unit){ *die, text_of(content, DW_AT_name), text_of(content, DW_AT_producer),
			       .ranges = spans_create() };
	unit->compiler = compiler_parse(unit->producer);
	unit->is_precompiled = g_str_has_prefix(unit->name, "/rustc/") ||
			       g_str_has_prefix(unit->name, "/rust/deps/") ||
			       g_str_has_prefix(text_of(content, DW_AT_comp_dir), "/rustc/");
	for (ptrdiff_t next = 0; survey->spans->len < MAX_DWARF_RANGES &&
				 (next = dwarf_ranges(die, next, &base, &start, &end)) > 0;) {
		if (!start || !segments_find_offset(survey->binary->segments, start, &file_offset))
			continue;
		spans_append(unit->ranges, start, end, unit);
		spans_append(survey->spans, start, end, unit);
		unit->bytes += end - start;
		note_declaration(survey, unit, start);
	}
	g_ptr_array_add(survey->units, unit);
}

static void list_units(struct survey *survey, bool with_split_units)
{
	Dwarf_CU *cursor = NULL;
	Dwarf_Die die, split = { 0 };
	uint8_t type;

	while (!dwarf_get_units(survey->debug_info->dwarf, cursor, &cursor, NULL, &type, &die,
				with_split_units ? &split : NULL)) {
		if (die.addr)
			add_unit(survey, &die,
				 type == DW_UT_skeleton && split.addr ? &split : &die);
	}
	spans_make_disjoint(survey->spans);
}

/* What the linker adds to every program, and other names that C reserves. */
static bool is_runtime_function(const char *name)
{
	return (name[0] == '_' && name[1] != 'Z' && name[1] != 'R') ||
	       g_str_has_suffix(name, "register_tm_clones") || !strcmp(name, "frame_dummy");
}

static void count_functions(struct traits *traits, const struct survey *survey,
			    const struct symbols *symbols)
{
	array_for_each(const struct symbol, symbol, symbols->defined) {
		if (!symbol->is_function || is_runtime_function(symbol->name))
			continue;

		const struct span *span = spans_find(survey->spans, symbol->elf_vaddr);

		if (span && ((struct unit *)span->owner)->is_precompiled)
			continue;
		traits->functions++;
		if (span) {
			note_declaration(survey, span->owner, symbol->elf_vaddr);
			continue;
		}
		traits->undescribed_functions++;
		if (!traits->undescribed_example)
			traits->undescribed_example = g_strdup(symbol->name);
	}
}

/* Whether one profile serves both. */
static bool read_alike(struct compiler a, struct compiler b)
{
	if (a.kind != b.kind)
		return false;
	return a.kind != COMPILER_GCC || gcc_file_version(a.major) == gcc_file_version(b.major);
}

struct share {
	struct compiler compiler; /* of the largest unit */
	uint64_t largest_bytes;
	uint64_t bytes;
};

ORDER_VALUES(compare_shares, struct share, bytes, FALLING)

static struct share *find_share(GArray *shares, struct compiler compiler)
{
	array_for_each(struct share, share, shares) {
		if (read_alike(share->compiler, compiler))
			return share;
	}
	g_array_append_vals(shares, &(struct share){ compiler }, 1);
	return &g_array_index(shares, struct share, shares->len - 1);
}

static void find_compilers(struct traits *traits, const struct survey *survey)
{
	g_autoptr(GArray) shares = array_create(struct share);

	ptr_array_for_each(const struct unit, unit, survey->units) {
		if (unit->is_precompiled || !unit->bytes)
			continue;
		traits->has_own_units = true;
		if (!unit->compiler.kind)
			continue;

		struct share *share = find_share(shares, unit->compiler);

		share->bytes += unit->bytes;
		if (unit->bytes > share->largest_bytes)
			*share = (struct share){ unit->compiler, unit->bytes, share->bytes };
	}
	g_array_sort(shares, compare_shares);

	const struct share *ranked = (const void *)shares->data;

	/* Some toolchains' start-up code has debug info, which says nothing of the program. */
	traits->has_own_units &=
		!traits->functions || traits->undescribed_functions != traits->functions;
	if (!traits->has_own_units || !shares->len)
		return;
	traits->compiler = ranked[0].compiler;
	if (shares->len > 1 && ranked[1].bytes > ranked[0].bytes / OTHER_COMPILER_DIVISOR)
		traits->other = ranked[1].compiler;
}

/* LLVM leaves jumps to the very next instruction only when it does not optimize. */
static bool has_idle_jumps(const struct survey *survey, const struct unit *unit)
{
	unsigned int instructions = 0, idle_jumps = 0;

	array_for_each(const struct span, range, unit->ranges) {
		code_for_each(instruction, survey->code, range->start, range->end) {
			if (instructions == SAMPLED_INSTRUCTIONS)
				break;
			instructions++;
			idle_jumps +=
				instruction->kind == INSTRUCTION_JUMP && !instruction->displacement;
		}
		if (instructions == SAMPLED_INSTRUCTIONS)
			break;
	}
	return idle_jumps * INSTRUCTIONS_PER_IDLE_JUMP > instructions;
}

static bool is_unoptimized(const struct survey *survey, const struct unit *unit)
{
	const char *level = g_strrstr(unit->producer, " -O");

	if (unit->compiler.kind == COMPILER_GO)
		return strstr(unit->producer, " -N");
	if (level)
		return level[3] == '0' || level[3] == 'g';
	if (unit->compiler.kind == COMPILER_GCC)
		return strstr(unit->producer, " -");
	return survey->code && has_idle_jumps(survey, unit);
}

static uint32_t no_declaration_line(void *context, uint64_t elf_vaddr)
{
	return 0;
}

static bool lacks_profiling_info(const struct survey *survey, struct unit *unit)
{
	if (!compiler_is_llvm(unit->compiler))
		return false;
	if (!unit->has_declaration_lines)
		return true;

	/* rustc's probes rule out discriminators. */
	if (unit->has_probes && unit->compiler.kind == COMPILER_RUSTC)
		return false;

	const struct unit_code code = { survey->binary->segments, no_declaration_line };
	g_autoptr(GArray) rows = line_table_read(survey->debug_info, &code, &unit->die);

	if (!rows || rows->len < MIN_ROWS_TO_EXPECT_DISCRIMINATORS)
		return false;
	array_for_each(const struct line_row, row, rows) {
		if (discriminator_tells_block(row->discriminator))
			return false;
	}
	return true;
}

static void find_flags(struct traits *traits, const struct survey *survey)
{
	uint64_t all = 0, unoptimized = 0, lacking = 0;
	const struct unit *largest_lacking = NULL;

	ptr_array_for_each(struct unit, unit, survey->units) {
		if (unit->is_precompiled || !unit->bytes ||
		    unit->compiler.kind != traits->compiler.kind)
			continue;
		/* Go optimizes its runtime whatever the flags. */
		if (unit->compiler.kind == COMPILER_GO && strcmp(unit->name, "main") != 0)
			continue;
		all += unit->bytes;
		unoptimized += is_unoptimized(survey, unit) ? unit->bytes : 0;
		if (!lacks_profiling_info(survey, unit))
			continue;
		lacking += unit->bytes;
		if (!largest_lacking || unit->bytes > largest_lacking->bytes)
			largest_lacking = unit;
	}
	traits->is_unoptimized = unoptimized > all / 2;
	/* rustc appends the name of a code generation unit to that of the source. */
	if (largest_lacking && lacking > all / 2) {
		const char *name = largest_lacking->name;

		traits->unit_without_profiling_info =
			g_strndup(name, (strstr(name, "/@/") ?: strchr(name, '\0')) - name);
	}
}

static void find_unit_without_probes(struct traits *traits, const struct survey *survey,
				     const struct probes *probes)
{
	uint64_t all = 0, lacking = 0;
	const struct unit *largest = NULL;

	array_for_each(const struct probed_body, body, probes->bodies) {
		const struct span *span = spans_find(survey->spans, body->start);

		if (span)
			((struct unit *)span->owner)->has_probes = true;
	}
	ptr_array_for_each(const struct unit, unit, survey->units) {
		if (unit->compiler.kind != COMPILER_CLANG)
			continue;
		all += unit->bytes;
		lacking += unit->has_probes ? 0 : unit->bytes;
		if (!unit->has_probes && (!largest || unit->bytes > largest->bytes))
			largest = unit;
	}
	if (largest && lacking > all / UNPROBED_DIVISOR)
		traits->unit_without_probes = g_strdup(largest->name);
}

bool traits_examine_units(struct traits *traits, const struct binary *binary,
			  const struct symbols *symbols, const struct probes *probes,
			  unsigned int threads, GError **error)
{
	auto_ptr(debug_info) debug_info = NULL;
	auto_ptr(dwarf_index) index = NULL;

	if (!dwarf_index_open(binary, &index, error) ||
	    !debug_info_open(binary, &debug_info, error))
		return false;

	auto_ptr(code) code = code_create(binary, symbols);
	g_autoptr(GPtrArray) units = g_ptr_array_new_with_free_func(unit_free);
	g_autoptr(GArray) spans = spans_create();
	struct survey survey = { binary, debug_info, index, code, units, spans };

	g_list_free(dwarf_index_all_names(index, threads));
	traits->missing_split_units = dwarf_index_findings(index)->missing_split_units;
	traits->damaged_units = dwarf_index_findings(index)->damaged_units;
	/* The index has passed over .dwo files that would block, which libdw itself does not. */
	list_units(&survey, !traits->missing_split_units);
	count_functions(traits, &survey, symbols);
	find_compilers(traits, &survey);
	if (probes)
		find_unit_without_probes(traits, &survey, probes);
	if (!traits->missing_split_units && traits->compiler.kind)
		find_flags(traits, &survey);
	return true;
}
