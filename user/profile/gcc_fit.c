#include "profile/gcc_fit.h"

#include <string.h>

#include "profile/naming.h"

/* Bounds how many times over the copies can multiply the profile. */
#define MAX_COPIED_DEPTH 16

/* Of a function's conditional jumps, by executions. A judgement from the gain suite. */
#define MAX_BLURRED_PERCENT 30

/* What one counted execution becomes, where a line that never ran gets 1. */
#define COLD_FACTOR 16

struct fitting {
	struct roster *roster;
	GHashTable *declaration_lines; /* name to that of its inlined copies; 0 if they differ */
	struct profile *outlined;
};

uint64_t gcc_estimate_entries(const struct instance *instance)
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
			return gcc_estimate_entries(callee);
	}
	return entries;
}

/*
 * The name under which GCC looks up the function on its own, or NULL if that is not certain. C++
 * functions that are local to a file have only a plain name here, which many can share.
 */
static char *own_name(const struct fitting *fitting, const struct instance *inlined)
{
	const GPtrArray *namesakes =
		dwarf_index_named(fitting->roster->program->index, inlined->name);

	if (naming_is_gcc_lambda(inlined->name))
		return NULL;
	for (unsigned int i = 0; namesakes && i < namesakes->len; i++) {
		const struct function *function = namesakes->pdata[i];

		if (function->declaration_line != inlined->declaration_line)
			continue;

		const struct roster_entry *entry = roster_find(fitting->roster, function);

		return entry->is_left_out ? NULL : g_strdup(entry->name);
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

static void add_copy(struct profile *copies, const char *name, const struct instance *inlined)
{
	struct instance *function = profile_function(copies, name);

	profile_add_instance(copies, function, inlined, MAX_COPIED_DEPTH);
	add_count(&function->head, gcc_estimate_entries(inlined));
}

static void outline(struct fitting *fitting, const struct instance *inlined)
{
	g_autofree char *name = inlined->total ? own_name(fitting, inlined) : NULL;

	if (name)
		add_copy(fitting->outlined, name, inlined);
}

/* Releases 13 to 15 inline a hot call again if the profile has the callee's symbol. */
static bool needs_outline(const struct profile *profile, const struct instance *inlined,
			  struct compiler reader)
{
	const struct gcc_spelling *spelling =
		g_hash_table_lookup(profile->gcc_spellings, inlined->name);

	return gcc_needs_fitting(reader) || (spelling && spelling->is_plain);
}

void gcc_outline_inlined_calls(struct profile *profile, struct roster *roster)
{
	g_autoptr(GPtrArray) instances = profile_instances(profile);
	g_autoptr(GHashTable) declaration_lines = g_hash_table_new(g_str_hash, g_str_equal);
	auto_ptr(profile) outlined = profile_create();
	struct fitting fitting = { roster, declaration_lines, outlined };
	unsigned int first_inlined = g_tree_nnodes(profile->functions);

	for (unsigned int i = first_inlined; i < instances->len; i++)
		note_declaration(&fitting, instances->pdata[i]);
	for (unsigned int i = first_inlined; i < instances->len; i++) {
		if (needs_outline(profile, instances->pdata[i], roster->reader))
			outline(&fitting, instances->pdata[i]);
	}
	profile_add(profile, outlined);
}

/* Releases before 16 keep only the last of the functions that have one stem. */
static void take_in_bodies(struct profile *copies, const struct profile *profile)
{
	tree_for_each(struct instance, copy, copies->functions) {
		g_autofree char *name = naming_stem(copy->name);
		const struct instance *body =
			g_tree_lookup(profile->functions, &(struct instance){ .name = name });

		if (body)
			profile_add_instance(copies, copy, body, UINT_MAX);
	}
}

void gcc_copy_inlined_structors(struct profile *profile, struct compiler reader)
{
	g_autoptr(GPtrArray) instances = profile_instances(profile);
	auto_ptr(profile) copies = profile_create();

	ptr_array_for_each(const struct instance, inlined, instances) {
		const struct gcc_spelling *spelling =
			g_hash_table_lookup(profile->gcc_spellings, inlined->name);

		if (!spelling || !inlined->total)
			continue;
		for (size_t i = 0; i < G_N_ELEMENTS(spelling->variants) && spelling->variants[i];
		     i++) {
			g_autofree char *name =
				g_strconcat(spelling->variants[i], GCC_COPY_SUFFIX, NULL);

			add_copy(copies, name, inlined);
		}
	}
	if (reader.major < FIRST_GCC_WITH_WHOLE_NAMES)
		take_in_bodies(copies, profile);
	profile_add(profile, copies);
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

void gcc_clear_heads_of_regions(struct profile *profile)
{
	tree_for_each(struct instance, function, profile->functions) {
		if (strstr(function->name, "._omp_fn."))
			function->head = 0;
	}
}

void gcc_spell_out_cold_lines(struct profile *profile)
{
	g_autoptr(GPtrArray) instances = profile_instances(profile);

	ptr_array_for_each(struct instance, instance, instances) {
		instance->total = saturating_multiply(instance->total, COLD_FACTOR) ?: 1;
		instance->head = saturating_multiply(instance->head, COLD_FACTOR);
		tree_for_each(struct line, line, instance->lines) {
			line->count = saturating_multiply(line->count, COLD_FACTOR) ?: 1;
			tree_for_each(struct call_target, target, line->targets)
				target->count = saturating_multiply(target->count, COLD_FACTOR);
		}
	}
}
