#include "profile/gcc_ambiguous_lines.h"

#include "binary/span.h"

/* A smaller difference within a line does not mislead. */
#define SHORTFALL_ONE_IN 3
/* Keeps the search linear, however many jumps share a long block. */
#define MAX_BLOCK_LENGTH 64

/* Whether the block at `start` holds more of `line`, and runs less often than the line says. */
static bool is_rarer_part(const GArray *code, uint64_t start, const struct line *line)
{
	const struct attributed *all = (const struct attributed *)code->data;
	size_t first = address_lower_bound(code, start);

	for (size_t i = first; i < MIN(code->len, first + MAX_BLOCK_LENGTH); i++) {
		enum instruction_kind kind = all[i].instruction->kind;

		if (all[i].elf_vaddr != start || all[i].count != all[first].count)
			break;
		if (all[i].line == line && kind != INSTRUCTION_PADDING)
			return all[i].count < line->count - line->count / SHORTFALL_ONE_IN;
		if (kind > INSTRUCTION_PADDING && kind != INSTRUCTION_CALL)
			break;
		start = instruction_end(all[i].instruction);
	}
	return false;
}

static bool is_decision(const struct attributed *item)
{
	return item->count && item->instruction->kind == INSTRUCTION_CONDITIONAL_JUMP;
}

static bool is_indirect_call(const struct instruction *instruction)
{
	return instruction->kind == INSTRUCTION_CALL && !instruction->displacement;
}

static void add_callees(struct instance *instance)
{
	tree_for_each(struct instance, callee, instance->callees) {
		add_callees(callee);
		add_count(&instance->decisions, callee->decisions);
		add_count(&instance->blurred_decisions, callee->blurred_decisions);
	}
}

void gcc_measure_ambiguous_lines(struct profile *profile, const GArray *code)
{
	g_autoptr(GHashTable) blurred = g_hash_table_new(NULL, NULL);

	array_for_each(const struct attributed, item, code) {
		if (is_decision(item) &&
		    (is_rarer_part(code, instruction_end(item->instruction), item->line) ||
		     is_rarer_part(code, instruction_target(item->instruction), item->line)))
			g_hash_table_add(blurred, (void *)item->line);
	}
	/* A build with a profile tests for such a call's usual target; the source does not. */
	array_for_each(const struct attributed, item, code) {
		if (is_indirect_call(item->instruction))
			g_hash_table_remove(blurred, item->line);
	}
	array_for_each(const struct attributed, item, code) {
		struct instance *instance = item->instance;

		if (!is_decision(item))
			continue;
		add_count(&instance->decisions, item->count);
		if (g_hash_table_contains(blurred, item->line))
			add_count(&instance->blurred_decisions, item->count);
	}
	tree_for_each(struct instance, function, profile->functions)
		add_callees(function);
}
