#include "report/analysis.h"

#include "report/locator.h"

/* How far to look for the line that a branch is on, or leads to. */
#define NEARBY_BYTES 64

struct analyser {
	struct locator locator;
	bool addresses_only;
	GHashTable *conditionals; /* by address: struct branch_site */
	GHashTable *functions;	  /* the struct function that ran */
};

static void site_free(void *pointer)
{
	struct branch_site *site = pointer;

	g_clear_pointer(&site->destinations, g_array_unref);
	g_free(site);
}

/* Clang gives line 0 to code that it has merged, and then that just before it says most. */
static const struct routine_line *line_near(struct locator *locator, uint64_t elf_vaddr)
{
	const struct level own = locator->levels[locator->depth - 1];
	const struct routine_line *line = own.line;
	size_t depth = locator->depth;

	if (line || !locator->is_described)
		return line;
	code_for_each(before, locator->program->code, elf_vaddr - MIN(elf_vaddr, NEARBY_BYTES),
		      elf_vaddr) {
		locator_move(locator, before->elf_vaddr);
		if (locator->depth >= depth && locator->levels[depth - 1].copy == own.copy)
			line = locator->levels[depth - 1].line ?: line;
	}
	return line;
}

static struct branch_site *add_site(struct locator *locator, const struct instruction *instruction)
{
	struct branch_site *site = g_new0(struct branch_site, 1);

	locator_move(locator, instruction->elf_vaddr);
	site->kind = instruction->kind;
	site->position = (struct position){ instruction->elf_vaddr,
					    locator->levels[locator->depth - 1].copy->routine,
					    locator->levels[0].copy->routine,
					    locator->levels[locator->depth - 1].copy };

	const struct routine_line *line = line_near(locator, instruction->elf_vaddr);

	if (line) {
		site->position.file = line->file;
		site->position.line = line->line;
	}
	g_ptr_array_add(locator->analysis->sites, site);
	return site;
}

/*
 * The first line other than the branch's own that the code at `start` reaches, in the same copy of
 * the branch's routine; else the branch's own, or 0 if the code leaves that copy.
 */
static uint32_t line_reached(const struct program *program, uint64_t branch, uint64_t start)
{
	struct frame from[MAX_DWARF_DEPTH], to[MAX_DWARF_DEPTH];
	uint64_t until;
	size_t depth = dwarf_index_frames(program->index, branch, from, &until);
	uint32_t reached = 0;

	code_for_each(instruction, program->code, start, start + NEARBY_BYTES) {
		bool is_inside = dwarf_index_frames(program->index, instruction->elf_vaddr, to,
						    &until) >= depth;

		for (size_t i = 0; is_inside && i < depth; i++)
			is_inside = to[i].name == from[i].name &&
				    (i + 1 == depth || to[i].line == from[i].line);
		if (is_inside && to[depth - 1].line)
			reached = to[depth - 1].line;
		if ((reached && reached != from[depth - 1].line) ||
		    instruction->kind > INSTRUCTION_PADDING)
			break;
	}
	return reached;
}

static void count_conditional(struct analyser *analyser, const struct instruction *instruction,
			      uint64_t count, uint64_t taken)
{
	const struct program *program = analyser->locator.program;
	struct branch_site *site = add_site(&analyser->locator, instruction);

	site->count = count;
	site->taken = taken;
	g_hash_table_insert(analyser->conditionals, &site->position.elf_vaddr, site);
	if (!site->position.line)
		return;
	site->taken_line =
		line_reached(program, instruction->elf_vaddr, instruction_target(instruction));
	site->untaken_line =
		line_reached(program, instruction->elf_vaddr, instruction_end(instruction));
}

/* In each copy, a line runs as often as its hottest instruction. The copies add up. */
static void count_line(struct locator *locator, const struct level *level, uint64_t count)
{
	struct line_part *part = locator_line_part(locator, level);
	bool is_own = level == &locator->levels[locator->depth - 1];

	if (is_own ? part->is_of_own_code && part->count >= count : part->count)
		return;
	level->line->count += count - part->count;
	*part = (struct line_part){ count, is_own };
}

static void note_inlining(struct routine_line *call, struct routine *callee)
{
	callee->inlined_copies++;
	if (!call)
		return;
	if (!call->inlined)
		call->inlined = g_ptr_array_new();
	if (!g_ptr_array_find(call->inlined, callee, NULL))
		g_ptr_array_add(call->inlined, callee);
}

static void count_instruction(struct analyser *analyser, uint64_t elf_vaddr, uint64_t count)
{
	struct locator *locator = &analyser->locator;
	double weight = (double)count;

	locator_move(locator, elf_vaddr);
	locator->analysis->weight += weight;
	locator->levels[locator->depth - 1].copy->routine->self_weight += weight;
	if (locator->is_described) {
		locator->analysis->described_weight += weight;
		g_hash_table_add(analyser->functions,
				 (void *)dwarf_index_function(locator->program->index, elf_vaddr));
	}
	for (size_t i = 0; i < locator->depth; i++) {
		const struct level *level = &locator->levels[i];

		if (i && level->copy->weight == 0)
			note_inlining(level[-1].line, level->copy->routine);
		level->copy->weight += weight;
		if (!level->repeats_routine) {
			level->copy->routine->weight += weight;
			level->copy->routine->inlined_weight += i ? weight : 0;
		}
		if (!level->line || level->repeats_line)
			continue;
		level->line->weight += weight;
		if (analyser->addresses_only)
			level->line->count += count;
		else
			count_line(locator, level, count);
	}
}

/* A conditional jump is taken where a run ends with it. */
static void visit_instruction(void *context, const struct instruction *instruction, uint64_t count,
			      uint64_t ending)
{
	struct analyser *analyser = context;

	count_instruction(analyser, instruction->elf_vaddr, count);
	if (instruction->kind == INSTRUCTION_CONDITIONAL_JUMP && !analyser->addresses_only)
		count_conditional(analyser, instruction, count, ending);
}

static void count_flow(struct analyser *analyser, const GArray *segments,
		       const struct weighted_edges *weighed)
{
	struct locator *locator = &analyser->locator;
	auto_ptr(flow) flow = flow_from_edges(weighed, segments);

	flow_drop_impossible_runs(flow, locator->program->code);
	flow_visit_instructions(flow, NULL, locator->program->code, visit_instruction, analyser);
	array_for_each(const struct flow_count, branch, flow->branches) {
		if (!locator_is_entry(locator, branch->to))
			continue;
		locator_move(locator, branch->to);
		locator->levels[0].copy->routine->entries += branch->count;
	}
}

static void add_destination(struct locator *locator, struct branch_site *site, uint64_t to,
			    uint64_t count)
{
	struct destination added = { .count = count };

	if (to != EDGE_OUTSIDE) {
		locator_move(locator, to);
		added.routine = locator->levels[0].copy->routine;
		if (site->kind != INSTRUCTION_CALL && added.routine == site->position.host &&
		    site->position.line)
			added.line = line_reached(locator->program, site->position.elf_vaddr, to);
	}
	site->count += count;
	/* Edges come by address, so that equal destinations are nearly always neighbours. */
	for (unsigned int i = site->destinations->len; i--;) {
		struct destination *known =
			&g_array_index(site->destinations, struct destination, i);

		if (known->routine != added.routine)
			break;
		if (known->line == added.line) {
			known->count += count;
			return;
		}
	}
	g_array_append_val(site->destinations, added);
}

ORDER_VALUES(hottest_destination_first, struct destination, count, FALLING)

/* The site that `edge`, the first from its address, leaves; NULL if that is of no interest. */
static struct branch_site *site_left_by(struct analyser *analyser, uint64_t from, uint64_t to)
{
	const struct instruction *instruction =
		code_first_in(analyser->locator.program->code, from, from + 1);

	if (!instruction)
		return NULL;
	if (instruction->kind == INSTRUCTION_CONDITIONAL_JUMP)
		return g_hash_table_lookup(analyser->conditionals, &from);

	bool is_indirect_call = instruction->kind == INSTRUCTION_CALL && !instruction->displacement;
	/* Edges out of the binary come last. A jump that has no others is the PLT's. */
	bool is_inner_jump = instruction->kind == INSTRUCTION_INDIRECT_JUMP && to != EDGE_OUTSIDE;

	if (!is_indirect_call && !is_inner_jump)
		return NULL;

	struct branch_site *site = add_site(&analyser->locator, instruction);

	site->destinations = array_create(struct destination);
	return site;
}

static void count_departures(struct analyser *analyser, const GArray *segments,
			     const struct weighted_edges *weighed)
{
	struct analysis *analysis = analyser->locator.analysis;
	struct branch_site *left = NULL;
	uint64_t previous = EDGE_OUTSIDE;

	array_for_each(const struct weighted_edge, item, weighed->edges) {
		uint64_t from = flow_address(segments, item->edge.from);
		uint64_t to = flow_address(segments, item->edge.to);

		if (from == EDGE_OUTSIDE)
			continue;
		if (from != previous)
			left = site_left_by(analyser, from, to);
		previous = from;
		analysis->has_mispredicts |= item->mispredicts > 0;
		if (!left)
			continue;
		left->mispredicts += item->mispredicts;
		left->departures += item->count;
		if (left->destinations)
			add_destination(&analyser->locator, left, to, item->count);
	}
	ptr_array_for_each(const struct branch_site, site, analysis->sites) {
		if (site->destinations)
			g_array_sort(site->destinations, hottest_destination_first);
	}
}

static void note_cold_lines(void *function, void *unused, void *locator)
{
	array_for_each(const struct span, range, ((const struct function *)function)->ranges) {
		for (uint64_t address = range->start; address < range->end;)
			address = locator_note_lines(locator, address);
	}
}

struct analysis *analysis_create(const struct program *program, const GArray *segments,
				 const struct weighted_edges *weighed)
{
	g_autoptr(GHashTable) conditionals = g_hash_table_new(g_int64_hash, g_int64_equal);
	g_autoptr(GHashTable) functions = g_hash_table_new(NULL, NULL);
	struct analysis *analysis = g_new0(struct analysis, 1);
	struct analyser analyser = {
		{ program, analysis }, weighed->addresses_only, conditionals, functions
	};

	analysis->routines = g_ptr_array_new();
	analysis->sites = g_ptr_array_new_with_free_func(site_free);
	analysis->records = locator_create_records();
	analysis->strings = g_string_chunk_new(1 << 16);
	count_flow(&analyser, segments, weighed);
	count_departures(&analyser, segments, weighed);
	g_hash_table_foreach(functions, note_cold_lines, &analyser.locator);
	return analysis;
}

void analysis_destroy(struct analysis *analysis)
{
	if (!analysis)
		return;
	g_ptr_array_unref(analysis->routines);
	g_ptr_array_unref(analysis->sites);
	g_hash_table_unref(analysis->records);
	g_string_chunk_free(analysis->strings);
	g_free(analysis);
}
