#include "toolchain/coverage.h"

#include <string.h>

#include "base/json.h"
#include "diff/go_match.h"
#include "diff/match.h"
#include "dwarf/definitions.h"
#include "export/libraries.h"
#include "profile/naming.h"

/* The units that have left no object to read, and so are looked for in what was linked. */
struct wanted {
	GHashTable *paths; /* of their sources, by base name */
	bool maps_paths;
};

static bool any_unit(void *unused, const char *name)
{
	return true;
}

static bool is_wanted(void *context, const char *unit_name)
{
	const struct wanted *wanted = context;
	/* rustc adds the name of its code generation unit. */
	g_autofree char *source = g_strndup(
		unit_name, (strstr(unit_name, "/@/") ?: strchr(unit_name, 0)) - unit_name);
	g_autofree char *ending = g_canonicalize_filename(source, "/");
	const GPtrArray *paths = g_hash_table_lookup(wanted->paths, basename(ending));

	for (unsigned int i = 0; paths && i < paths->len; i++) {
		if (wanted->maps_paths || g_str_has_suffix(paths->pdata[i], ending))
			return true;
	}
	return false;
}

/* False if units are left that nothing tells about. */
static bool collect_names(const struct ledger *ledger, GHashTable *names)
{
	g_autoptr(GHashTable) paths = string_map_create((GDestroyNotify)g_ptr_array_unref);
	struct wanted wanted = { paths, ledger->maps_paths };
	bool has_read_binary = false, has_read_object = false, has_all_objects = true;

	array_for_each(const struct compiled_unit, unit, ledger->units) {
		const struct source_file *source = &unit->source;

		if (!unit->profile)
			continue;
		has_all_objects &= source->object && !access(source->object, R_OK);
		if (source->object && definitions_collect(source->object, any_unit, NULL, names))
			has_read_object = true;
		else
			string_map_append(paths, basename(source->path), source->path);
	}
	if (!g_hash_table_size(paths))
		return true;
	ptr_array_for_each(const char, path, ledger->linked)
		has_read_binary |= definitions_collect(path, is_wanted, &wanted, names);
	/* A unit without code has no debug info. */
	return has_read_binary || (has_read_object && has_all_objects);
}

struct tally {
	GHashTable *stems;
	bool has_probes;
	double all;
	double covered;
	double covered_outside_main;
};

/*
 * Programs share names such as main, so what is inlined there must be known too. But a probe
 * outlives the last instruction of an inlined function, which the debug info then no longer names.
 */
static void add_counts(struct tally *tally, const struct instance *instance, bool is_covered,
		       bool is_inlined)
{
	g_autofree char *stem = naming_stem(instance->name);
	double count = instance_own_count(instance);
	bool is_known = g_hash_table_contains(tally->stems, stem);

	is_covered &= is_known || (is_inlined && tally->has_probes);
	tally->all += count;
	tally->covered += is_covered ? count : 0;
	tally->covered_outside_main +=
		is_covered && is_known && strcmp(stem, "main") != 0 ? count : 0;
	tree_for_each(const struct instance, callee, instance->callees)
		add_counts(tally, callee, is_covered, true);
}

static struct coverage measure_functions(const struct ledger *ledger, struct profile_file *file)
{
	g_autoptr(GHashTable) names = string_set_create();
	g_autoptr(GHashTable) stems = string_set_create();
	g_autoptr(GPtrArray) listed = g_ptr_array_new();
	struct tally tally = { stems, file->profile->has_probes };
	GHashTableIter iterator;
	void *name;

	if (!collect_names(ledger, names))
		return (struct coverage){ NAN, NAN };
	for (g_hash_table_iter_init(&iterator, names);
	     g_hash_table_iter_next(&iterator, &name, NULL);) {
		g_ptr_array_add(listed, name);
		g_hash_table_add(stems, naming_stem(name));
	}
	profile_file_restore_names(file, listed);
	tree_for_each(const struct instance, function, file->profile->functions)
		add_counts(&tally, function, true, false);
	return (struct coverage){ tally.covered / tally.all, NAN, !tally.covered_outside_main };
}

static bool was_recorded(const char *path, const json_t *shapes)
{
	g_autofree char *name = library_lasting_name(path);

	for (size_t i = 0; i < json_array_size(shapes); i++) {
		g_autofree char *recorded =
			library_lasting_name(text_at(json_array_get(shapes, i), "name") ?: "");

		if (!strcmp(name, recorded))
			return true;
	}
	return false;
}

static bool add_outline(struct outline *outline, const char *path, bool for_gcc)
{
	auto_ptr(binary) binary = binary_open_quietly(path);

	return binary && outline_add(outline, binary, for_gcc, g_get_num_processors(), NULL);
}

struct coverage coverage_measure(const struct ledger *ledger, const struct served_profile *profile)
{
	struct coverage coverage = measure_functions(ledger, profile->file);
	auto_ptr(outline) outline = outline_create();
	g_autoptr(GPtrArray) outlined = g_ptr_array_new();

	ptr_array_for_each(char, path, ledger->linked) {
		bool is_namesake = was_recorded(path, profile->shapes);

		coverage.has_namesake |= is_namesake;
		if (profile->shapes && (is_namesake || ledger->linked->len == 1) &&
		    add_outline(outline, path, profile->file->format == &format_gcc))
			g_ptr_array_add(outlined, path);
	}
	if (outlined->len) {
		auto_ptr(match) match =
			match_create(profile->file->profile, profile->shapes, outline, outlined);

		coverage.lines = match->lines;
		coverage.has_probes = profile->file->profile->has_probes;
		array_for_each(const struct stale_function, stale, match->stale) {
			if (stale->is_missing && strstr(stale->name, UNIQUE_SUFFIX))
				coverage.renamed += stale->share;
		}
	}
	return coverage;
}

double coverage_of_go(const struct ledger *ledger)
{
	auto_ptr(outline) outline = outline_create();
	bool has_outline = false;

	ptr_array_for_each(const char, path, ledger->linked)
		has_outline |= add_outline(outline, path, false);
	if (!has_outline || !ledger->go_profile->go_names)
		return NAN;

	struct go_match match = go_match_create(ledger->go_profile->go_names, outline);

	return (double)match.known / match.judged;
}
