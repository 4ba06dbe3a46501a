#include "profile/attribute.h"

#include <string.h>

#include "dwarf/function.h"
#include "dwarf/markers.h"
#include "profile/gcc_ambiguous_lines.h"
#include "profile/gcc_fit.h"
#include "profile/naming.h"
#include "profile/probe_counts.h"
#include "profile/roster.h"

/* Sampled counts vary within a block, but by less than this. */
#define NOISE_ONE_IN 4

/* Where in the profile a stretch of addresses belongs. */
struct place {
	uint64_t start;
	uint64_t end;
	struct line *line; /* NULL if the addresses have no debug info, or are left out */
	struct discriminator discriminator;
	size_t depth;
	struct instance *instances[MAX_DWARF_DEPTH]; /* from the function to the line's own */
	const char *names[MAX_DWARF_DEPTH];	     /* by which they were looked up */
};

struct attribution {
	const struct program *program;
	struct compiler reader;
	struct profile *profile;
	struct roster *roster;
	GHashTable *spelled; /* the names whose spelling for GCC is known, as a set */
	GTree *copies;	     /* struct line_copy */
	GArray *code;	     /* struct attributed; only for GCC 11 and 12 */
	struct place place;  /* the latest; the next one shares most of it */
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

/* `entry` is NULL for an inlined call. */
static void note_spelling(struct attribution *attribution, const struct instance *instance,
			  const struct frame *frame, const struct roster_entry *entry)
{
	if (!g_hash_table_add(attribution->spelled, (char *)instance->name))
		return;

	struct gcc_spelling spelling = {
		.is_label = dwarf_function_has_label(frame->entry),
		.is_plain = !entry && dwarf_function_lacks_symbol(frame->entry),
	};

	if (!entry)
		dwarf_function_variants(frame->entry, spelling.variants);
	else if (entry->own_name != entry->name)
		spelling.file = entry->file;
	if (spelling.file || spelling.variants[0] || spelling.is_label || spelling.is_plain)
		profile_spell(attribution->profile, instance->name, spelling);
}

static struct location locate(const struct attribution *attribution, const struct frame *frame,
			      struct discriminator discriminator, unsigned int first_gcc_to_match)
{
	bool is_matched = !for_gcc(attribution) ||
			  compiler_gcc_version(attribution->reader) >= first_gcc_to_match;

	return (struct location){ (uint16_t)(frame->line - frame->declaration_line),
				  is_matched ? discriminator.base : 0 };
}

static struct discriminator decode(const struct attribution *attribution,
				   const struct function *function, uint32_t raw)
{
	/* A flow-sensitive one can look like a probe's by chance. */
	bool is_probe = attribution->program->probes && discriminator_is_probe(raw);

	return discriminator_decode(raw, function->compiler,
				    attribution->profile->flow_sensitive && !is_probe);
}

/* Returns whether the latest place had another instance there. */
static bool enter_instance(struct attribution *attribution, size_t level, struct location call_site,
			   const char *name)
{
	struct place *place = &attribution->place;
	struct instance **instance = &place->instances[level];

	if (level < place->depth && place->names[level] == name &&
	    (*instance)->call_site.line_offset == call_site.line_offset &&
	    (*instance)->call_site.discriminator == call_site.discriminator)
		return false;
	*instance = level ? profile_callee(attribution->profile, instance[-1], call_site, name)
			  : profile_function(attribution->profile, name);
	place->names[level] = name;
	place->depth = level + 1;
	return true;
}

/* Finds or adds the line of an inline stack in `function`, and makes that the latest place. */
static void enter_stack(struct attribution *attribution, const struct function *function,
			const struct frame *frames, size_t depth)
{
	struct place *place = &attribution->place;
	struct location location = { 0 };
	const struct roster_entry *entry =
		depth ? roster_find(attribution->roster, function) : NULL;

	if (!entry || entry->is_left_out)
		depth = 0;
	for (size_t level = 0; level < depth; level++) {
		if (enter_instance(attribution, level, location,
				   level ? frames[level].name : entry->own_name) &&
		    for_gcc(attribution))
			note_spelling(attribution, place->instances[level], &frames[level],
				      level ? NULL : entry);
		place->instances[level]->declaration_line = frames[level].declaration_line;
		place->discriminator = decode(attribution, function, frames[level].discriminator);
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

	if (!count || !place->line)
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

/* All code of a sampled function gets lines, so that what never ran is known to be cold. */
static void cover_functions(const struct roster *roster, GArray *cold)
{
	ptr_array_for_each(const struct function, function, roster->covered) {
		array_for_each(const struct span, range, function->ranges)
			flow_append(cold, range->start, range->end - 1, 0);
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

		const struct roster_entry *entry = roster_find(attribution->roster, callee);
		struct line *line = reach(attribution, branch->from)->line;

		if (!entry->is_left_out)
			profile_function(profile, entry->own_name)->head += branch->count;
		if (line)
			profile_target(profile, line, entry->name)->count += branch->count;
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

struct profile *attribute_flow(struct roster *roster, const struct flow *flow)
{
	const struct program *program = roster->program;
	g_autoptr(GHashTable) spelled = g_hash_table_new(NULL, NULL);
	g_autoptr(GTree) copies = g_tree_new_full(compare_copies, NULL, g_free, NULL);
	g_autoptr(GArray) code = array_create(struct attributed);
	g_autoptr(GArray) cold = array_create(struct flow_count);
	struct profile *profile = profile_create();
	struct attribution attribution = { program, roster->reader, profile, roster,
					   spelled, copies,	    code };

	profile->flow_sensitive = symbols_have(program->symbols, "__llvm_fs_discriminator__");
	cover_functions(roster, cold);
	if (roster->is_for_probes) {
		probe_counts_add(profile, roster, flow, cold);
	} else {
		flow_visit_instructions(flow, cold, program->code, count_instruction, &attribution);
		gcc_measure_ambiguous_lines(profile, code);
		count_calls(&attribution, flow);
	}
	raise_lines_to_their_calls(profile);
	remove_ambiguous(profile);
	return profile;
}
