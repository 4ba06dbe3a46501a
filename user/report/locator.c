#include "report/locator.h"

#include "profile/naming.h"

enum record_kind {
	RECORD_ROUTINE,
	RECORD_COPY,
	RECORD_LINE,
	RECORD_LINE_PART,
};

/* Strings in a key are interned. */
struct key {
	enum record_kind kind;
	const void *owner;
	const void *subject;
	uint64_t number;
};

struct record {
	struct key key;
	union {
		struct routine routine;
		struct copy copy;
		struct routine_line line;
		struct line_part part;
	};
};

static unsigned int hash_key(const void *pointer)
{
	const struct key *key = pointer;
	const uint64_t mixer = 0x9e3779b97f4a7c15;

	return ((((uintptr_t)key->owner * mixer + (uintptr_t)key->subject) * mixer + key->number) *
		mixer) >>
	       32;
}

static int equal_keys(const void *left, const void *right)
{
	const struct key *a = left, *b = right;

	return a->kind == b->kind && a->owner == b->owner && a->subject == b->subject &&
	       a->number == b->number;
}

static void record_free(void *pointer)
{
	struct record *record = pointer;

	if (record->key.kind == RECORD_ROUTINE)
		g_ptr_array_unref(record->routine.lines);
	else if (record->key.kind == RECORD_COPY)
		g_ptr_array_unref(record->copy.inlined);
	else if (record->key.kind == RECORD_LINE && record->line.inlined)
		g_ptr_array_unref(record->line.inlined);
	g_free(record);
}

GHashTable *locator_create_records(void)
{
	return g_hash_table_new_full(hash_key, equal_keys, record_free, NULL);
}

/* Returns whether the record is new, and so all zeros. */
static bool find_or_add(struct locator *locator, struct key key, struct record **record)
{
	*record = g_hash_table_lookup(locator->analysis->records, &key);
	if (*record)
		return false;
	*record = g_malloc0(sizeof(**record));
	(*record)->key = key;
	return g_hash_table_add(locator->analysis->records, *record);
}

static const char *intern(struct locator *locator, const char *text)
{
	return text ? g_string_chunk_insert_const(locator->analysis->strings, text) : NULL;
}

static struct key routine_key(struct locator *locator, const char *name, const char *file,
			      uint32_t line)
{
	return (struct key){ RECORD_ROUTINE, intern(locator, name), intern(locator, file), line };
}

static struct routine *reach_routine(struct locator *locator, struct key key)
{
	struct record *record;

	if (find_or_add(locator, key, &record)) {
		record->routine = (struct routine){ key.owner, key.subject, key.number,
						    .lines = g_ptr_array_new() };
		g_ptr_array_add(locator->analysis->routines, &record->routine);
	}
	return &record->routine;
}

static struct routine_line *reach_line(struct locator *locator, struct routine *routine,
				       const char *file, uint32_t line)
{
	struct key key = { RECORD_LINE, routine, intern(locator, file), line };
	struct record *record;

	if (!line)
		return NULL;
	if (find_or_add(locator, key, &record)) {
		record->line = (struct routine_line){ key.subject, line };
		g_ptr_array_add(routine->lines, &record->line);
	}
	return &record->line;
}

static struct copy *reach_body(struct locator *locator, struct routine *routine)
{
	struct record *record;

	if (find_or_add(locator, (struct key){ RECORD_COPY, NULL, routine }, &record)) {
		record->copy = (struct copy){ routine, .inlined = g_ptr_array_new() };
		routine->body = &record->copy;
	}
	return routine->body;
}

static struct copy *reach_inlined(struct locator *locator, const struct level *caller,
				  const struct frame *call, struct routine *routine)
{
	struct key key = { RECORD_COPY, caller->copy, routine,
			   (uint64_t)call->discriminator << 32 | call->line };
	struct record *record;

	if (find_or_add(locator, key, &record)) {
		record->copy = (struct copy){ routine, call->line, caller->copy,
					      .inlined = g_ptr_array_new() };
		g_ptr_array_add(caller->copy->inlined, &record->copy);
	}
	return &record->copy;
}

/* The function symbol that the address follows within its section, or NULL. */
static const struct symbol *symbol_before(const struct symbols *symbols, uint64_t elf_vaddr)
{
	unsigned int after = address_lower_bound(symbols->defined, elf_vaddr + 1);

	if (!after)
		return NULL;

	uint64_t start = g_array_index(symbols->defined, struct symbol, after - 1).elf_vaddr;
	const struct symbol *best = NULL;

	array_for_each(const uint64_t, section, symbols->section_starts) {
		if (*section > start && *section <= elf_vaddr)
			return NULL;
	}
	for (const struct symbol *symbol = symbols_first_at(symbols, start); symbol;
	     symbol = symbols_next_alias(symbols, symbol)) {
		if (*symbol->name && (!best || symbol->is_function))
			best = symbol;
	}
	return best;
}

static void move_by_symbols(struct locator *locator, uint64_t elf_vaddr)
{
	const struct symbol *symbol = symbol_before(locator->program->symbols, elf_vaddr);
	struct routine *routine =
		reach_routine(locator, routine_key(locator, symbol ? symbol->name : NULL, NULL, 0));

	locator->levels[0] = (struct level){ reach_body(locator, routine) };
	locator->depth = 1;
	locator->end = elf_vaddr + 1;
}

/* GCC's DWARF has only the plain name of a local C++ function, and its symbol says more. */
static void name_by_symbol(struct locator *locator, struct routine *routine, uint64_t elf_vaddr)
{
	const struct function *function = dwarf_index_function(locator->program->index, elf_vaddr);

	if (function->compiler.kind != COMPILER_GCC)
		return;

	g_autofree char *symbol = naming_for_gcc(locator->program->symbols, function);

	if (g_str_has_prefix(symbol, "_Z"))
		routine->symbol = intern(locator, symbol);
}

static size_t read_stack(const struct locator *locator, uint64_t elf_vaddr, struct frame *frames,
			 struct frame_files *files, uint64_t *same_until)
{
	struct dwarf_index *index = locator->program->index;
	size_t depth = index ? dwarf_index_frames(index, elf_vaddr, frames, same_until) : 0;

	if (depth)
		dwarf_index_files(index, elf_vaddr, files);
	return depth;
}

void locator_move(struct locator *locator, uint64_t elf_vaddr)
{
	struct frame frames[MAX_DWARF_DEPTH];
	struct frame_files files[MAX_DWARF_DEPTH];

	if (elf_vaddr >= locator->start && elf_vaddr < locator->end)
		return;
	locator->start = elf_vaddr;
	locator->depth = read_stack(locator, elf_vaddr, frames, files, &locator->end);
	locator->is_described = locator->depth;
	for (size_t i = 0; i < locator->depth; i++) {
		struct level *level = &locator->levels[i];
		struct routine *routine = reach_routine(
			locator, routine_key(locator, frames[i].name, files[i].declaration,
					     frames[i].declaration_line));

		/* Assemblers, and Go for what it inlines, give only lines a file. */
		if (!routine->file)
			routine->file = intern(locator, files[i].line);
		if (!i && !routine->body)
			name_by_symbol(locator, routine, elf_vaddr);
		*level = (struct level){
			i ? reach_inlined(locator, level - 1, &frames[i - 1], routine)
			  : reach_body(locator, routine),
			reach_line(locator, routine, files[i].line, frames[i].line),
		};
		for (const struct level *outer = locator->levels; outer < level; outer++) {
			level->repeats_routine |= outer->copy->routine == routine;
			level->repeats_line |= outer->line == level->line;
		}
	}
	if (!locator->depth)
		move_by_symbols(locator, elf_vaddr);
}

uint64_t locator_note_lines(struct locator *locator, uint64_t elf_vaddr)
{
	struct frame frames[MAX_DWARF_DEPTH];
	struct frame_files files[MAX_DWARF_DEPTH];
	uint64_t same_until = 0;
	size_t depth = read_stack(locator, elf_vaddr, frames, files, &same_until);

	for (size_t i = 0; i < depth; i++) {
		struct key key = routine_key(locator, frames[i].name, files[i].declaration,
					     frames[i].declaration_line);
		struct record *record = g_hash_table_lookup(locator->analysis->records, &key);

		if (record)
			reach_line(locator, &record->routine, files[i].line, frames[i].line);
	}
	return MAX(same_until, elf_vaddr + 1);
}

struct line_part *locator_line_part(struct locator *locator, const struct level *level)
{
	struct record *record;

	find_or_add(locator, (struct key){ RECORD_LINE_PART, level->copy, level->line }, &record);
	return &record->part;
}

bool locator_is_entry(const struct locator *locator, uint64_t elf_vaddr)
{
	struct dwarf_index *index = locator->program->index;
	const struct function *function = index ? dwarf_index_function(index, elf_vaddr) : NULL;

	if (function)
		return function_entry(function) == elf_vaddr;

	const struct symbol *symbol = symbol_before(locator->program->symbols, elf_vaddr);

	return symbol && symbol->elf_vaddr == elf_vaddr;
}
