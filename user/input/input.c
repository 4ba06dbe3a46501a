#include "input/input.h"

#include "input/search.h"
#include "store/copies.h"
#include "store/summing.h"

struct input *input_create(const struct input_options *options, const struct listener *listener)
{
	struct input input = { options, listener, g_ptr_array_new_with_free_func(counts_free),
			       store_find_around((const char *const *)options->names->pdata,
						 options->names->len) };

	input.copies = binary_copies_list(input.stores);
	input.libraries = g_ptr_array_new_with_free_func(counts_free);
	input.named_ids = string_map_create(g_free);
	return g_memdup2(&input, sizeof(input));
}

void input_destroy(struct input *input)
{
	if (!input)
		return;
	g_ptr_array_unref(input->sums);
	g_ptr_array_unref(input->libraries);
	g_ptr_array_unref(input->stores);
	g_hash_table_unref(input->copies);
	g_hash_table_unref(input->named_ids);
	g_free(input);
}

static void forget_sums(void *input)
{
	g_ptr_array_set_size(((struct input *)input)->sums, 0);
	g_ptr_array_set_size(((struct input *)input)->libraries, 0);
}

static bool sum_build(void *context, GPtrArray *entries, GError **error)
{
	const struct input *input = context;
	const struct summing summing = { input->options->threads,
					 input->options->filter.half_life_ns };
	struct counts *sum =
		counts_create(((struct catalog_entry *)entries->pdata[0])->build_id, "");

	g_ptr_array_add(((struct catalog_entry *)entries->pdata[0])->is_companion ? input->libraries
										  : input->sums,
			sum);
	return summing_add_weighed(&summing, entries, sum, error);
}

bool input_open(const struct input_options *options, const GPtrArray *names,
		const struct listener *listener, struct input **result, GError **error)
{
	auto_ptr(input) input = input_create(options, listener);
	g_autoptr(GPtrArray) below = g_ptr_array_new_with_free_func(store_free);
	const struct search search = { names,
				       &options->filter,
				       listener,
				       .binaries = options->binaries,
				       .stores = below,
				       .start = forget_sums,
				       .visit = sum_build,
				       .context = input };

	if (!search_run(&search, error))
		return false;
	g_ptr_array_extend_and_steal(input->stores, g_steal_pointer(&below));
	g_hash_table_unref(input->copies);
	input->copies = binary_copies_list(input->stores);
	*result = g_steal_pointer(&input);
	return true;
}

bool input_open_one(const struct input_options *options, const char *name,
		    const struct listener *listener, struct input **result, GError **error)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new();

	g_ptr_array_add(names, (char *)name);
	return input_open(options, names, listener, result, error);
}
