#include "export/shapes.h"

#include <string.h>

/* The rest is spread over so many functions that they would double the manifest. */
#define DESCRIBED_SHARE 0.995
#define MAX_DESCRIBED 20000

struct heat {
	const char *name;
	double count;
};

static int compare_hottest_first(const void *left, const void *right)
{
	const struct heat *a = *(void *const *)left, *b = *(void *const *)right;

	return COMPARE(b->count, a->count) ?: strcmp(a->name, b->name);
}

/* A caller has the counts that are inlined into it too, since they depend on its lines. */
static double add_heat(GHashTable *by_name, GPtrArray *all, const struct instance *instance)
{
	struct heat *heat = g_hash_table_lookup(by_name, instance->name);
	double count = instance_own_count(instance);

	if (!heat) {
		heat = g_memdup2(&(struct heat){ instance->name }, sizeof(*heat));
		g_hash_table_insert(by_name, (char *)instance->name, heat);
		g_ptr_array_add(all, heat);
	}

	tree_for_each(const struct instance, callee, instance->callees)
		count += add_heat(by_name, all, callee);
	heat->count += count;
	return count;
}

json_t *shapes_describe(const char *binary_name, const struct profile *profile,
			const struct outline *outline)
{
	g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GPtrArray) all = owning_list_create();
	json_t *functions = json_object();
	double total = 0, left_out = 0;

	tree_for_each(const struct instance, function, profile->functions)
		total += add_heat(by_name, all, function);
	g_ptr_array_sort(all, compare_hottest_first);

	unsigned int described = all->len;

	for (; described; described--) {
		left_out += ((const struct heat *)all->pdata[described - 1])->count;
		if (described <= MAX_DESCRIBED && left_out > (1 - DESCRIBED_SHARE) * total)
			break;
	}
	for (unsigned int i = 0; i < described; i++) {
		const char *name = ((const struct heat *)all->pdata[i])->name;
		const struct outlined *function = outline_find_profiled(outline, name);
		g_autofree char *text = function ? outlined_to_text(function) : NULL;

		if (text)
			json_object_set_new(functions, name, json_string(text));
	}
	return json_pack("{s:o, s:o}", "name", json_text(binary_name), "functions", functions);
}

void shapes_read(const json_t *element, struct outline *outline)
{
	const char *name;
	json_t *text;

	json_object_foreach(json_object_get(element, "functions"), name, text)
		outline_add_text(outline, name, json_string_value(text));
}
