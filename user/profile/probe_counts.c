#include "profile/probe_counts.h"

#include "profile/naming.h"

struct counted {
	uint64_t elf_vaddr;
	uint64_t count;
};

struct tally {
	struct profile *profile;
	const struct program *program;
	const GArray *branches;
	GArray *instructions;	/* struct counted, by address: all that ran or are cold */
	GHashTable *calls_seen; /* the first struct flow_count from each call, as a set */
	const struct probed_body *body;
};

static void note_instruction(void *instructions, const struct instruction *instruction,
			     uint64_t count, uint64_t ending)
{
	g_array_append_vals(instructions, &(struct counted){ instruction->elf_vaddr, count }, 1);
}

/* In an array that is ordered by the address with which its elements start. NULL if there is none.
 */
static const void *first_in(const GArray *array, uint64_t start, uint64_t end)
{
	size_t index = address_lower_bound(array, start);

	if (index == array->len)
		return NULL;

	const void *element = array->data + index * g_array_get_element_size((GArray *)array);

	return address_compare(element, &end) < 0 ? element : NULL;
}

static struct instance *reach(struct profile *profile, struct probe_scope *scope)
{
	if (scope->memo)
		return scope->memo;

	const char *name = scope->function->name;
	struct instance *instance =
		scope->caller ? profile_callee(profile, reach(profile, scope->caller),
					       (struct location){ scope->call_index }, name)
			      : profile_function(profile, name);

	instance->checksum = scope->function->checksum;
	scope->memo = instance;
	return instance;
}

/* The name of the function that starts at the address, or NULL. */
static const char *find_callee(const struct program *program, uint64_t elf_vaddr)
{
	const struct function *function = dwarf_index_function(program->index, elf_vaddr);
	const struct probed_body *body = probes_body_at(program->probes, elf_vaddr);

	/* Without -fdebug-info-for-profiling, the debug info has no such name. */
	if (body && (!function || !probes_function(program->probes, function->name)))
		return body->start == elf_vaddr ? body->function->name : NULL;
	return function && naming_is_llvm_entry(program->symbols, program->index, function,
						elf_vaddr)
		       ? function->name
		       : NULL;
}

static void count_calls(struct tally *tally, const struct probe *probe)
{
	const struct flow_count *branch =
		first_in(tally->branches, probe->elf_vaddr, probe->elf_vaddr + 1);

	if (!branch || !g_hash_table_add(tally->calls_seen, (void *)branch))
		return;

	const struct flow_count *last =
		&g_array_index(tally->branches, struct flow_count, tally->branches->len - 1);

	for (; branch <= last && branch->from == probe->elf_vaddr; branch++) {
		const char *callee = find_callee(tally->program, branch->to);

		if (!callee)
			continue;

		struct line *line = profile_line(reach(tally->profile, probe->scope),
						 (struct location){ probe->index });

		add_count(&profile_target(tally->profile, line, callee)->count, branch->count);
	}
}

static bool is_in_ambiguous_function(const struct probe_scope *scope)
{
	while (scope->caller)
		scope = scope->caller;
	return scope->function->is_ambiguous;
}

/* Each copy of a probe stands for some executions of its block, so they add up. */
static void count_probe(void *context, const struct probe *probe)
{
	struct tally *tally = context;

	/* A last block without instructions has the address of the next function. */
	if (probe->elf_vaddr < tally->body->start || probe->elf_vaddr >= tally->body->end)
		return;
	if (is_in_ambiguous_function(probe->scope))
		return;
	if (probe->is_call)
		count_calls(tally, probe);

	const struct counted *counted =
		first_in(tally->instructions, probe->elf_vaddr, probe->elf_vaddr + 1);

	if (!counted)
		return;

	struct instance *instance = reach(tally->profile, probe->scope);
	struct location location = { probe->index, probe->discriminator };

	add_count(&profile_line(instance, location)->count, counted->count);
	if (probe->index == ENTRY_PROBE && !probe->scope->caller)
		add_count(&instance->head, counted->count);
	for (const struct probe_scope *scope = probe->scope; scope; scope = scope->caller)
		add_count(&((struct instance *)scope->memo)->total, counted->count);
}

static bool may_call(const struct instruction *instruction, const struct probed_body *body)
{
	uint64_t target = instruction_target(instruction);

	return instruction->kind == INSTRUCTION_CALL ||
	       instruction->kind == INSTRUCTION_INDIRECT_JUMP ||
	       (instruction->kind == INSTRUCTION_JUMP &&
		(target <= body->start || target >= body->end));
}

/* LLVM makes the probe of a call from its discriminator, and from those of the calls around it. */
static void count_call_by_debug_info(struct tally *tally, uint64_t elf_vaddr)
{
	const struct program *program = tally->program;
	struct frame frames[MAX_DWARF_DEPTH];
	struct probe_scope scopes[MAX_DWARF_DEPTH];
	struct probe probe = { elf_vaddr, .is_call = true };
	uint64_t until;
	size_t depth = dwarf_index_frames(program->index, elf_vaddr, frames, &until);

	for (size_t level = 0; level < depth; level++) {
		scopes[level] = (struct probe_scope){ probe.scope,
						      level ? probes_function(program->probes,
									      frames[level].name)
							    : tally->body->function,
						      probe.index };
		if (!scopes[level].function || !discriminator_is_probe(frames[level].discriminator))
			return;
		probe.scope = &scopes[level];
		probe.index = discriminator_probe_index(frames[level].discriminator);
	}
	if (depth)
		count_probe(tally, &probe);
}

static void count_body(struct tally *tally, const struct probed_body *body)
{
	const struct program *program = tally->program;

	tally->body = body;
	probes_visit(program->probes, body, count_probe, tally);
	/* Without them a compiler could promote no indirect call. */
	if (program->probes->has_calls || body != probes_body_at(program->probes, body->start))
		return;
	code_for_each(instruction, program->code, body->start, body->end) {
		if (may_call(instruction, body))
			count_call_by_debug_info(tally, instruction->elf_vaddr);
	}
}

/* Probes need no more than a symbol, and some functions have no more. */
static void cover_undescribed(const struct program *program, const struct flow *flow, GArray *cold)
{
	const struct probed_body *latest = NULL;

	array_for_each(const struct flow_count, run, flow->runs) {
		const struct probed_body *body = probes_body_at(program->probes, run->from);

		if (!body || body == latest || dwarf_index_function(program->index, body->start))
			continue;
		flow_append(cold, body->start, body->end - 1, 0);
		latest = body;
	}
}

static const struct probed_function *function_at(const struct program *program, uint64_t elf_vaddr)
{
	const struct function *function = dwarf_index_function(program->index, elf_vaddr);
	const struct probed_function *named =
		function ? probes_function(program->probes, function->name) : NULL;
	const struct probed_body *body = named ? NULL : probes_body_at(program->probes, elf_vaddr);
	bool is_padding = body && !function && dwarf_index_function(program->index, body->start);

	return body && !is_padding ? body->function : named;
}

/* The struct probed_function that ran on their own, as a set. Stray probes of others mislead. */
static GHashTable *find_reached(const struct program *program, const struct flow *flow)
{
	GHashTable *reached = g_hash_table_new(NULL, NULL);

	array_for_each(const struct flow_count, run, flow->runs)
		g_hash_table_add(reached, (void *)function_at(program, run->from));
	array_for_each(const struct flow_count, branch, flow->branches) {
		g_hash_table_add(reached, (void *)function_at(program, branch->from));
		g_hash_table_add(reached, (void *)function_at(program, branch->to));
	}
	return reached;
}

void probe_counts_add(struct profile *profile, struct roster *roster, const struct flow *flow,
		      GArray *cold)
{
	const struct program *program = roster->program;
	g_autoptr(GArray) instructions = array_create(struct counted);
	g_autoptr(GHashTable) calls_seen = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) reached = find_reached(program, flow);
	struct tally tally = { profile, program, flow->branches, instructions, calls_seen };

	profile->has_probes = true;
	cover_undescribed(program, flow, cold);
	flow_visit_instructions(flow, cold, program->code, note_instruction, instructions);
	array_for_each(const struct probed_body, body, program->probes->bodies) {
		if (g_hash_table_contains(reached, body->function) &&
		    (first_in(instructions, body->start, body->end) ||
		     first_in(flow->branches, body->start, body->end)))
			count_body(&tally, body);
	}
}
