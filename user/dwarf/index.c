/*
 * libdw's own look-ups do not serve here: dwarf_addrdie() needs .debug_aranges, which clang omits,
 * and dwarf_getscopes() is slow and misses functions in namespaces and under LTO.
 */
#include "dwarf/index.h"

#include <dwarf.h>
#include <stdatomic.h>
#include <string.h>

#include "base/log.h"
#include "base/parallel.h"
#include "binary/debug_link.h"
#include "binary/elf_file.h"
#include "dwarf/function.h"
#include "dwarf/line_table.h"
#include "dwarf/paths.h"

#define AT_GNU_DISCRIMINATOR 0x2136 /* missing from libdw 0.188 */

/* One thread at a time works on a unit, and only counts outside it, atomically. */
struct unit {
	Dwarf_Die die;	   /* has the ranges and the line table */
	Dwarf_Die content; /* the same, or its counterpart in a .dwo file */
	GArray *bodies;	   /* struct span of struct body; NULL until indexed */
	GArray *lines;	   /* struct line_row */
	struct producer producer;
	GPtrArray *owned_bodies;
	GPtrArray *owned_scopes;
	GArray *wanted; /* uint64_t: addresses that are about to be looked up, or NULL */
	bool lacks_split_unit;
};

/* A function's body, or a call inlined into it. */
struct scope {
	const struct scope *caller;
	size_t depth; /* 0 for the body */
	struct declaration declaration;
	uint32_t call_file;
	uint32_t call_line;
	uint32_t call_discriminator;
	Dwarf_Die die;
};

struct body {
	struct function function;
	struct unit *unit;
	Dwarf_Die die;
	GArray *innermost; /* struct span of struct scope; NULL until needed */
};

struct dwarf_index {
	const struct binary *binary;
	struct debug_info *debug_info;
	GPtrArray *units;
	GArray *unit_spans;
	GHashTable *by_name; /* name to GPtrArray of struct function */
	struct dwarf_paths *paths;
	atomic_size_t ranges_read;
	struct dwarf_findings findings;
};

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

static const char *string_attribute(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static uint32_t number_or_zero(Dwarf_Attribute *attribute)
{
	Dwarf_Word value;

	return dwarf_formudata(attribute, &value) ? 0 : (uint32_t)value;
}

/* Linkers leave the ranges of discarded code at address 0, or far outside the program. */
static void append_ranges(struct dwarf_index *index, Dwarf_Die *die, void *owner, GArray *spans)
{
	Dwarf_Addr base, start, end;
	ptrdiff_t position = 0;
	uint64_t file_offset;

	while ((position = dwarf_ranges(die, position, &base, &start, &end)) > 0 &&
	       index->ranges_read++ < MAX_DWARF_RANGES) {
		if (start && start < end &&
		    segments_find_offset(index->binary->segments, start, &file_offset) &&
		    segments_find_offset(index->binary->segments, end - 1, &file_offset))
			spans_append(spans, start, end, owner);
	}
}

static void body_free(void *pointer)
{
	struct body *body = pointer;

	g_array_unref(body->function.ranges);
	g_clear_pointer(&body->innermost, g_array_unref);
	g_free(body);
}

static void add_body(struct dwarf_index *index, struct unit *unit, Dwarf_Die *die)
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
	function->producer = unit->producer;
	function->ranges = spans_create();
	append_ranges(index, die, body, function->ranges);
	if (!function->name || !function->ranges->len) {
		body_free(body);
		return;
	}
	g_ptr_array_add(unit->owned_bodies, body);
	g_array_append_vals(unit->bodies, function->ranges->data, function->ranges->len);
}

static void add_name(struct dwarf_index *index, struct function *function)
{
	GPtrArray *namesakes = g_hash_table_lookup(index->by_name, function->name);

	if (!namesakes) {
		namesakes = g_ptr_array_new();
		g_hash_table_insert(index->by_name, (char *)function->name, namesakes);
	}
	g_ptr_array_add(namesakes, function);
}

static void note_llvm_lines(struct dwarf_findings *findings, const GArray *lines)
{
	findings->llvm_line_rows += lines->len;
	array_for_each(const struct line_row, row, lines)
		findings->has_llvm_discriminators |= row->discriminator != 0;
}

static struct body *unit_body(const struct unit *unit, uint64_t elf_vaddr)
{
	const struct span *span = spans_find(unit->bodies, elf_vaddr);

	return span ? span->owner : NULL;
}

static uint32_t declaration_line_at(void *unit, uint64_t elf_vaddr)
{
	const struct body *body = unit_body(unit, elf_vaddr);

	return body ? body->function.declaration_line : 0;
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

	g_autofree char *beside = g_path_get_dirname(binary->debug.path ?: binary->path);
	g_autofree char *built_in = g_canonicalize_filename(own_string(unit, DW_AT_comp_dir) ?: ".",
							    *beside == '/' ? beside : NULL);

	return is_special_file(beside, name) || is_special_file(built_in, name);
}

static void index_unit(struct dwarf_index *index, struct unit *unit)
{
	uint8_t unit_type = 0;
	Dwarf_Die split = { 0 };

	unit->bodies = spans_create();
	unit->owned_bodies = g_ptr_array_new_with_free_func(body_free);
	unit->owned_scopes = g_ptr_array_new_with_free_func(g_free);
	dwarf_cu_info(unit->die.cu, NULL, &unit_type, NULL,
		      names_special_file(index->binary, &unit->die) ? NULL : &split, NULL, NULL,
		      NULL);
	unit->content = unit_type == DW_UT_skeleton ? split : unit->die;
	unit->lacks_split_unit = !unit->content.addr;
	if (unit->lacks_split_unit)
		return;
	unit->producer = producer_parse(string_attribute(&unit->content, DW_AT_producer));

	struct walk walk = { .path = { unit->content } };
	const struct unit_code code = { index->binary->segments, declaration_line_at, unit,
					unit->producer.compiler == COMPILER_GCC };

	for (bool descend = true; walk_next(&walk, descend);) {
		int tag = dwarf_tag(&walk.path[walk.depth]);

		if (tag == DW_TAG_subprogram)
			add_body(index, unit, &walk.path[walk.depth]);
		descend = may_hold_bodies(tag);
	}
	spans_make_disjoint(unit->bodies);
	unit->lines = line_table_read(index->debug_info, &code, &unit->die);

	/* Go writes units without code or lines, for packages of mere constants. */
	bool needs_lines = unit->bodies->len || dwarf_hasattr(&unit->die, DW_AT_stmt_list);

	index->findings.damaged_units += walk.damaged || (needs_lines && !unit->lines);
	if (!unit->lines) {
		g_array_set_size(unit->bodies, 0);
		g_ptr_array_set_size(unit->owned_bodies, 0);
	}
}

/* Adds a unit that has just been indexed to what the index knows of them all. */
static void publish_unit(struct dwarf_index *index, const struct unit *unit)
{
	index->findings.missing_split_units += unit->lacks_split_unit;
	if (unit->lines && unit->producer.compiler == COMPILER_LLVM)
		note_llvm_lines(&index->findings, unit->lines);
	for (unsigned int i = 0; i < unit->owned_bodies->len; i++)
		add_name(index, &((struct body *)unit->owned_bodies->pdata[i])->function);
}

static struct body *find_body(struct dwarf_index *index, uint64_t elf_vaddr)
{
	const struct span *span = spans_find(index->unit_spans, elf_vaddr);

	if (!span)
		return NULL;

	struct unit *unit = span->owner;

	if (!unit->bodies) {
		index_unit(index, unit);
		publish_unit(index, unit);
	}
	return unit_body(unit, elf_vaddr);
}

static struct scope *add_scope(struct dwarf_index *index, struct unit *unit, Dwarf_Die *die,
			       const struct scope *caller, GArray *ranges)
{
	struct scope *scope = g_new(struct scope, 1);
	Dwarf_Attribute attribute;

	scope->caller = caller;
	scope->die = *die;
	scope->depth = caller ? caller->depth + 1 : 0;
	scope->declaration = dwarf_function_declaration(die);
	scope->call_file = number_or_zero(dwarf_attr(die, DW_AT_call_file, &attribute));
	scope->call_line = number_or_zero(dwarf_attr(die, DW_AT_call_line, &attribute));
	scope->call_discriminator =
		number_or_zero(dwarf_attr(die, AT_GNU_DISCRIMINATOR, &attribute));
	g_ptr_array_add(unit->owned_scopes, scope);
	append_ranges(index, die, scope, ranges);
	return scope;
}

/* Cuts overlapping ranges into pieces, each of which belongs to the last range that covers it. */
static GArray *overlay(const GArray *ranges)
{
	g_autoptr(GArray) boundaries = g_array_new(false, false, sizeof(uint64_t));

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

static void index_scopes(struct dwarf_index *index, struct body *body)
{
	g_autoptr(GArray) ranges = spans_create();
	const struct scope *enclosing[MAX_DWARF_DEPTH];
	struct walk walk = { .path = { body->die } };
	bool descend = true;

	enclosing[0] = add_scope(index, body->unit, &body->die, NULL, ranges);
	while (walk_next(&walk, descend)) {
		Dwarf_Die *die = &walk.path[walk.depth];
		const struct scope *scope = enclosing[walk.depth - 1];
		int tag = dwarf_tag(die);

		if (tag == DW_TAG_inlined_subroutine)
			scope = add_scope(index, body->unit, die, scope, ranges);
		enclosing[walk.depth] = scope;
		descend = tag != DW_TAG_subprogram;
	}
	index->findings.damaged_units += walk.damaged;
	body->innermost = overlay(ranges);
}

struct batch {
	struct dwarf_index *index;
	const GPtrArray *units;
	GPtrArray *handles; /* a Dwarf for each thread */
};

static void index_unit_of_batch(void *context, size_t item, unsigned int thread)
{
	const struct batch *batch = context;
	struct unit *unit = batch->units->pdata[item];

	/* The unit moves to this thread's handle for good. That handle has the same units. */
	dwarf_offdie(batch->handles->pdata[thread], dwarf_dieoffset(&unit->die), &unit->die);
	index_unit(batch->index, unit);
	if (!unit->wanted)
		return;
	array_for_each(const uint64_t, address, unit->wanted) {
		struct body *body = unit_body(unit, *address);

		if (body && !body->innermost)
			index_scopes(batch->index, body);
	}
	g_clear_pointer(&unit->wanted, g_array_unref);
}

static void index_batch(struct dwarf_index *index, const GPtrArray *units, unsigned int threads)
{
	g_autoptr(GPtrArray) handles = g_ptr_array_new();

	for (Dwarf *handle = index->debug_info->dwarf; handle;) {
		g_ptr_array_add(handles, handle);
		handle = handles->len < MIN(threads, units->len)
				 ? debug_info_add_handle(index->debug_info)
				 : NULL;
	}
	parallel_for(units->len, handles->len, index_unit_of_batch,
		     &(struct batch){ index, units, handles });
	for (unsigned int i = 0; i < units->len; i++)
		publish_unit(index, units->pdata[i]);
}

void dwarf_index_prepare(struct dwarf_index *index, const GArray *addresses, unsigned int threads)
{
	g_autoptr(GPtrArray) units = g_ptr_array_new();

	array_for_each(const uint64_t, address, addresses) {
		const struct span *span = spans_find(index->unit_spans, *address);
		struct unit *unit = span ? span->owner : NULL;

		if (!unit || unit->bodies)
			continue;
		if (!unit->wanted) {
			unit->wanted = g_array_new(false, false, sizeof(uint64_t));
			g_ptr_array_add(units, unit);
		}
		g_array_append_val(unit->wanted, *address);
	}
	index_batch(index, units, threads);
}

GList *dwarf_index_all_names(struct dwarf_index *index, unsigned int threads)
{
	g_autoptr(GPtrArray) units = g_ptr_array_new();

	for (unsigned int i = 0; i < index->units->len; i++) {
		if (!((struct unit *)index->units->pdata[i])->bodies)
			g_ptr_array_add(units, index->units->pdata[i]);
	}
	index_batch(index, units, threads);
	return g_hash_table_get_keys(index->by_name);
}

/* The span of the innermost scope at an address in `body`, or NULL. */
static const struct span *find_scope(struct dwarf_index *index, struct body *body,
				     uint64_t elf_vaddr)
{
	if (!body->innermost)
		index_scopes(index, body);

	const struct span *span = spans_find(body->innermost, elf_vaddr);

	return span && span->owner ? span : NULL;
}

size_t dwarf_index_frames(struct dwarf_index *index, uint64_t elf_vaddr,
			  struct frame frames[MAX_DWARF_DEPTH], uint64_t *same_until)
{
	struct body *body = find_body(index, elf_vaddr);
	const struct span *span = body ? find_scope(index, body, elf_vaddr) : NULL;

	*same_until = elf_vaddr + 1;
	if (!span)
		return 0;

	const struct scope *scope = span->owner;
	struct line_row row = line_table_find(body->unit->lines, elf_vaddr, same_until);
	size_t depth = scope->depth + 1;

	*same_until = MIN(*same_until, span->end);
	for (; scope; scope = scope->caller) {
		frames[scope->depth] =
			(struct frame){ scope->declaration.name, scope->declaration.line, row.line,
					row.discriminator, row.file };
		row.file = scope->call_file;
		row.line = scope->call_line;
		row.discriminator = scope->call_discriminator;
		/* Code without a name counts for the line that called it. */
		if (!scope->declaration.name)
			depth = scope->depth;
	}
	return depth;
}

size_t dwarf_index_hidden_rows(struct dwarf_index *index, uint64_t elf_vaddr,
			       const struct line_row **first)
{
	const struct body *body = find_body(index, elf_vaddr);

	return body ? line_table_hidden(body->unit->lines, elf_vaddr, first) : 0;
}

void dwarf_index_files(struct dwarf_index *index, uint64_t elf_vaddr,
		       struct frame_files files[MAX_DWARF_DEPTH])
{
	struct body *body = find_body(index, elf_vaddr);
	const struct span *span = body ? find_scope(index, body, elf_vaddr) : NULL;
	uint64_t row_end;

	if (!span)
		return;

	struct unit *unit = body->unit;
	const char *path = dwarf_paths_of_row(
		index->paths, &unit->die, line_table_find(unit->lines, elf_vaddr, &row_end).file);

	for (const struct scope *scope = span->owner; scope; scope = scope->caller) {
		Dwarf_Die die = scope->die;
		Dwarf_Attribute file;

		files[scope->depth] = (struct frame_files){ .line = path };
		if (dwarf_function_file(&die, &file))
			files[scope->depth].declaration =
				dwarf_paths_of_attribute(index->paths, &unit->die, &file);
		path = dwarf_attr(&die, DW_AT_call_file, &file)
			       ? dwarf_paths_of_attribute(index->paths, &unit->die, &file)
			       : NULL;
	}
}

const struct function *dwarf_index_function(struct dwarf_index *index, uint64_t elf_vaddr)
{
	struct body *body = find_body(index, elf_vaddr);

	return body ? &body->function : NULL;
}

const GPtrArray *dwarf_index_named(const struct dwarf_index *index, const char *name)
{
	return g_hash_table_lookup(index->by_name, name);
}

struct producer dwarf_index_any_producer(const struct dwarf_index *index)
{
	struct producer producer = { COMPILER_UNKNOWN };

	for (unsigned int i = 0; i < index->units->len && producer.compiler == COMPILER_UNKNOWN;
	     i++)
		producer = producer_parse(string_attribute(
			&((struct unit *)index->units->pdata[i])->die, DW_AT_producer));
	return producer;
}

bool dwarf_index_is_exhausted(const struct dwarf_index *index)
{
	return index->ranges_read > MAX_DWARF_RANGES;
}

const struct dwarf_findings *dwarf_index_findings(const struct dwarf_index *index)
{
	return &index->findings;
}

static void unit_free(void *pointer)
{
	struct unit *unit = pointer;

	g_clear_pointer(&unit->bodies, g_array_unref);
	g_clear_pointer(&unit->lines, g_array_unref);
	g_clear_pointer(&unit->owned_bodies, g_ptr_array_unref);
	g_clear_pointer(&unit->owned_scopes, g_ptr_array_unref);
	g_free(unit);
}

static void list_units(struct dwarf_index *index)
{
	Dwarf_CU *cursor = NULL;
	Dwarf_Die die;
	int status;

	while (!(status = dwarf_get_units(index->debug_info->dwarf, cursor, &cursor, NULL, NULL,
					  &die, NULL))) {
		/* Units of an unknown DWARF version have no entry, and those of types no code. */
		if (!die.addr || dwarf_tag(&die) == DW_TAG_type_unit)
			continue;

		struct unit *unit = g_new0(struct unit, 1);

		unit->die = die;
		g_ptr_array_add(index->units, unit);
		append_ranges(index, &unit->die, unit, index->unit_spans);
	}
	index->findings.damaged_units += status < 0;
	spans_make_disjoint(index->unit_spans);
}

static bool is_go_without_dwarf(const struct binary *binary)
{
	g_autoptr(Elf) elf = elf_file_begin(binary_dwarf_fd(binary), ELF_C_READ);

	return elf && elf_section_named(elf, ".go.buildinfo") && !elf_debug_section(elf, "info") &&
	       !elf_section_named(elf, ".gnu_debuglink");
}

int dwarf_index_open(const struct binary *binary, struct dwarf_index **result)
{
	if (is_go_without_dwarf(binary))
		return log_error(-ENODATA,
				 "%s is a Go binary without debug info. Build it with go build, "
				 "without -s or -w in -ldflags, and record again. If it was "
				 "stripped later, name the original with --debug-file.",
				 binary->path);

	auto_destroy(debug_info) struct debug_info *debug_info = NULL;
	int error = debug_info_open(binary, &debug_info);

	if (error)
		return error;
	if (elf_section_named(debug_info->elf, ".pseudo_probe_desc"))
		return log_error(-ENODATA,
				 "%s was built with -fpseudo-probe-for-profiling, which is not "
				 "supported. Build it without that flag, " DEBUG_INFO_REMEDY,
				 binary->path);

	struct dwarf_index *index = g_new0(struct dwarf_index, 1);

	index->binary = binary;
	index->debug_info = g_steal_pointer(&debug_info);
	index->units = g_ptr_array_new_with_free_func(unit_free);
	index->unit_spans = spans_create();
	index->by_name = g_hash_table_new_full(g_str_hash, g_str_equal, NULL,
					       (GDestroyNotify)g_ptr_array_unref);
	index->paths = dwarf_paths_create();
	list_units(index);
	*result = index;
	return 0;
}

void dwarf_index_destroy(struct dwarf_index *index)
{
	if (!index)
		return;
	dwarf_paths_destroy(index->paths);
	g_hash_table_unref(index->by_name);
	g_array_unref(index->unit_spans);
	g_ptr_array_unref(index->units);
	debug_info_destroy(index->debug_info);
	g_free(index);
}
