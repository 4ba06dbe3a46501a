#include "dwarf/unit.h"

#include <dwarf.h>

#include "binary/split_units.h"
#include "dwarf/line_table.h"

#define AT_GNU_DISCRIMINATOR 0x2136 /* missing from libdw 0.188 */

/* A lambda's first row that is further above its closure's type belongs to other code. */
#define MAX_LINES_OF_CAPTURES 16

/* Visits the entries below one entry, parents first, without recursion. */
struct walk {
	Dwarf_Die path[MAX_DWARF_DEPTH];
	size_t depth; /* of the current entry; the root's is 0 */
	bool damaged;
};

static bool walk_next(struct walk *walk, bool descend)
{
	const void *previous = walk->path[walk->depth].addr;
	Dwarf_Die next;
	int status = descend ? dwarf_child(&walk->path[walk->depth], &next) : 1;

	if (!status && walk->depth + 1 == MAX_DWARF_DEPTH) {
		walk->damaged = true;
		status = 1;
	}
	if (!status)
		walk->depth++;
	while (status > 0 && walk->depth) {
		status = dwarf_siblingof(&walk->path[walk->depth], &next);
		if (status > 0)
			walk->depth--;
	}
	if (status > 0)
		return false;
	/* A DW_AT_sibling that points among the children would make the walk exponential. */
	if (status < 0 || next.addr <= previous) {
		walk->damaged = true;
		return false;
	}
	walk->path[walk->depth] = next;
	return true;
}

static uint32_t number_or_zero(Dwarf_Attribute *attribute)
{
	Dwarf_Word value;

	return dwarf_formudata(attribute, &value) ? 0 : (uint32_t)value;
}

/* Linkers leave the ranges of discarded code at address 0, or far outside the program. */
static void append_ranges(struct unit_source *source, Dwarf_Die *die, void *owner, GArray *spans)
{
	Dwarf_Addr base, start, end;
	ptrdiff_t position = 0;
	uint64_t file_offset;

	while ((position = dwarf_ranges(die, position, &base, &start, &end)) > 0 &&
	       source->ranges_read++ < MAX_DWARF_RANGES) {
		if (start && start < end &&
		    segments_find_offset(source->binary->segments, start, &file_offset) &&
		    segments_find_offset(source->binary->segments, end - 1, &file_offset))
			spans_append(spans, start, end, owner);
	}
}

static struct declaration read_declaration(const struct unit *unit, Dwarf_Die *die)
{
	struct declaration declaration = dwarf_function_declaration(die);

	if (!declaration.line && unit->compiler.kind == COMPILER_GCC)
		declaration.line = dwarf_function_class_line(die);
	return declaration;
}

static void body_free(void *pointer)
{
	struct body *body = pointer;

	g_array_unref(body->function.ranges);
	g_clear_pointer(&body->innermost, g_array_unref);
	g_free(body);
}

static void add_body(struct unit_source *source, struct unit *unit, Dwarf_Die *die)
{
	if (!dwarf_hasattr(die, DW_AT_low_pc) && !dwarf_hasattr(die, DW_AT_ranges))
		return;

	struct body *body = g_new0(struct body, 1);
	struct function *function = &body->function;
	struct declaration declaration = dwarf_function_declaration(die);

	body->unit = unit;
	body->die = *die;
	function->name = declaration.name;
	function->declaration_line = declaration.line;
	function->compiler = unit->compiler;
	function->ranges = spans_create();
	append_ranges(source, die, body, function->ranges);
	if (!function->name || !function->ranges->len) {
		body_free(body);
		return;
	}
	g_ptr_array_add(unit->owned_bodies, body);
	g_array_append_vals(unit->bodies, function->ranges->data, function->ranges->len);
}

struct body *unit_body(const struct unit *unit, uint64_t elf_vaddr)
{
	const struct span *span = spans_find(unit->bodies, elf_vaddr);

	return span ? span->owner : NULL;
}

static uint32_t declaration_line_at(void *unit, uint64_t elf_vaddr)
{
	const struct body *body = unit_body(unit, elf_vaddr);

	return body ? body->function.declaration_line : 0;
}

/*
 * GCC leaves out the lines of functions that it made up: lambdas, coroutines and OpenMP regions.
 * Yet it counts a profile's lines from there, and starts the function's rows there.
 */
static void complete_declaration(struct body *body)
{
	struct function *function = &body->function;
	const struct line_row *hidden;
	uint64_t entry = function_entry(function), row_end;
	uint32_t first = line_table_hidden(body->unit->lines, entry, &hidden)
				 ? hidden->line
				 : line_table_find(body->unit->lines, entry, &row_end).line;
	uint32_t of_class = dwarf_function_class_line(&body->die);

	function->declaration_line =
		of_class && (!first || of_class - first > MAX_LINES_OF_CAPTURES) ? of_class : first;
}

/* libdw reads an entry's children once more to find its sibling, so descending in vain costs. */
static bool may_hold_bodies(int tag)
{
	return tag != DW_TAG_inlined_subroutine && tag != DW_TAG_enumeration_type &&
	       tag != DW_TAG_subroutine_type && tag != DW_TAG_array_type &&
	       tag != DW_TAG_call_site && tag != DW_TAG_GNU_call_site;
}

static const char *own_string(Dwarf_Die *die, unsigned int name)
{
	return dwarf_formstring(dwarf_attr(die, name, &(Dwarf_Attribute){ 0 }));
}

static bool is_special_file(const char *directory, const char *name)
{
	g_autofree char *path = g_build_filename(*name == '/' ? "/" : directory, name, NULL);

	return g_file_test(path, G_FILE_TEST_EXISTS) && !g_file_test(path, G_FILE_TEST_IS_REGULAR);
}

/* libdw opens a .dwo file by the unit's own words, and a pipe there would block it for ever. */
static bool names_special_file(const struct binary *binary, Dwarf_Die *unit)
{
	const char *name = own_string(unit, DW_AT_dwo_name) ?: own_string(unit, DW_AT_GNU_dwo_name);

	if (!name)
		return false;

	g_autofree char *package = split_units_package(binary);
	g_autofree char *beside = g_path_get_dirname(package ?: "/");
	g_autofree char *built_in =
		g_canonicalize_filename(own_string(unit, DW_AT_comp_dir) ?: ".", beside);

	return is_special_file(beside, name) || is_special_file(built_in, name);
}

void unit_index(struct unit_source *source, struct unit *unit)
{
	uint8_t unit_type = 0;
	Dwarf_Die split = { 0 };

	unit->bodies = spans_create();
	unit->owned_bodies = g_ptr_array_new_with_free_func(body_free);
	unit->owned_scopes = owning_list_create();
	dwarf_cu_info(unit->die.cu, NULL, &unit_type, NULL,
		      names_special_file(source->binary, &unit->die) ? NULL : &split, NULL, NULL,
		      NULL);
	unit->content = unit_type == DW_UT_skeleton ? split : unit->die;
	unit->lacks_split_unit = !unit->content.addr;
	if (unit->lacks_split_unit)
		return;
	unit->compiler = unit_compiler(&unit->content);

	struct walk walk = { .path = { unit->content } };
	const struct unit_code code = { source->binary->segments, declaration_line_at, unit,
					unit->compiler.kind == COMPILER_GCC };

	for (bool descend = true; walk_next(&walk, descend);) {
		int tag = dwarf_tag(&walk.path[walk.depth]);

		if (tag == DW_TAG_subprogram)
			add_body(source, unit, &walk.path[walk.depth]);
		descend = may_hold_bodies(tag);
	}
	spans_make_disjoint(unit->bodies);
	unit->lines = line_table_read(source->debug_info, &code, &unit->die);

	/* Go writes units without code or lines, for packages of mere constants. */
	bool needs_lines = unit->bodies->len || dwarf_hasattr(&unit->die, DW_AT_stmt_list);

	source->findings.damaged_units += walk.damaged || (needs_lines && !unit->lines);
	if (!unit->lines) {
		g_array_set_size(unit->bodies, 0);
		g_ptr_array_set_size(unit->owned_bodies, 0);
	}
	ptr_array_for_each(struct body, body, unit->owned_bodies) {
		if (unit->compiler.kind == COMPILER_GCC && !body->function.declaration_line)
			complete_declaration(body);
	}
}

static struct scope *add_scope(struct unit_source *source, struct unit *unit, Dwarf_Die *die,
			       const struct scope *caller, GArray *ranges)
{
	struct scope *scope = g_new(struct scope, 1);
	Dwarf_Attribute attribute;

	scope->caller = caller;
	scope->die = *die;
	scope->depth = caller ? caller->depth + 1 : 0;
	scope->declaration = read_declaration(unit, die);
	scope->call_file = number_or_zero(dwarf_attr(die, DW_AT_call_file, &attribute));
	scope->call_line = number_or_zero(dwarf_attr(die, DW_AT_call_line, &attribute));
	scope->call_column = number_or_zero(dwarf_attr(die, DW_AT_call_column, &attribute));
	scope->call_discriminator =
		number_or_zero(dwarf_attr(die, AT_GNU_DISCRIMINATOR, &attribute));
	g_ptr_array_add(unit->owned_scopes, scope);
	append_ranges(source, die, scope, ranges);
	return scope;
}

/* Cuts overlapping ranges into pieces, each of which belongs to the last range that covers it. */
static GArray *overlay(const GArray *ranges)
{
	g_autoptr(GArray) boundaries = array_create(uint64_t);

	array_for_each(const struct span, range, ranges) {
		g_array_append_val(boundaries, range->start);
		g_array_append_val(boundaries, range->end);
	}

	GArray *pieces = spans_between(boundaries);

	array_for_each(const struct span, range, ranges) {
		unsigned int end = address_lower_bound(pieces, range->end);

		for (unsigned int i = address_lower_bound(pieces, range->start); i < end; i++)
			g_array_index(pieces, struct span, i).owner = range->owner;
	}
	return pieces;
}

void body_index(struct unit_source *source, struct body *body)
{
	g_autoptr(GArray) ranges = spans_create();
	struct scope *outermost = add_scope(source, body->unit, &body->die, NULL, ranges);
	const struct scope *enclosing[MAX_DWARF_DEPTH];
	struct walk walk = { .path = { body->die } };
	bool descend = true;

	outermost->declaration.line = body->function.declaration_line;
	enclosing[0] = outermost;
	while (walk_next(&walk, descend)) {
		Dwarf_Die *die = &walk.path[walk.depth];
		const struct scope *scope = enclosing[walk.depth - 1];
		int tag = dwarf_tag(die);

		if (tag == DW_TAG_inlined_subroutine)
			scope = add_scope(source, body->unit, die, scope, ranges);
		enclosing[walk.depth] = scope;
		descend = tag != DW_TAG_subprogram;
	}
	source->findings.damaged_units += walk.damaged;
	body->innermost = overlay(ranges);
}

struct compiler unit_compiler(Dwarf_Die *die)
{
	return compiler_parse(dwarf_formstring(
		dwarf_attr_integrate(die, DW_AT_producer, &(Dwarf_Attribute){ 0 })));
}

struct unit *unit_create(struct unit_source *source, const Dwarf_Die *die, GArray *spans)
{
	struct unit *unit = g_new0(struct unit, 1);

	unit->die = *die;
	append_ranges(source, &unit->die, unit, spans);
	return unit;
}

void unit_free(void *pointer)
{
	struct unit *unit = pointer;

	g_clear_pointer(&unit->bodies, g_array_unref);
	g_clear_pointer(&unit->lines, g_array_unref);
	g_clear_pointer(&unit->owned_bodies, g_ptr_array_unref);
	g_clear_pointer(&unit->owned_scopes, g_ptr_array_unref);
	g_free(unit);
}
