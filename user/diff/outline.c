#include "diff/outline.h"

#include "binary/code.h"
#include "dwarf/markers.h"
#include "profile/naming.h"

#define ANY_LINE UINT16_MAX

struct outline {
	GHashTable *functions; /* name to struct outlined; owns both */
};

struct outlined {
	size_t number;	   /* from 1 */
	GHashTable *facts; /* a set of fact() */
	bool has_body;
};

struct survey {
	struct outline *outline;
	struct dwarf_index *index;
	const struct symbols *symbols;
	struct code *code; /* NULL if the machine code is not ours to decode */
	bool for_gcc;
};

/* That a line calls `callee`, or with NULL that it has code. */
static void *fact(const struct outlined *callee, uint16_t line_offset)
{
	return GSIZE_TO_POINTER((callee ? callee->number : 0) << 16 | line_offset);
}

static void outlined_free(void *function)
{
	g_hash_table_unref(((struct outlined *)function)->facts);
	g_free(function);
}

struct outline *outline_create(void)
{
	struct outline *outline = g_new(struct outline, 1);

	outline->functions = string_map_create(outlined_free);
	return outline;
}

void outline_destroy(struct outline *outline)
{
	if (!outline)
		return;
	g_hash_table_unref(outline->functions);
	g_free(outline);
}

static struct outlined *add_name(struct outline *outline, const char *name)
{
	struct outlined *function = g_hash_table_lookup(outline->functions, name);

	if (!function) {
		function = g_new0(struct outlined, 1);
		function->number = g_hash_table_size(outline->functions) + 1;
		function->facts = g_hash_table_new(NULL, NULL);
		g_hash_table_insert(outline->functions, g_strdup(name), function);
	}
	return function;
}

static struct outlined *add_body(const struct survey *survey, const struct function *body)
{
	g_autofree char *gcc_name = survey->for_gcc ? naming_for_gcc(survey->symbols, body) : NULL;

	return add_name(survey->outline, gcc_name ?: body->name);
}

static void add_line(struct outlined *function, const struct frame *frame,
		     const struct outlined *callee)
{
	uint16_t line_offset = frame->line - frame->declaration_line;

	if (line_offset >= FIRST_NEGATIVE_OFFSET)
		return;
	g_hash_table_add(function->facts, fact(NULL, line_offset));
	if (callee) {
		g_hash_table_add(function->facts, fact(callee, line_offset));
		g_hash_table_add(function->facts, fact(callee, ANY_LINE));
	}
}

static void add_calls(const struct survey *survey, struct outlined *caller,
		      const struct frame *frame, uint64_t start, uint64_t end)
{
	code_for_each(instruction, survey->code, start, end) {
		if (instruction->kind != INSTRUCTION_CALL && instruction->kind != INSTRUCTION_JUMP)
			continue;

		uint64_t target = instruction_target(instruction);
		const struct function *callee = dwarf_index_function(survey->index, target);

		if (callee && target == function_entry(callee))
			add_line(caller, frame, add_body(survey, callee));
	}
}

struct marked {
	struct outline *outline;
	struct outlined *body;
};

static void add_marker(void *context, const struct frame *frames, size_t depth)
{
	const struct marked *marked = context;
	const struct frame *frame = &frames[depth - 1];

	add_line(depth > 1 ? add_name(marked->outline, frame->name) : marked->body, frame, NULL);
}

/* In both readings, since the code is not always decoded. */
static void add_markers(const struct survey *survey, struct outlined *body, uint64_t elf_vaddr)
{
	struct marked marked = { survey->outline, body };

	markers_visit(survey->index, elf_vaddr, false, add_marker, &marked);
	markers_visit(survey->index, elf_vaddr, true, add_marker, &marked);
}

static void add_range(const struct survey *survey, struct outlined *body, const struct span *range)
{
	struct frame frames[MAX_DWARF_DEPTH];

	for (uint64_t start = range->start, end; start < range->end; start = end) {
		size_t depth = dwarf_index_frames(survey->index, start, frames, &end);
		struct outlined *function = body;

		for (size_t level = 0; level + 1 < depth; level++) {
			struct outlined *inlined =
				add_name(survey->outline, frames[level + 1].name);

			add_line(function, &frames[level], inlined);
			function = inlined;
		}
		if (depth)
			add_line(function, &frames[depth - 1], NULL);
		if (survey->for_gcc)
			add_markers(survey, body, start);
		if (depth && survey->code)
			add_calls(survey, function, &frames[depth - 1], start,
				  MIN(end, range->end));
	}
}

bool outline_add(struct outline *outline, const struct binary *binary, bool for_gcc,
		 unsigned int threads, GError **error)
{
	auto_ptr(dwarf_index) index = NULL;

	if (!dwarf_index_open(binary, &index, error))
		return false;

	auto_ptr(symbols) symbols = symbols_read(binary);
	auto_ptr(code) code = code_create(binary, symbols);
	const struct survey survey = { outline, index, symbols, code, for_gcc };
	g_autoptr(GList) names = dwarf_index_all_names(index, threads);

	for (const GList *name = names; name; name = name->next) {
		const GPtrArray *namesakes = dwarf_index_named(index, name->data);

		ptr_array_for_each(const struct function, function, namesakes) {
			struct outlined *body = add_body(&survey, function);

			body->has_body = true;
			array_for_each(const struct span, range, function->ranges)
				add_range(&survey, body, range);
		}
	}
	return true;
}

static void append_name(void *name, void *function, void *names)
{
	g_ptr_array_add(names, name);
}

void outline_list_names(const struct outline *outline, GPtrArray *names)
{
	g_hash_table_foreach(outline->functions, append_name, names);
}

const struct outlined *outline_find(const struct outline *outline, const char *name)
{
	return g_hash_table_lookup(outline->functions, name);
}

bool outlined_calls_at(const struct outlined *caller, const struct outlined *callee,
		       int line_offset)
{
	return line_offset >= 0 && line_offset < FIRST_NEGATIVE_OFFSET &&
	       g_hash_table_contains(caller->facts, fact(callee, line_offset));
}

bool outlined_has_body(const struct outlined *function)
{
	return function->has_body;
}

bool outlined_has_line(const struct outlined *function, int line_offset)
{
	return outlined_calls_at(function, NULL, line_offset);
}

bool outlined_calls(const struct outlined *caller, const struct outlined *callee)
{
	return g_hash_table_contains(caller->facts, fact(callee, ANY_LINE));
}
