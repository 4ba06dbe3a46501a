#include "profile/outline.h"

#include <stdlib.h>
#include <string.h>

#include "dwarf/markers.h"
#include "profile/folding.h"
#include "profile/naming.h"

/* A function that is inlined a thousand times repeats its marks as often. */
#define MIN_MARKS_TO_ORDER 64

struct outline {
	GHashTable *functions;	/* name to struct outlined; owns both */
	GHashTable *checksums;	/* name to a GArray of uint64_t, with one for each binary */
	bool has_callee[MARKS]; /* by the mark of a call of each */
	bool notes_sources;
};

struct survey {
	struct outline *outline;
	const struct program *program; /* its code is NULL if that is not ours to decode */
	struct outlined *body;	       /* the function that is being read */
	uint16_t column_flag;	       /* of its compiler */
};

static void outlined_free(void *function)
{
	g_array_unref(((struct outlined *)function)->marks);
	g_free(function);
}

struct outline *outline_create(void)
{
	struct outline *outline = g_new0(struct outline, 1);

	outline->functions = string_map_create(outlined_free);
	outline->checksums = string_map_create((GDestroyNotify)g_array_unref);
	return outline;
}

void outline_destroy(struct outline *outline)
{
	if (!outline)
		return;
	g_hash_table_unref(outline->functions);
	g_hash_table_unref(outline->checksums);
	g_free(outline);
}

void outline_note_sources(struct outline *outline)
{
	outline->notes_sources = true;
}

/* FNV-1a. */
uint16_t call_mark(const char *callee)
{
	uint32_t hash = 2166136261U;

	for (; *callee && *callee != '.'; callee++)
		hash = (hash ^ (uint8_t)*callee) * 16777619U;
	return MARK_CALL + 1 + hash % (MARKS - MARK_CALL - 1);
}

static struct outlined *add_name(struct outline *outline, const char *name)
{
	struct outlined *function = g_hash_table_lookup(outline->functions, name);

	if (!function) {
		function = g_new0(struct outlined, 1);
		function->marks = array_create(struct mark);
		g_hash_table_insert(outline->functions, g_strdup(name), function);
		outline->has_callee[call_mark(name)] = true;
	}
	return function;
}

static int compare_marks(const void *left, const void *right)
{
	const struct mark *a = left, *b = right;

	return COMPARE(a->line_offset, b->line_offset) ?: COMPARE(a->value, b->value);
}

static void order_marks(struct outlined *function)
{
	if (function->ordered == function->marks->len)
		return;

	struct mark *marks = (struct mark *)(void *)function->marks->data;

	g_array_sort(function->marks, compare_marks);
	function->ordered = 1;
	array_for_each(const struct mark, mark, function->marks) {
		if (compare_marks(mark, &marks[function->ordered - 1]))
			marks[function->ordered++] = *mark;
	}
	g_array_set_size(function->marks, function->ordered);
}

static void order_function(void *name, void *function, void *unused)
{
	order_marks(function);
}

static void add_mark(struct outlined *function, uint16_t line_offset, uint16_t value)
{
	struct mark mark = { line_offset, value };

	if (line_offset >= FIRST_NEGATIVE_OFFSET)
		return;
	g_array_append_val(function->marks, mark);
	if (function->marks->len >= 2 * function->ordered + MIN_MARKS_TO_ORDER)
		order_marks(function);
}

static uint16_t offset_of(const struct frame *frame)
{
	return frame->line - frame->declaration_line;
}

static void add_column(const struct survey *survey, struct outlined *function,
		       const struct frame *frame)
{
	add_mark(function, offset_of(frame),
		 frame->column ? MIN(frame->column, MARK_GCC_COLUMN - 1) | survey->column_flag
			       : MARK_NO_COLUMN);
}

static void add_calls(const struct survey *survey, struct outlined *caller,
		      const struct frame *frame, uint64_t start, uint64_t end)
{
	code_for_each(instruction, survey->program->code, start, end) {
		if (instruction->kind != INSTRUCTION_CALL && instruction->kind != INSTRUCTION_JUMP)
			continue;

		uint64_t target = instruction_target(instruction);
		const struct function *callee =
			dwarf_index_function(survey->program->index, target);

		if (callee && target == function_entry(callee))
			add_mark(caller, offset_of(frame), call_mark(callee->name));
		else if (!callee && target && target != instruction_end(instruction))
			add_mark(caller, offset_of(frame), MARK_CALL);
	}
}

static void add_marker(void *context, const struct frame *frames, size_t depth)
{
	const struct survey *survey = context;
	const struct frame *frame = &frames[depth - 1];

	add_column(survey, depth > 1 ? add_name(survey->outline, frame->name) : survey->body,
		   frame);
}

static void note_source(const struct survey *survey, struct outlined *function,
			const struct frame *frame, uint64_t elf_vaddr)
{
	/* Code without a line may name any file. */
	if (!survey->outline->notes_sources || function->declaration_line || !frame->line)
		return;
	function->declaration_line = frame->declaration_line;
	function->file_sum = dwarf_index_file_sum(survey->program->index, elf_vaddr, frame->file);
}

static void add_range(struct survey *survey, const struct span *range)
{
	struct dwarf_index *index = survey->program->index;
	struct frame frames[MAX_DWARF_DEPTH];

	for (uint64_t start = range->start, end; start < range->end; start = end) {
		size_t depth = dwarf_index_frames(index, start, frames, &end);
		struct outlined *function = survey->body;

		for (size_t level = 0; level < depth; level++) {
			add_column(survey, function, &frames[level]);
			note_source(survey, function, &frames[level], start);
			if (level + 1 == depth)
				break;
			add_mark(function, offset_of(&frames[level]),
				 call_mark(frames[level + 1].name));
			function = add_name(survey->outline, frames[level + 1].name);
		}
		/* In both readings, since the code is not always decoded. */
		markers_visit(index, start, false, add_marker, survey);
		markers_visit(index, start, true, add_marker, survey);
		if (depth && survey->program->code)
			add_calls(survey, function, &frames[depth - 1], start,
				  MIN(end, range->end));
	}
}

static void add_body(struct outline *outline, const struct program *program,
		     const struct function *function, bool for_gcc)
{
	g_autofree char *gcc_name = for_gcc ? naming_for_gcc(program->symbols, function) : NULL;
	struct survey survey = { outline, program, add_name(outline, gcc_name ?: function->name),
				 function->compiler.kind == COMPILER_GCC ? MARK_GCC_COLUMN : 0 };
	g_autoptr(GPtrArray) twins =
		folding_twins(program->symbols, function,
			      (struct compiler){ for_gcc ? COMPILER_GCC : COMPILER_CLANG });

	for (unsigned int i = 0; i <= (twins ? twins->len : 0); i++) {
		survey.body = i ? add_name(outline, twins->pdata[i - 1]) : survey.body;
		array_for_each(const struct span, range, function->ranges)
			add_range(&survey, range);
	}
}

static void add_checksum(void *name, void *function, void *checksums)
{
	if (!g_hash_table_contains(checksums, name))
		g_hash_table_insert(checksums, g_strdup(name), array_create(uint64_t));
	g_array_append_val(g_hash_table_lookup(checksums, name),
			   ((const struct probed_function *)function)->checksum);
}

bool outline_add(struct outline *outline, const struct binary *binary, bool for_gcc,
		 unsigned int threads, GError **error)
{
	auto_ptr(dwarf_index) index = NULL;

	if (!dwarf_index_open(binary, &index, error))
		return false;

	auto_ptr(symbols) symbols = symbols_read(binary);
	auto_ptr(code) code = code_create(binary, symbols);
	const struct program program = { symbols, code, index };
	g_autoptr(GList) names = dwarf_index_all_names(index, threads);
	auto_ptr(probes) probes = NULL;

	if (!for_gcc && probes_read(binary, symbols, &probes, NULL) && probes)
		g_hash_table_foreach(probes->functions, add_checksum, outline->checksums);
	for (const GList *name = names; name; name = name->next) {
		const GPtrArray *namesakes = dwarf_index_named(index, name->data);

		ptr_array_for_each(const struct function, function, namesakes)
			add_body(outline, &program, function, for_gcc);
	}
	g_hash_table_foreach(outline->functions, order_function, NULL);
	return true;
}

void outline_add_sampled(struct outline *outline, const struct program *program,
			 const struct flow *flow, bool for_gcc)
{
	g_autoptr(GHashTable) done = g_hash_table_new(NULL, NULL);

	array_for_each(const struct flow_count, run, flow->runs) {
		const struct function *function = dwarf_index_function(program->index, run->from);

		if (function && g_hash_table_add(done, (void *)function))
			add_body(outline, program, function, for_gcc);
	}
	g_hash_table_foreach(outline->functions, order_function, NULL);
}

void outline_add_profile(struct outline *outline, const struct profile *profile)
{
	g_autoptr(GPtrArray) instances = profile_instances(profile);

	ptr_array_for_each(const struct instance, instance, instances) {
		struct outlined *function = add_name(outline, instance->name);

		tree_for_each(const struct line, line, instance->lines) {
			add_mark(function, line->location.line_offset, MARK_NO_COLUMN);
			tree_for_each(const struct call_target, target, line->targets)
				add_mark(function, line->location.line_offset,
					 call_mark(target->name));
		}
		tree_for_each(const struct instance, callee, instance->callees)
			add_mark(function, callee->call_site.line_offset, call_mark(callee->name));
	}
	g_hash_table_foreach(outline->functions, order_function, NULL);
}

static void add_ported_function(void *name, void *ported, void *outline)
{
	const struct outlined *own = outline_find(outline, name);
	const GArray *marks = ((const struct outlined *)ported)->marks;

	if (own && !outlined_share_source(own, ported))
		return;

	struct outlined *function = add_name(outline, name);

	g_array_append_vals(function->marks, marks->data, marks->len);
	order_marks(function);
}

void outline_add_port(struct outline *outline, const struct outline *port)
{
	g_hash_table_foreach(port->functions, add_ported_function, outline);
}

void outline_add_text(struct outline *outline, const char *name, const char *text)
{
	if (!text || !*text || text[strspn(text, "0123456789abcdef:, ")])
		return;

	struct outlined *function = add_name(outline, name);

	for (char *at = (char *)text; g_ascii_isdigit(*at); at += *at == ' ') {
		uint16_t line_offset = strtoul(at, &at, 10);

		while (*at == ':' || *at == ',')
			add_mark(function, line_offset, strtoul(at + 1, &at, 16));
	}
	order_marks(function);
}

char *outlined_to_text(const struct outlined *function)
{
	GString *text = g_string_new(NULL);

	array_for_each(const struct mark, mark, function->marks) {
		if (text->len && mark->line_offset == mark[-1].line_offset)
			g_string_append_printf(text, ",%x", mark->value);
		else
			g_string_append_printf(text, "%s%u:%x", text->len ? " " : "",
					       mark->line_offset, mark->value);
	}
	return g_string_free(text, false);
}

static void append_name(void *name, void *function, void *names)
{
	g_ptr_array_add(names, name);
}

void outline_list_names(const struct outline *outline, GPtrArray *names)
{
	g_hash_table_foreach(outline->functions, append_name, names);
	g_hash_table_foreach(outline->checksums, append_name, names);
}

const struct outlined *outline_find(const struct outline *outline, const char *name)
{
	return g_hash_table_lookup(outline->functions, name);
}

const struct outlined *outline_find_profiled(const struct outline *outline, const char *name)
{
	/* A suffix that makes a name unique is part of it. */
	g_autofree char *stem =
		strchr(name, '.') && !strstr(name, UNIQUE_SUFFIX) ? naming_stem(name) : NULL;

	return outline_find(outline, name) ?: stem ? outline_find(outline, stem) : NULL;
}

bool outline_has_probes(const struct outline *outline)
{
	return g_hash_table_size(outline->checksums);
}

bool outline_has_probed(const struct outline *outline, const char *name)
{
	return g_hash_table_contains(outline->checksums, name);
}

bool outline_has_checksum(const struct outline *outline, const char *name, uint64_t checksum)
{
	const GArray *checksums = g_hash_table_lookup(outline->checksums, name);

	for (unsigned int i = 0; checksums && i < checksums->len; i++) {
		if (g_array_index(checksums, uint64_t, i) == checksum)
			return true;
	}
	return false;
}

bool outline_may_have_callee(const struct outline *outline, uint16_t call)
{
	return call == MARK_CALL || outline->has_callee[call];
}

static int last_offset(const struct outlined *function)
{
	const GArray *marks = function->marks;

	return marks->len ? g_array_index(marks, struct mark, marks->len - 1).line_offset : -1;
}

bool outlined_share_source(const struct outlined *a, const struct outlined *b)
{
	if (!a || !b || !a->declaration_line || a->declaration_line != b->declaration_line)
		return false;
	return a->file_sum && b->file_sum ? a->file_sum == b->file_sum
					  : last_offset(a) == last_offset(b);
}

bool outlined_equal(const struct outlined *a, const struct outlined *b)
{
	return a && b && a->marks->len == b->marks->len &&
	       (!a->marks->len ||
		!memcmp(a->marks->data, b->marks->data, a->marks->len * sizeof(struct mark)));
}
