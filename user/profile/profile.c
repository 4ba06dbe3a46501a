#include "profile/profile.h"

#include <string.h>

#include "binary/symbols.h"

static int compare_locations(struct location a, struct location b)
{
	return COMPARE(a.line_offset, b.line_offset) ?: COMPARE(a.discriminator, b.discriminator);
}

static int compare_instances(const void *left, const void *right, void *unused)
{
	const struct instance *a = left, *b = right;

	return compare_locations(a->call_site, b->call_site) ?: strcmp(a->name, b->name);
}

static int compare_lines(const void *left, const void *right, void *unused)
{
	const struct line *a = left, *b = right;

	return compare_locations(a->location, b->location);
}

static int compare_targets(const void *left, const void *right, void *unused)
{
	const struct call_target *a = left, *b = right;

	return strcmp(a->name, b->name);
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(a, b);
}

static void line_free(void *pointer)
{
	struct line *line = pointer;

	g_clear_pointer(&line->targets, g_tree_unref);
	g_free(line);
}

static void instance_free(void *pointer)
{
	struct instance *instance = pointer;

	g_tree_unref(instance->lines);
	g_tree_unref(instance->callees);
	g_free(instance);
}

struct profile *profile_create(void)
{
	struct profile *profile = g_new0(struct profile, 1);

	profile->functions = g_tree_new_full(compare_instances, NULL, instance_free, NULL);
	profile->symbol_list = g_tree_new(compare_names);
	profile->gcc_spellings = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
	profile->names = g_string_chunk_new(1 << 16);
	return profile;
}

void profile_destroy(struct profile *profile)
{
	if (!profile)
		return;
	g_tree_unref(profile->functions);
	g_tree_unref(profile->symbol_list);
	g_hash_table_unref(profile->gcc_spellings);
	g_string_chunk_free(profile->names);
	g_free(profile);
}

static struct instance *find_instance(struct profile *profile, GTree *tree,
				      struct location call_site, const char *name)
{
	struct instance key = { .call_site = call_site, .name = name };
	struct instance *instance = g_tree_lookup(tree, &key);

	if (instance)
		return instance;
	instance = g_memdup2(&key, sizeof(key));
	instance->name = g_string_chunk_insert_const(profile->names, name);
	profile->has_unique_names |= !!strstr(name, UNIQUE_SUFFIX);
	instance->lines = g_tree_new_full(compare_lines, NULL, line_free, NULL);
	instance->callees = g_tree_new_full(compare_instances, NULL, instance_free, NULL);
	g_tree_insert(tree, instance, instance);
	return instance;
}

struct instance *profile_function(struct profile *profile, const char *name)
{
	return find_instance(profile, profile->functions, (struct location){ 0 }, name);
}

struct instance *profile_callee(struct profile *profile, struct instance *caller,
				struct location call_site, const char *name)
{
	return find_instance(profile, caller->callees, call_site, name);
}

struct line *profile_line(struct instance *instance, struct location location)
{
	struct line key = { .location = location };
	struct line *line = g_tree_lookup(instance->lines, &key);

	if (!line) {
		line = g_memdup2(&key, sizeof(key));
		g_tree_insert(instance->lines, line, line);
	}
	return line;
}

struct call_target *profile_target(struct profile *profile, struct line *line, const char *name)
{
	struct call_target key = { .name = name };

	if (!line->targets)
		line->targets = g_tree_new_full(compare_targets, NULL, g_free, NULL);

	struct call_target *target = g_tree_lookup(line->targets, &key);

	if (!target) {
		target = g_new0(struct call_target, 1);
		target->name = g_string_chunk_insert_const(profile->names, name);
		g_tree_insert(line->targets, target, target);
	}
	return target;
}

void profile_list_symbol(struct profile *profile, const char *name)
{
	g_tree_insert(profile->symbol_list, g_string_chunk_insert_const(profile->names, name),
		      NULL);
}

static char *keep_name(struct profile *profile, const char *name)
{
	return name ? g_string_chunk_insert_const(profile->names, name) : NULL;
}

void profile_spell(struct profile *profile, const char *name, struct gcc_spelling spelling)
{
	spelling.file = keep_name(profile, spelling.file);
	for (size_t i = 0; i < G_N_ELEMENTS(spelling.variants); i++)
		spelling.variants[i] = keep_name(profile, spelling.variants[i]);
	g_hash_table_insert(profile->gcc_spellings, keep_name(profile, name),
			    g_memdup2(&spelling, sizeof(spelling)));
}

GPtrArray *profile_instances(const struct profile *profile)
{
	GPtrArray *instances = g_ptr_array_new();

	tree_for_each(struct instance, function, profile->functions)
		g_ptr_array_add(instances, function);
	for (unsigned int i = 0; i < instances->len; i++) {
		const struct instance *caller = instances->pdata[i];

		tree_for_each(struct instance, callee, caller->callees)
			g_ptr_array_add(instances, callee);
	}
	return instances;
}

bool profile_has_discriminators(const struct profile *profile)
{
	g_autoptr(GPtrArray) instances = profile_instances(profile);

	ptr_array_for_each(const struct instance, instance, instances) {
		tree_for_each(const struct line, line, instance->lines) {
			if (line->location.discriminator)
				return true;
		}
	}
	return false;
}

void profile_add_instance(struct profile *profile, struct instance *sum,
			  const struct instance *addend, unsigned int depth)
{
	if (sum->checksum && sum->checksum != addend->checksum)
		return;
	sum->checksum = addend->checksum;
	add_count(&sum->decisions, addend->decisions);
	add_count(&sum->blurred_decisions, addend->blurred_decisions);
	add_count(&sum->total, addend->total);
	add_count(&sum->head, addend->head);
	tree_for_each(const struct line, line, addend->lines) {
		struct line *line_sum = profile_line(sum, line->location);

		add_count(&line_sum->count, line->count);
		tree_for_each(const struct call_target, target, line->targets) {
			uint64_t *count = &profile_target(profile, line_sum, target->name)->count;

			add_count(count, target->count);
		}
	}
	if (!depth)
		return;
	tree_for_each(const struct instance, callee, addend->callees)
		profile_add_instance(profile,
				     profile_callee(profile, sum, callee->call_site, callee->name),
				     callee, depth - 1);
}

static void add_spelling(void *name, void *spelling, void *sum)
{
	profile_spell(sum, name, *(const struct gcc_spelling *)spelling);
}

void profile_add(struct profile *sum, const struct profile *addend)
{
	g_hash_table_foreach(addend->gcc_spellings, add_spelling, sum);
	sum->flow_sensitive |= addend->flow_sensitive;
	tree_for_each(const struct instance, function, addend->functions)
		profile_add_instance(sum, profile_function(sum, function->name), function,
				     UINT_MAX);
}

void profile_divide_instance(struct instance *instance, uint64_t divisor)
{
	instance->total = count_divide(instance->total, divisor);
	instance->head = count_divide(instance->head, divisor);
	tree_for_each(struct line, line, instance->lines) {
		line->count = count_divide(line->count, divisor);
		tree_for_each(struct call_target, target, line->targets)
			target->count = count_divide(target->count, divisor);
	}
	tree_for_each(struct instance, callee, instance->callees)
		profile_divide_instance(callee, divisor);
}

void profile_scale(struct profile *profile)
{
	g_autoptr(GPtrArray) instances = profile_instances(profile);
	uint64_t largest = 0;

	ptr_array_for_each(const struct instance, instance, instances) {
		largest = MAX(largest, instance->head);
		tree_for_each(const struct line, line, instance->lines) {
			largest = MAX(largest, line->count);
			tree_for_each(const struct call_target, target, line->targets)
				largest = MAX(largest, target->count);
		}
	}
	if (largest <= PROFILE_MAX_COUNT)
		return;
	tree_for_each(struct instance, function, profile->functions)
		profile_divide_instance(function, (largest - 1) / PROFILE_MAX_COUNT + 1);
}

bool profile_has_counts(const struct profile *profile)
{
	tree_for_each(const struct instance, function, profile->functions) {
		if (function->total)
			return true;
	}
	return false;
}

double instance_own_count(const struct instance *instance)
{
	double sum = 0;

	tree_for_each(const struct line, line, instance->lines)
		sum += (double)line->count;
	return sum;
}
