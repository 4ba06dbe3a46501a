#include "profile/gcc_fit.h"

#include "profile/naming.h"

/* Bounds how many times over the copies can multiply the profile. */
#define MAX_COPIED_DEPTH 16

/* Of a function's conditional jumps, by executions. A judgement from the gain suite. */
#define MAX_BLURRED_PERCENT 30

/* What one counted execution becomes, where a line that never ran gets 1. */
#define COLD_FACTOR 16

struct fitting {
	const struct program *program;
	GHashTable *declaration_lines; /* name to that of its inlined copies; 0 if they differ */
	struct profile *outlined;
};

/* No branch marks an inlined call, so it takes the count of its first line that ran. */
static uint64_t estimate_entries(const struct instance *instance)
{
	uint32_t first = UINT32_MAX;
	uint64_t entries = 0;

	tree_for_each(const struct line, line, instance->lines) {
		if (line->count && line->location.line_offset < first) {
			first = line->location.line_offset;
			entries = line->count;
		}
	}
	tree_for_each(const struct instance, callee, instance->callees) {
		if (callee->total && callee->call_site.line_offset < first)
			return estimate_entries(callee);
	}
	return entries;
}

/*
 * The name under which GCC looks up the function on its own, or NULL if that is not certain. C++
 * functions that are local to a file have only a plain name here, which many can share.
 */
static char *own_name(const struct fitting *fitting, const struct instance *inlined)
{
	const GPtrArray *namesakes = dwarf_index_named(fitting->program->index, inlined->name);

	for (unsigned int i = 0; namesakes && i < namesakes->len; i++) {
		const struct function *function = namesakes->pdata[i];

		if (function->declaration_line == inlined->declaration_line)
			return naming_for_gcc(fitting->program->symbols, function);
	}
	if (namesakes || !g_hash_table_lookup(fitting->declaration_lines, inlined->name))
		return NULL;
	return g_strdup(inlined->name);
}

static void note_declaration(struct fitting *fitting, const struct instance *inlined)
{
	void *line = GUINT_TO_POINTER(inlined->declaration_line), *known;

	if (g_hash_table_lookup_extended(fitting->declaration_lines, inlined->name, NULL, &known) &&
	    known != line)
		line = NULL;
	g_hash_table_insert(fitting->declaration_lines, (char *)inlined->name, line);
}

static void outline(struct fitting *fitting, const struct instance *inlined)
{
	g_autofree char *name = inlined->total ? own_name(fitting, inlined) : NULL;

	if (!name)
		return;

	struct instance *function = profile_function(fitting->outlined, name);

	profile_add_instance(fitting->outlined, function, inlined, MAX_COPIED_DEPTH);
	add_count(&function->head, estimate_entries(inlined));
}

void gcc_outline_inlined_calls(struct profile *profile, const struct program *program)
{
	g_autoptr(GPtrArray) instances = profile_instances(profile);
	g_autoptr(GHashTable) declaration_lines = g_hash_table_new(g_str_hash, g_str_equal);
	auto_ptr(profile) outlined = profile_create();
	struct fitting fitting = { program, declaration_lines, outlined };
	unsigned int first_inlined = g_tree_nnodes(profile->functions);

	for (unsigned int i = first_inlined; i < instances->len; i++)
		note_declaration(&fitting, instances->pdata[i]);
	for (unsigned int i = first_inlined; i < instances->len; i++)
		outline(&fitting, instances->pdata[i]);
	profile_add(profile, outlined);
}

double gcc_remove_blurred_functions(struct profile *profile)
{
	g_autoptr(GSList) blurred = NULL;
	double all = 0, removed = 0;

	tree_for_each(struct instance, function, profile->functions) {
		all += (double)function->total;
		if ((unsigned __int128)function->blurred_decisions * 100 >
		    (unsigned __int128)function->decisions * MAX_BLURRED_PERCENT) {
			blurred = g_slist_prepend(blurred, function);
			removed += (double)function->total;
		}
	}
	for (const GSList *link = blurred; link; link = link->next)
		g_tree_remove(profile->functions, link->data);
	return blurred ? removed / all : 0;
}

void gcc_spell_out_cold_lines(struct profile *profile)
{
	g_autoptr(GPtrArray) instances = profile_instances(profile);

	ptr_array_for_each(struct instance, instance, instances) {
		instance->total = saturating_multiply(instance->total, COLD_FACTOR);
		instance->head = saturating_multiply(instance->head, COLD_FACTOR);
		tree_for_each(struct line, line, instance->lines) {
			line->count = saturating_multiply(line->count, COLD_FACTOR) ?: 1;
			tree_for_each(struct call_target, target, line->targets)
				target->count = saturating_multiply(target->count, COLD_FACTOR);
		}
	}
}
