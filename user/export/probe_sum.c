#include "export/probe_sum.h"

/* Clang judges a function by one checksum, and then trusts all of its inlined copies. */
struct summing {
	struct profile *sum;
	GHashTable
		*newest; /* from a name to an instance of it, before the older release was added */
};

static bool fits(const struct summing *summing, const struct instance *older)
{
	const struct instance *newest = g_hash_table_lookup(summing->newest, older->name);

	return !newest || newest->checksum == older->checksum;
}

static void multiply(uint64_t *count, double factor)
{
	double product = (double)*count * factor;

	*count = product < 0x1p64 ? (uint64_t)product : UINT64_MAX;
}

static void multiply_instance(struct instance *instance, double factor)
{
	multiply(&instance->total, factor);
	multiply(&instance->head, factor);
	tree_for_each(struct line, line, instance->lines) {
		multiply(&line->count, factor);
		tree_for_each(struct call_target, target, line->targets)
			multiply(&target->count, factor);
	}
	tree_for_each(struct instance, callee, instance->callees)
		multiply_instance(callee, factor);
}

/* Otherwise a function would seem cold beside the others just because it was edited. */
static bool lend_heat(GTree *successors, const struct instance *older)
{
	struct instance *successor = g_tree_lookup(successors, older);

	if (!successor || !successor->total)
		return false;
	multiply_instance(successor, 1 + (double)older->total / (double)successor->total);
	return true;
}

static void add_instance(const struct summing *summing, struct instance *sum,
			 const struct instance *older)
{
	profile_add_instance(summing->sum, sum, older, 0);
	tree_for_each(const struct instance, callee, older->callees) {
		if (fits(summing, callee))
			add_instance(
				summing,
				profile_callee(summing->sum, sum, callee->call_site, callee->name),
				callee);
		else
			lend_heat(sum->callees, callee);
	}
}

void probe_sum_add(struct profile *sum, const struct profile *older, GHashTable *dropped)
{
	g_autoptr(GPtrArray) instances = profile_instances(sum);
	g_autoptr(GHashTable) newest = g_hash_table_new(g_str_hash, g_str_equal);
	const struct summing summing = { sum, newest };

	ptr_array_for_each(struct instance, instance, instances)
		g_hash_table_insert(newest, (char *)instance->name, instance);
	sum->flow_sensitive |= older->flow_sensitive;
	tree_for_each(const struct instance, function, older->functions) {
		if (fits(&summing, function))
			add_instance(&summing, profile_function(sum, function->name), function);
		else if (!lend_heat(sum->functions, function))
			g_hash_table_add(dropped, g_strdup(function->name));
	}
}
