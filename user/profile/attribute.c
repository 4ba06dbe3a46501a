#include "profile/attribute.h"

#include <string.h>

#include "dwarf/markers.h"
#include "profile/gcc_ambiguous_lines.h"
#include "profile/gcc_fit.h"
#include "profile/naming.h"

/* Sampled counts vary within a block, but by less than this. */
#define NOISE_ONE_IN 4

/* Where in the profile a stretch of addresses belongs. */
struct place {
	uint64_t start;
	uint64_t end;
	struct line *line; /* NULL if the addresses have no debug info */
	struct discriminator discriminator;
	size_t depth;
	struct instance *instances[MAX_DWARF_DEPTH]; /* from the function to the line's own */
	const char *names[MAX_DWARF_DEPTH];	     /* by which they were looked up */
};

struct attribution {
	const struct program *program;
	struct compiler reader;
	struct profile *profile;
	GHashTable *gcc_names; /* struct function * to its name */
	GTree *copies;	       /* struct line_copy */
	GArray *code;	       /* struct attributed; only for GCC 11 and 12 */
	struct place place;    /* the latest; the next one shares most of it */
	struct {
		uint64_t elf_vaddr;
		uint64_t count;
	} fall_through; /* where the latest instruction goes on, if it does, and how often it ran */
};

/* The largest count so far within one copy of a line. */
struct line_copy {
	const struct line *line;
	uint32_t copy;
	uint64_t count;
};

static bool for_gcc(const struct attribution *attribution)
{
	return attribution->reader.kind == COMPILER_GCC;
}

static const char *name_of(struct attribution *attribution, const struct function *function)
{
	if (!for_gcc(attribution))
		return function->name;

	char *name = g_hash_table_lookup(attribution->gcc_names, function);

	if (!name) {
		name = naming_for_gcc(attribution->program->symbols, function);
		g_hash_table_insert(attribution->gcc_names, (void *)function, name);
	}
	return name;
}

static struct location locate(const struct attribution *attribution, const struct frame *frame,
			      struct discriminator discriminator, unsigned int first_gcc_to_match)
{
	bool is_matched = !for_gcc(attribution) ||
			  compiler_gcc_version(attribution->reader) >= first_gcc_to_match;

	return (struct location){ (uint16_t)(frame->line - frame->declaration_line),
				  is_matched ? discriminator.base : 0 };
}

static void enter_instance(struct attribution *attribution, size_t level, struct location call_site,
			   const char *name)
{
	struct place *place = &attribution->place;
	struct instance **instance = &place->instances[level];

	if (level < place->depth && place->names[level] == name &&
	    (*instance)->call_site.line_offset == call_site.line_offset &&
	    (*instance)->call_site.discriminator == call_site.discriminator)
		return;
	*instance = level ? profile_callee(attribution->profile, instance[-1], call_site, name)
			  : profile_function(attribution->profile, name);
	place->names[level] = name;
	place->depth = level + 1;
}

/* Finds or adds the line of an inline stack in `function`, and makes that the latest place. */
static void enter_stack(struct attribution *attribution, const struct function *function,
			const struct frame *frames, size_t depth)
{
	struct place *place = &attribution->place;
	struct location location = { 0 };

	for (size_t level = 0; level < depth; level++) {
		enter_instance(attribution, level, location,
			       level ? frames[level].name : name_of(attribution, function));
		place->instances[level]->declaration_line = frames[level].declaration_line;
		place->discriminator =
			discriminator_decode(frames[level].discriminator, function->compiler,
					     attribution->profile->flow_sensitive);
		location = locate(attribution, &frames[level], place->discriminator,
				  level + 1 == depth ? FIRST_GCC_WITH_LINE_DISCRIMINATORS
						     : FIRST_GCC_WITH_CALL_DISCRIMINATORS);
	}
	place->start = place->end = 0;
	place->depth = depth;
	place->line = depth ? profile_line(place->instances[depth - 1], location) : NULL;
}

/* The place of an address. The result holds until the next call. */
static const struct place *reach(struct attribution *attribution, uint64_t elf_vaddr)
{
	struct dwarf_index *index = attribution->program->index;
	struct place *place = &attribution->place;
	struct frame frames[MAX_DWARF_DEPTH];
	uint64_t end;

	if (elf_vaddr >= place->start && elf_vaddr < place->end)
		return place;

	size_t depth = dwarf_index_frames(index, elf_vaddr, frames, &end);

	enter_stack(attribution, dwarf_index_function(index, elf_vaddr), frames, depth);
	place->start = elf_vaddr;
	place->end = end;
	return place;
}

static int compare_copies(const void *left, const void *right, void *unused)
{
	const struct line_copy *a = left, *b = right;

	return COMPARE((uintptr_t)a->line, (uintptr_t)b->line) ?: COMPARE(a->copy, b->copy);
}

/* A line's count is the sum, over its copies, of the largest count in each. */
static void count_latest_line(struct attribution *attribution, uint64_t count)
{
	const struct place *place = &attribution->place;

	if (!count)
		return;

	struct line_copy key = { place->line, place->discriminator.copy };
	struct line_copy *copy = g_tree_lookup(attribution->copies, &key);

	if (!copy) {
		copy = g_memdup2(&key, sizeof(key));
		g_tree_insert(attribution->copies, copy, copy);
	}
	count *= place->discriminator.factor;
	if (count > copy->count) {
		add_count(&place->line->count, count - copy->count);
		copy->count = count;
	}
}

struct marked {
	struct attribution *attribution;
	const struct function *function;
	uint64_t count;
};

static void count_marker(void *context, const struct frame *frames, size_t depth)
{
	const struct marked *marked = context;

	enter_stack(marked->attribution, marked->function, frames, depth);
	count_latest_line(marked->attribution, marked->count);
}

/* Where paths join, a marker may end the block before or start this one, so it is left out. */
static void count_markers(struct attribution *attribution, const struct instruction *instruction,
			  uint64_t count)
{
	struct dwarf_index *index = attribution->program->index;
	uint64_t elf_vaddr = instruction->elf_vaddr, before = attribution->fall_through.count;
	bool is_fallen_into = attribution->fall_through.elf_vaddr == elf_vaddr;
	bool goes_on = instruction->kind == INSTRUCTION_PADDING ? is_fallen_into
								: instruction_goes_on(instruction);

	if (!is_fallen_into || count <= before + before / NOISE_ONE_IN)
		markers_visit(index, elf_vaddr, is_fallen_into, count_marker,
			      &(struct marked){ attribution, dwarf_index_function(index, elf_vaddr),
						count });
	attribution->fall_through.elf_vaddr = goes_on ? instruction_end(instruction) : 0;
	attribution->fall_through.count = count;
}

static void count_instruction(void *context, const struct instruction *instruction, uint64_t count,
			      uint64_t ending)
{
	struct attribution *attribution = context;

	if (for_gcc(attribution))
		count_markers(attribution, instruction, count);

	const struct place *place = reach(attribution, instruction->elf_vaddr);

	if (!place->line)
		return;
	if (gcc_needs_fitting(attribution->reader)) {
		struct attributed item = { instruction->elf_vaddr, instruction, count,
					   place->instances[place->depth - 1], place->line };

		g_array_append_val(attribution->code, item);
	}
	for (size_t level = 0; count && level < place->depth; level++) {
		uint64_t *total = &place->instances[level]->total;

		add_count(total, count * instruction->size);
	}
	count_latest_line(attribution, count);
}

/* The names of the functions in which a run starts, as a set. */
static GHashTable *find_sampled_names(struct dwarf_index *index, const struct flow *flow)
{
	GHashTable *names = g_hash_table_new(g_str_hash, g_str_equal);

	array_for_each(const struct flow_count, run, flow->runs) {
		const struct function *function = dwarf_index_function(index, run->from);

		if (function)
			g_hash_table_add(names, (char *)function->name);
	}
	return names;
}

/* Functions of one name share a profile, even from a unit without counts. Symbols lead to them. */
static void index_namesakes(const struct program *program, GHashTable *names)
{
	array_for_each(const struct symbol, symbol, program->symbols->defined) {
		g_autofree char *stem = symbol->is_function ? naming_stem(symbol->name) : NULL;

		if (stem && g_hash_table_contains(names, stem))
			dwarf_index_function(program->index, symbol->elf_vaddr);
	}
}

/* All code of a sampled function gets lines, so that what never ran is known to be cold. */
static void cover_functions(struct attribution *attribution, const struct flow *flow, GArray *cold)
{
	struct dwarf_index *index = attribution->program->index;
	g_autoptr(GHashTable) names = find_sampled_names(index, flow);
	g_autoptr(GHashTable) profile_names = g_hash_table_new(g_str_hash, g_str_equal);
	GHashTableIter iterator;
	void *name;

	index_namesakes(attribution->program, names);
	array_for_each(const struct flow_count, run, flow->runs) {
		const struct function *function = dwarf_index_function(index, run->from);

		if (function)
			g_hash_table_add(profile_names, (char *)name_of(attribution, function));
	}
	g_hash_table_iter_init(&iterator, names);
	while (g_hash_table_iter_next(&iterator, &name, NULL)) {
		const GPtrArray *namesakes = dwarf_index_named(index, name);

		ptr_array_for_each(const struct function, function, namesakes) {
			if (!g_hash_table_contains(profile_names, name_of(attribution, function)))
				continue;
			array_for_each(const struct span, range, function->ranges)
				flow_append(cold, range->start, range->end - 1, 0);
		}
	}
}

/* The function that the branch calls, by a tail call too, or NULL. */
static const struct function *find_callee(struct attribution *attribution,
					  const struct flow_count *branch)
{
	const struct program *program = attribution->program;
	const struct function *callee = dwarf_index_function(program->index, branch->to);

	if (!callee)
		return NULL;
	if (!for_gcc(attribution))
		return naming_is_llvm_entry(program->symbols, program->index, callee, branch->to)
			       ? callee
			       : NULL;
	if (branch->to != function_entry(callee))
		return NULL;

	const struct function *caller = dwarf_index_function(program->index, branch->from);
	bool continues_caller = caller && caller != callee && !strcmp(caller->name, callee->name) &&
				naming_is_gcc_part(program->symbols, callee);

	return continues_caller ? NULL : callee;
}

static void count_calls(struct attribution *attribution, const struct flow *flow)
{
	struct profile *profile = attribution->profile;

	array_for_each(const struct flow_count, branch, flow->branches) {
		const struct function *callee = find_callee(attribution, branch);

		if (!callee)
			continue;

		const char *name = name_of(attribution, callee);
		struct line *line = reach(attribution, branch->from)->line;

		profile_function(profile, name)->head += branch->count;
		if (line)
			profile_target(profile, line, name)->count += branch->count;
	}
}

/* A stack's oldest branch has no run before it. Like llvm-profgen, this skips inlined lines. */
static void raise_lines_to_their_calls(struct profile *profile)
{
	tree_for_each(struct instance, function, profile->functions) {
		tree_for_each(struct line, line, function->lines) {
			uint64_t calls = 0;

			tree_for_each(const struct call_target, target, line->targets)
				calls += target->count;
			line->count = MAX(line->count, calls);
		}
	}
}

static void remove_ambiguous_from(GTree *instances)
{
	g_autoptr(GSList) ambiguous = NULL;

	tree_for_each(struct instance, instance, instances) {
		if (naming_is_ambiguous(instance->name))
			ambiguous = g_slist_prepend(ambiguous, instance);
	}
	for (const GSList *link = ambiguous; link; link = link->next)
		g_tree_remove(instances, link->data);
}

static void remove_ambiguous(struct profile *profile)
{
	g_autoptr(GPtrArray) instances = profile_instances(profile);

	/* Callees first, so that no instance is visited after its caller has freed it. */
	for (unsigned int i = instances->len; i--;)
		remove_ambiguous_from(((struct instance *)instances->pdata[i])->callees);
	remove_ambiguous_from(profile->functions);
}

struct profile *attribute_flow(const struct program *program, const struct flow *flow,
			       struct compiler reader)
{
	g_autoptr(GHashTable) gcc_names = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	g_autoptr(GTree) copies = g_tree_new_full(compare_copies, NULL, g_free, NULL);
	g_autoptr(GArray) code = array_create(struct attributed);
	g_autoptr(GArray) cold = array_create(struct flow_count);
	struct profile *profile = profile_create();
	struct attribution attribution = { program, reader, profile, gcc_names, copies, code };

	profile->flow_sensitive = symbols_have(program->symbols, "__llvm_fs_discriminator__");
	cover_functions(&attribution, flow, cold);
	flow_visit_instructions(flow, cold, program->code, count_instruction, &attribution);
	gcc_measure_ambiguous_lines(profile, code);
	count_calls(&attribution, flow);
	raise_lines_to_their_calls(profile);
	remove_ambiguous(profile);
	return profile;
}
