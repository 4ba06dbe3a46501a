/*
 * libdw's own look-ups do not serve here: dwarf_addrdie() needs .debug_aranges, which clang omits,
 * and dwarf_getscopes() is slow and misses functions in namespaces and under LTO.
 */
#include "dwarf/index.h"

#include <dwarf.h>
#include <string.h>

#include "base/parallel.h"
#include "binary/debug_link.h"
#include "binary/elf_file.h"
#include "dwarf/line_table.h"
#include "dwarf/paths.h"
#include "dwarf/unit.h"

struct dwarf_index {
	struct unit_source source;
	GPtrArray *units;
	GArray *unit_spans;
	GHashTable *by_name; /* name to GPtrArray of struct function */
	struct dwarf_paths *paths;
};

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
		findings->has_llvm_discriminators |= discriminator_tells_block(row->discriminator);
}

/* Adds a unit that has just been indexed to what the index knows of them all. */
static void publish_unit(struct dwarf_index *index, const struct unit *unit)
{
	index->source.findings.missing_split_units += unit->lacks_split_unit;
	if (unit->lines && compiler_is_llvm(unit->compiler))
		note_llvm_lines(&index->source.findings, unit->lines);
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
		unit_index(&index->source, unit);
		publish_unit(index, unit);
	}
	return unit_body(unit, elf_vaddr);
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
	unit_index(&batch->index->source, unit);
	if (!unit->wanted)
		return;
	array_for_each(const uint64_t, address, unit->wanted) {
		struct body *body = unit_body(unit, *address);

		if (body && !body->innermost)
			body_index(&batch->index->source, body);
	}
	g_clear_pointer(&unit->wanted, g_array_unref);
}

static void index_batch(struct dwarf_index *index, const GPtrArray *units, unsigned int threads)
{
	g_autoptr(GPtrArray) handles = g_ptr_array_new();

	for (Dwarf *handle = index->source.debug_info->dwarf; handle;) {
		g_ptr_array_add(handles, handle);
		handle = handles->len < MIN(threads, units->len)
				 ? debug_info_add_handle(index->source.debug_info)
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
			unit->wanted = array_create(uint64_t);
			g_ptr_array_add(units, unit);
		}
		g_array_append_val(unit->wanted, *address);
	}
	index_batch(index, units, threads);
}

GList *dwarf_index_all_names(struct dwarf_index *index, unsigned int threads)
{
	g_autoptr(GPtrArray) units = g_ptr_array_new();

	ptr_array_for_each(struct unit, unit, index->units) {
		if (!unit->bodies)
			g_ptr_array_add(units, unit);
	}
	index_batch(index, units, threads);
	return g_hash_table_get_keys(index->by_name);
}

/* The span of the innermost scope at an address in `body`, or NULL. */
static const struct span *find_scope(struct dwarf_index *index, struct body *body,
				     uint64_t elf_vaddr)
{
	if (!body->innermost)
		body_index(&index->source, body);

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
		frames[scope->depth] = (struct frame){ scope->declaration.name,
						       scope->declaration.line,
						       row.line,
						       row.discriminator,
						       row.file,
						       row.column,
						       (Dwarf_Die *)&scope->die };
		row.file = scope->call_file;
		row.line = scope->call_line;
		row.column = scope->call_column;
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

size_t dwarf_index_markers(struct dwarf_index *index, uint64_t elf_vaddr,
			   const struct line_row **first)
{
	*first = NULL;

	size_t hidden = dwarf_index_hidden_rows(index, elf_vaddr, first);

	return hidden + (*first && (*first)[hidden].is_marker);
}

const char *dwarf_index_path(struct dwarf_index *index, uint64_t elf_vaddr, uint32_t file)
{
	struct body *body = find_body(index, elf_vaddr);

	return body ? dwarf_paths_of_row(index->paths, &body->unit->die, file) : NULL;
}

uint64_t dwarf_index_file_sum(struct dwarf_index *index, uint64_t elf_vaddr, uint32_t file)
{
	struct body *body = find_body(index, elf_vaddr);
	const uint8_t *md5 =
		body ? dwarf_paths_sum_of_row(index->paths, &body->unit->die, file) : NULL;
	uint64_t sum = 0;

	if (md5)
		memcpy(&sum, md5, sizeof(sum));
	return sum;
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

GPtrArray *dwarf_index_unit_names(const struct dwarf_index *index)
{
	GPtrArray *names = g_ptr_array_new();

	ptr_array_for_each(struct unit, unit, index->units) {
		if (dwarf_diename(&unit->die))
			g_ptr_array_add(names, (char *)dwarf_diename(&unit->die));
	}
	return names;
}

struct compiler dwarf_index_any_compiler(const struct dwarf_index *index)
{
	struct compiler compiler = { COMPILER_UNKNOWN };

	for (unsigned int i = 0; i < index->units->len && compiler.kind == COMPILER_UNKNOWN; i++)
		compiler = unit_compiler(&((struct unit *)index->units->pdata[i])->die);
	return compiler;
}

bool dwarf_index_is_exhausted(const struct dwarf_index *index)
{
	return index->source.ranges_read > MAX_DWARF_RANGES;
}

const struct dwarf_findings *dwarf_index_findings(const struct dwarf_index *index)
{
	return &index->source.findings;
}

static void list_units(struct dwarf_index *index)
{
	Dwarf_CU *cursor = NULL;
	Dwarf_Die die;
	int status;

	while (!(status = dwarf_get_units(index->source.debug_info->dwarf, cursor, &cursor, NULL,
					  NULL, &die, NULL))) {
		/* Units of an unknown DWARF version have no entry, and those of types no code. */
		if (!die.addr || dwarf_tag(&die) == DW_TAG_type_unit)
			continue;

		g_ptr_array_add(index->units, unit_create(&index->source, &die, index->unit_spans));
	}
	index->source.findings.damaged_units += status < 0;
	spans_make_disjoint(index->unit_spans);
}

static bool is_go_without_dwarf(const struct binary *binary)
{
	g_autoptr(Elf) elf = elf_file_begin(binary_dwarf_fd(binary), ELF_C_READ);

	return elf && elf_section_named(elf, ".go.buildinfo") && !elf_debug_section(elf, "info") &&
	       !elf_section_named(elf, ".gnu_debuglink");
}

bool dwarf_index_open(const struct binary *binary, struct dwarf_index **result, GError **error)
{
	if (is_go_without_dwarf(binary))
		return fail_as(error, FAILURE_NO_DEBUG_INFO,
			       "%s is a Go binary without debug info. Build it with go build, "
			       "without -s or -w in -ldflags, and record again. If it was stripped "
			       "later, name the original with --debug-file.",
			       binary->path);

	auto_ptr(debug_info) debug_info = NULL;

	if (!debug_info_open(binary, &debug_info, error))
		return false;

	struct dwarf_index *index = g_new0(struct dwarf_index, 1);

	index->source.binary = binary;
	index->source.debug_info = g_steal_pointer(&debug_info);
	index->units = g_ptr_array_new_with_free_func(unit_free);
	index->unit_spans = spans_create();
	index->by_name = g_hash_table_new_full(g_str_hash, g_str_equal, NULL,
					       (GDestroyNotify)g_ptr_array_unref);
	index->paths = dwarf_paths_create();
	list_units(index);
	*result = index;
	return true;
}

void dwarf_index_destroy(struct dwarf_index *index)
{
	if (!index)
		return;
	dwarf_paths_destroy(index->paths);
	g_hash_table_unref(index->by_name);
	g_array_unref(index->unit_spans);
	g_ptr_array_unref(index->units);
	debug_info_destroy(index->source.debug_info);
	g_free(index);
}
