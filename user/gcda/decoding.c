#include "gcda/decoding.h"

#include "dwarf/function.h"
#include "gimple/unit.h"

struct describer {
	struct decoding *decoding;
	const struct quarry *quarry;
	struct routine *routine;
	GHashTable *inlinings; /* by their entries in the debug info */

	/* The same for all addresses below `until`. */
	const struct inlining *inlining;
	uint64_t place;
	uint64_t until;
};

static const char *keep(const struct quarry *quarry, const char *text)
{
	return text ? g_string_chunk_insert_const(quarry->names, text) : NULL;
}

const char *quarry_symbol(const struct quarry *quarry, uint64_t elf_vaddr)
{
	const struct symbols *symbols = quarry->program->symbols;
	const struct symbol *symbol = symbols_first_at(symbols, elf_vaddr);

	while (symbol && !symbol->is_function)
		symbol = symbols_next_alias(symbols, symbol);
	return symbol ? keep(quarry, symbol->name) : NULL;
}

struct decoded *decoding_find(const struct decoding *decoding, uint64_t elf_vaddr)
{
	GArray *all = decoding->instructions;
	unsigned int index = address_lower_bound(all, elf_vaddr);
	struct decoded *found =
		index < all->len ? &g_array_index(all, struct decoded, index) : NULL;

	return found && found->instruction.elf_vaddr == elf_vaddr ? found : NULL;
}

static uint64_t place_of(const struct quarry *quarry, uint64_t elf_vaddr, uint32_t file,
			 uint32_t line, uint32_t column)
{
	return place_in(dwarf_index_path(quarry->program->index, elf_vaddr, file), line, column);
}

static const struct inlining *add_inlining(struct describer *describer, uint64_t elf_vaddr,
					   const struct frame *frame, size_t level,
					   const struct inlining *caller)
{
	const struct quarry *quarry = describer->quarry;
	struct inlining *inlining = g_new0(struct inlining, 1);
	const char *unit = dwarf_function_unit(frame->entry);
	g_autofree char *stem = unit ? file_stem(unit) : NULL;
	struct frame_files files[MAX_DWARF_DEPTH];

	dwarf_index_files(quarry->program->index, elf_vaddr, files);
	inlining->caller = caller;
	inlining->name = keep(quarry, frame->name);
	inlining->unit = keep(quarry, stem) ?: caller ? caller->unit : NULL;
	inlining->declared = place_in(files[level].declaration, frame->declaration_line, 0);
	if (caller)
		inlining->site = place_of(quarry, elf_vaddr, frame[-1].file, frame[-1].line,
					  frame[-1].column);
	else
		describer->routine->path = keep(quarry, files[level].declaration);
	sketch_add_code(quarry->sketch, inlining->site);
	sketch_add_heading(quarry->sketch, inlining->declared, inlining->name);
	g_ptr_array_add(describer->routine->inlinings, inlining);
	g_hash_table_insert(describer->inlinings, frame->entry, inlining);
	return inlining;
}

static void read_frames(struct describer *describer, uint64_t elf_vaddr)
{
	const struct quarry *quarry = describer->quarry;
	struct frame frames[MAX_DWARF_DEPTH];
	size_t depth =
		dwarf_index_frames(quarry->program->index, elf_vaddr, frames, &describer->until);

	describer->inlining = NULL;
	describer->place = 0;
	for (size_t level = 0; level < depth; level++)
		describer->inlining = g_hash_table_lookup(describer->inlinings, frames[level].entry)
					      ?: add_inlining(describer, elf_vaddr, &frames[level],
							      level, describer->inlining);
	if (depth)
		describer->place = place_of(quarry, elf_vaddr, frames[depth - 1].file,
					    frames[depth - 1].line, frames[depth - 1].column);
	sketch_add_code(quarry->sketch, describer->place);
}

static void read_markers(const struct describer *describer, struct decoded *decoded)
{
	const struct quarry *quarry = describer->quarry;
	uint64_t elf_vaddr = decoded->instruction.elf_vaddr;
	const struct line_row *rows;

	decoded->markers = dwarf_index_markers(quarry->program->index, elf_vaddr, &rows);
	for (uint32_t i = 0; i < decoded->markers; i++) {
		uint64_t place =
			place_of(quarry, elf_vaddr, rows[i].file, rows[i].line, rows[i].column);

		g_array_append_val(describer->decoding->markers, place);
		sketch_add_code(quarry->sketch, place);
	}
}

static void describe_range(struct describer *describer, const struct span *range)
{
	const struct quarry *quarry = describer->quarry;
	size_t size = range->end - range->start;
	g_autofree uint8_t *bytes = g_try_malloc(size);
	uint64_t file_offset;

	if (!bytes || !segments_find_offset(quarry->binary->segments, range->start, &file_offset) ||
	    binary_read(quarry->binary, file_offset, bytes, size))
		return;
	code_for_each(instruction, quarry->program->code, range->start, range->end) {
		size_t at = instruction->elf_vaddr - range->start;
		struct decoded decoded = { *instruction,
					   quarry->binary->arch->describe(bytes + at, size - at),
					   .first_marker = describer->decoding->markers->len };

		if (instruction->elf_vaddr >= describer->until) {
			read_frames(describer, instruction->elf_vaddr);
			read_markers(describer, &decoded);
		}
		decoded.inlining = describer->inlining;
		decoded.place = describer->place;
		g_array_append_val(describer->decoding->instructions, decoded);
		if (instruction->kind != INSTRUCTION_CALL)
			continue;

		const char *callee = quarry_symbol(quarry, instruction_target(instruction));

		if (callee && !strstr(callee, ".part."))
			sketch_add_call(quarry->sketch, decoded.place, callee);
	}
}

static void add_runs(const struct decoding *decoding, const GArray *runs, const struct span *range)
{
	for (unsigned int i = address_lower_bound(runs, range->start); i < runs->len; i++) {
		const struct flow_count *run = &g_array_index(runs, struct flow_count, i);

		if (run->from >= range->end)
			break;

		struct decoded *first = decoding_find(decoding, run->from);
		struct decoded *last = decoding_find(decoding, run->to);

		if (first && last) {
			first->count += run->count;
			last->ending += run->count;
		}
	}
}

void decoding_init(struct decoding *decoding, const struct quarry *quarry,
		   const struct function *function, struct routine *routine)
{
	g_autoptr(GHashTable) inlinings = g_hash_table_new(NULL, NULL);
	g_autoptr(GArray) ranges = g_array_copy(function->ranges);
	struct describer describer = { decoding, quarry, routine, inlinings };
	uint64_t onward = 0;

	*decoding = (struct decoding){ array_create(struct decoded), array_create(uint64_t) };
	routine->symbol =
		quarry_symbol(quarry, function_entry(function)) ?: keep(quarry, function->name);
	spans_make_disjoint(ranges);
	array_for_each(const struct span, range, ranges)
		describe_range(&describer, range);
	array_for_each(const struct span, range, ranges)
		add_runs(decoding, quarry->flow->runs, range);
	array_for_each(struct decoded, decoded, decoding->instructions) {
		decoded->count += onward;
		onward = decoded->count - decoded->ending;
	}
}

void decoding_deinit(struct decoding *decoding)
{
	g_array_unref(decoding->instructions);
	g_array_unref(decoding->markers);
}
