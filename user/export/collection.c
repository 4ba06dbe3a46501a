#include "export/collection.h"

#include <string.h>

#include "base/demangle.h"
#include "base/wording.h"
#include "binary/loan.h"
#include "export/carry.h"
#include "export/libraries.h"
#include "export/probe_sum.h"
#include "export/shapes.h"

/* Of a binary's counts. With less, a few names may have matched by chance. */
#define LEAST_TO_FOLLOW 0.1

/* Of different functions with one name, one that has this share of their counts keeps its own. */
#define DOMINANT_SHARE 0.9
#define NOTABLE_SHARE 0.01

/* The releases of one program or library. With counts of lines, only those for one architecture. */
struct series {
	const struct build *first;
	struct series *leader;	 /* of another architecture, which this will join; or NULL */
	struct outline *outline; /* of `first`; empty if it is not needed */
	bool outline_is_whole;
	struct profile *profile;
};

struct collection {
	const struct export_options *options;
	const struct listener *listener;
	bool has_several_builds;
	bool has_one_program_build;
	bool has_several_architectures;
	GPtrArray *all;		/* struct series */
	GHashTable *by_name;	/* from library_lasting_name() to those */
	struct outline *newest; /* of the new binaries, once the counts follow them */
	GHashTable *dropped;	/* the names of functions whose only counts did not fit, as a set */
};

static void series_free(void *pointer)
{
	struct series *series = pointer;

	outline_destroy(series->outline);
	profile_destroy(series->profile);
	g_free(series);
}

struct collection *collection_create(const GPtrArray *builds, const struct export_options *options,
				     const struct listener *listener)
{
	const struct build *first = builds->pdata[0];
	unsigned int programs = 0;
	bool has_several_architectures = false;

	ptr_array_for_each(const struct build, build, builds) {
		programs += build->counts->is_program;
		has_several_architectures |=
			build != first && build->binary->arch != first->binary->arch;
	}

	struct collection collection = { options,
					 listener,
					 builds->len > 1,
					 programs == 1,
					 has_several_architectures,
					 g_ptr_array_new_with_free_func(series_free),
					 string_map_create((GDestroyNotify)g_ptr_array_unref),
					 .dropped = string_set_create() };

	return g_memdup2(&collection, sizeof(collection));
}

void collection_destroy(struct collection *collection)
{
	if (!collection)
		return;
	g_ptr_array_unref(collection->all);
	g_hash_table_unref(collection->by_name);
	g_hash_table_unref(collection->dropped);
	outline_destroy(collection->newest);
	g_free(collection);
}

/* A new release may come in a new directory, but then it brings a new build of the program. */
static bool is_release_of(const struct collection *collection, const struct counts *a,
			  const struct counts *b)
{
	g_autofree char *one = g_path_get_dirname(a->path), *other = g_path_get_dirname(b->path);

	return !collection->has_one_program_build || !strcmp(one, other) ||
	       !counts_overlap_in_time(a, b);
}

/* `arch` is NULL if any will do. */
static struct series *find_series(const struct collection *collection, const char *name,
				  const struct counts *counts, const struct arch *arch)
{
	const GPtrArray *named = g_hash_table_lookup(collection->by_name, name);

	for (unsigned int i = 0; named && i < named->len; i++) {
		struct series *series = named->pdata[i];

		if (is_release_of(collection, series->first->counts, counts) &&
		    (!arch || series->first->binary->arch == arch))
			return series;
	}
	return NULL;
}

/* An older release may have run functions that the first did not. */
static bool complete_outline(const struct collection *collection, struct series *series,
			     bool for_gcc, GError **error)
{
	auto_ptr(loan) loan = NULL;

	series->outline_is_whole = series->outline_is_whole ||
				   (binary_borrow_files(series->first->binary, &loan, error) &&
				    outline_add(series->outline, series->first->binary, for_gcc,
						collection->options->threads, error));
	return series->outline_is_whole;
}

static bool has_new_binaries(const struct collection *collection)
{
	return collection->options->new_binaries && collection->options->new_binaries->len;
}

static struct outline *create_outline(const struct collection *collection)
{
	struct outline *outline = outline_create();

	if (collection->has_several_architectures || has_new_binaries(collection))
		outline_note_sources(outline);
	return outline;
}

static bool make_profile(const struct collection *collection, const struct build *build,
			 struct symbolizer *symbolizer, struct compiler reader,
			 struct profile **profile, GError **error)
{
	const struct series *first = collection->all->len ? collection->all->pdata[0] : NULL;
	bool may_have_probes = compiler_is_llvm(reader) && !collection->options->no_probes;

	if (first ? first->profile->has_probes
		  : may_have_probes && symbolizer_has_probes(symbolizer))
		return symbolizer_probe_profile(symbolizer, reader, profile, error);
	if (!first && may_have_probes && symbolizer_program(symbolizer)->probes)
		tell_warning(collection->listener,
			     "the profile counts lines, because most counts of %s are in code "
			     "without pseudo-probes. Build all of it with " PROBE_FLAG ", or none.",
			     build->binary->path);
	return symbolizer_profile(symbolizer, reader, profile, error);
}

bool collection_add(struct collection *collection, const struct build *build,
		    struct symbolizer *symbolizer, struct compiler reader, GError **error)
{
	auto_ptr(profile) profile = NULL;
	auto_ptr(outline) outline = create_outline(collection);
	g_autofree char *name = library_lasting_name(build->counts->path);
	struct series *leader = find_series(collection, name, build->counts, NULL);
	struct series *series =
		leader && leader->profile->has_probes
			? leader
			: find_series(collection, name, build->counts, build->binary->arch);
	const struct series *first = collection->all->len ? collection->all->pdata[0] : NULL;
	bool for_gcc = reader.kind == COMPILER_GCC;

	if (!make_profile(collection, build, symbolizer, reader, &profile, error) ||
	    (series && !profile->has_probes &&
	     !complete_outline(collection, series, for_gcc, error)))
		return false;
	if (first && first->profile->flow_sensitive != profile->flow_sensitive)
		tell_warning(collection->listener,
			     "%s (build id %s) and the binaries before it differ in "
			     "-enable-fs-discriminator, which blurs the counts within lines. Leave "
			     "out one kind, as with --since.",
			     build->binary->path, build->binary->build_id);
	if (collection->options->wants_shapes || collection->has_several_builds ||
	    has_new_binaries(collection))
		outline_add_sampled(outline, symbolizer_program(symbolizer),
				    symbolizer_flow(symbolizer), for_gcc);
	if (series && profile->has_probes) {
		probe_sum_add(series->profile, profile, collection->dropped);
	} else if (series) {
		carry_counts(profile, outline, series->outline, false);
		profile_add(series->profile, profile);
	} else {
		series = g_new(struct series, 1);
		*series = (struct series){ build, leader, g_steal_pointer(&outline), false,
					   g_steal_pointer(&profile) };
		g_ptr_array_add(collection->all, series);
		string_map_append(collection->by_name, name, series);
	}
	if (collection->options->symbol_list)
		symbolizer_list_symbols(symbolizer, (first ?: series)->profile);
	return true;
}

static bool lacks_architecture(const GPtrArray *binaries, const struct arch *arch)
{
	ptr_array_for_each(const struct binary, binary, binaries) {
		if (binary->arch == arch)
			return false;
	}
	return true;
}

/* Probes need no moving. The compiler finds them by their numbers, and salvages the rest. */
static bool follow_new_binaries(struct collection *collection, struct compiler reader,
				GError **error)
{
	const struct export_options *options = collection->options;
	double most_kept = -1;

	collection->newest = create_outline(collection);
	for (unsigned int i = options->opened_binaries->len; i < options->new_binaries->len; i++) {
		struct binary *binary;

		if (!binary_open(options->new_binaries->pdata[i], &binary, error))
			return false;
		g_ptr_array_add(options->opened_binaries, binary);
	}
	ptr_array_for_each(struct binary, binary, options->opened_binaries) {
		if (!outline_add(collection->newest, binary, reader.kind == COMPILER_GCC,
				 options->threads, error))
			return false;
	}
	ptr_array_for_each(struct series, series, collection->all) {
		double kept = carry_known_share(series->profile, collection->newest);

		if (series->profile->has_probes)
			tell_info(
				collection->listener,
				"the counts of %s are of pseudo-probes, which --for need not move.",
				series->first->binary->path);
		else
			carry_counts(series->profile, series->outline, collection->newest,
				     lacks_architecture(options->opened_binaries,
							series->first->binary->arch));
		most_kept = MAX(most_kept, kept);
		if (kept < LEAST_TO_FOLLOW)
			tell_warning(collection->listener,
				     "only %s of the counts of %s are for code that --for has. "
				     "Repeat --for for each binary.",
				     words_for_share(kept).text, series->first->binary->path);
	}
	return most_kept < 0 || most_kept >= LEAST_TO_FOLLOW ||
	       fail_with(error, "--for names another program, or one that has changed too much. "
				"Name a new build of the recorded program, or record this one.");
}

/* The outline gets the lines of both, or the profile would seem stale to one of the builds. */
static bool follow_leader(const struct collection *collection, struct series *series,
			  struct compiler reader, GError **error)
{
	bool for_gcc = reader.kind == COMPILER_GCC;

	if (!complete_outline(collection, series->leader, for_gcc, error) ||
	    !complete_outline(collection, series, for_gcc, error))
		return false;
	carry_counts(series->profile, series->outline, series->leader->outline, true);
	outline_add_port(series->leader->outline, series->outline);
	return true;
}

bool collection_follow(struct collection *collection, struct compiler reader, GError **error)
{
	if (has_new_binaries(collection) && !follow_new_binaries(collection, reader, error))
		return false;
	for (unsigned int i = collection->all->len; i--;) {
		struct series *series = collection->all->pdata[i];

		if (!series->leader)
			continue;
		if (!collection->newest && !follow_leader(collection, series, reader, error))
			return false;
		profile_add(series->leader->profile, series->profile);
		g_ptr_array_remove_index(collection->all, i);
	}
	g_hash_table_remove_all(collection->by_name); /* some of its series are gone */
	return true;
}

static struct instance *function_in(const struct series *series, const char *name)
{
	return g_tree_lookup(series->profile->functions, &(struct instance){ .name = name });
}

/* C++ allows only one definition of a name that is visible outside its file. */
static bool are_one_function(const char *name, const GPtrArray *owners)
{
	const struct outlined *first =
		outline_find_profiled(((const struct series *)owners->pdata[0])->outline, name);

	ptr_array_for_each(const struct series, series, owners) {
		if (function_in(series, name)->checksum !=
		    function_in(owners->pdata[0], name)->checksum)
			return false;
	}
	if (g_str_has_prefix(name, "_Z") && !g_str_has_prefix(name, "_ZL") &&
	    !strstr(name, "_GLOBAL__N_"))
		return true;
	ptr_array_for_each(const struct series, series, owners) {
		if (!outlined_equal(first, outline_find_profiled(series->outline, name)))
			return false;
	}
	return true;
}

/* Returns the total of those that it removed. */
static double keep_dominant(const struct collection *collection, const char *name,
			    const GPtrArray *owners)
{
	double all = 0, removed = 0;

	ptr_array_for_each(const struct series, series, owners)
		all += (double)function_in(series, name)->total;
	ptr_array_for_each(const struct series, series, owners) {
		struct instance *function = function_in(series, name);

		if ((double)function->total >= DOMINANT_SHARE * all)
			continue;
		removed += (double)function->total;
		g_tree_remove(series->profile->functions, function);
	}
	/* A listed function without counts is taken for cold. */
	g_tree_remove(((struct series *)collection->all->pdata[0])->profile->symbol_list, name);
	return removed;
}

/* As the entry points of plug-ins have. The compiler would give each of them the sum. */
static void separate_namesakes(const struct collection *collection)
{
	g_autoptr(GHashTable) owners = string_map_create((GDestroyNotify)g_ptr_array_unref);
	g_autoptr(GPtrArray) shared = g_ptr_array_new();
	double total = 0, removed = 0, most = 0;
	const char *example = NULL;

	ptr_array_for_each(struct series, series, collection->all) {
		tree_for_each(const struct instance, function, series->profile->functions) {
			total += (double)function->total;
			string_map_append(owners, function->name, series);
			if (((const GPtrArray *)g_hash_table_lookup(owners, function->name))->len ==
			    2)
				g_ptr_array_add(shared, (char *)function->name);
		}
	}
	ptr_array_for_each(const char, name, shared) {
		const GPtrArray *its = g_hash_table_lookup(owners, name);
		double lost =
			are_one_function(name, its) ? 0 : keep_dominant(collection, name, its);

		removed += lost;
		example = lost > most ? name : example;
		most = MAX(most, lost);
	}
	if (!example || removed < NOTABLE_SHARE * total)
		return;

	g_autofree char *shown = demangle(example);

	tell_warning(collection->listener,
		     "functions with %.0f%% of the counts are left out, such as %s, because "
		     "several binaries have different functions of that name. Give each binary its "
		     "own profile, with --binary.",
		     100 * removed / total, shown);
}

static void unlist(void *name, void *unused, void *profile)
{
	g_tree_remove(((struct profile *)profile)->symbol_list, name);
}

struct profile *collection_sum(struct collection *collection, json_t *shapes)
{
	struct profile *sum = NULL;

	if (collection->all->len > 1)
		separate_namesakes(collection);
	ptr_array_for_each(struct series, series, collection->all) {
		if (collection->options->wants_shapes)
			json_array_append_new(
				shapes,
				shapes_describe(basename(series->first->counts->path),
						series->profile,
						collection->newest && !series->profile->has_probes
							? collection->newest
							: series->outline));
		if (sum)
			profile_add(sum, series->profile);
		else
			sum = g_steal_pointer(&series->profile);
	}
	if (sum)
		g_hash_table_foreach(collection->dropped, unlist, sum);
	return sum;
}
