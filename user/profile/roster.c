#include "profile/roster.h"

#include <string.h>

#include "profile/naming.h"

/* With this share of its name's counts, a function gains more than its namesakes can lose. */
#define DOMINANT_PERCENT 90

static void entry_free(void *pointer)
{
	struct roster_entry *entry = pointer;

	if (entry->own_name != entry->name)
		g_free(entry->own_name);
	g_free(entry->name);
	g_free(entry->file);
	g_free(entry);
}

void roster_destroy(struct roster *roster)
{
	if (!roster)
		return;
	g_hash_table_unref(roster->names_left_out);
	g_ptr_array_unref(roster->covered);
	g_hash_table_unref(roster->entries);
	g_free(roster);
}

static struct roster_entry *reach_entry(struct roster *roster, const struct function *function)
{
	struct roster_entry *entry = g_hash_table_lookup(roster->entries, function);

	if (!entry) {
		entry = g_new0(struct roster_entry, 1);
		entry->name = naming_for_reader(roster->program->symbols, function, roster->reader);
		entry->own_name = entry->name;
		g_hash_table_insert(roster->entries, (void *)function, entry);
	}
	return entry;
}

const struct roster_entry *roster_find(struct roster *roster, const struct function *function)
{
	return reach_entry(roster, function);
}

/* Gives the names of what ran, in the debug info and in the profile. Returns the whole weight. */
static double weigh(struct roster *roster, const struct flow *flow, GHashTable *dwarf_names,
		    GHashTable *names)
{
	double sum = 0;

	array_for_each(const struct flow_count, run, flow->runs) {
		const struct function *function =
			dwarf_index_function(roster->program->index, run->from);

		if (!function)
			continue;

		struct roster_entry *entry = reach_entry(roster, function);
		uint64_t weight = saturating_multiply(run->count, run->to - run->from + 1);

		add_count(&entry->weight, weight);
		sum += (double)weight;
		g_hash_table_add(dwarf_names, (char *)function->name);
		g_hash_table_add(names, entry->name);
	}
	return sum;
}

/* A namesake can be in a unit without counts, which is not indexed yet. Symbols lead to it. */
static void index_namesakes(struct roster *roster, GHashTable *dwarf_names, GHashTable *names)
{
	array_for_each(const struct symbol, symbol, roster->program->symbols->defined) {
		if (!symbol->is_function)
			continue;

		g_autofree char *name = naming_of_symbol(symbol->name, roster->reader);
		g_autofree char *stem = naming_stem(name);
		const struct function *function =
			g_hash_table_contains(names, name) || g_hash_table_contains(names, stem)
				? dwarf_index_function(roster->program->index, symbol->elf_vaddr)
				: NULL;

		if (function)
			g_hash_table_add(dwarf_names, (char *)function->name);
	}
}

static GHashTable *groups_create(void)
{
	return string_map_create((GDestroyNotify)g_ptr_array_unref);
}

/* From each of `names` to the struct function * that have it. */
static GHashTable *group_by_name(struct roster *roster, GHashTable *dwarf_names, GHashTable *names)
{
	GHashTable *groups = groups_create();
	GHashTableIter iterator;
	void *dwarf_name;

	g_hash_table_iter_init(&iterator, dwarf_names);
	while (g_hash_table_iter_next(&iterator, &dwarf_name, NULL)) {
		const GPtrArray *functions = dwarf_index_named(roster->program->index, dwarf_name);

		ptr_array_for_each(struct function, function, functions) {
			const char *name = reach_entry(roster, function)->name;

			if (g_hash_table_contains(names, name))
				string_map_append(groups, name, function);
		}
	}
	return groups;
}

/* Directories are no part of it: units can reach one header by different paths. */
static char *find_file(const struct roster *roster, const struct function *function)
{
	struct frame_files files[MAX_DWARF_DEPTH];

	files[0] = (struct frame_files){ 0 };
	dwarf_index_files(roster->program->index, function_entry(function), files);
	return g_path_get_basename(files[0].declaration ?: files[0].line ?: "");
}

/*
 * Of functions that the compiler cannot tell apart, at most one gets the name. Clones, and the
 * copies in each unit of a header's function, have one source and count as one.
 */
static void choose_among(struct roster *roster, const GPtrArray *namesakes)
{
	g_autoptr(GHashTable) weights = string_map_create(g_free);
	g_autoptr(GPtrArray) sources = g_ptr_array_new(); /* the weight of each one's source */
	double sum = 0;
	bool is_taken = false;

	ptr_array_for_each(const struct function, function, namesakes) {
		const struct roster_entry *entry = reach_entry(roster, function);
		g_autofree char *source =
			g_strdup_printf("%u %s", function->declaration_line, entry->file ?: "");
		double *weight = g_hash_table_lookup(weights, source);

		if (!weight) {
			weight = g_new0(double, 1);
			g_hash_table_insert(weights, g_steal_pointer(&source), weight);
		}
		*weight += (double)entry->weight;
		sum += (double)entry->weight;
		g_ptr_array_add(sources, weight);
	}
	for (unsigned int i = 0; i < namesakes->len; i++) {
		struct roster_entry *entry = reach_entry(roster, namesakes->pdata[i]);

		if (sum && *(double *)sources->pdata[i] * 100 >= sum * DOMINANT_PERCENT) {
			g_ptr_array_add(roster->covered, namesakes->pdata[i]);
			is_taken = true;
		} else {
			entry->is_left_out = true;
		}
	}
	if (!is_taken)
		g_hash_table_add(roster->names_left_out,
				 reach_entry(roster, namesakes->pdata[0])->name);
}

/* The linker keeps one checksum for each name, so no namesake can be chosen. */
static void settle_by_probes(struct roster *roster, const GPtrArray *namesakes)
{
	ptr_array_for_each(struct function, function, namesakes) {
		const struct probed_function *probed =
			probes_function(roster->program->probes, function->name);

		if (probed && probed->is_ambiguous)
			reach_entry(roster, function)->is_left_out = true;
		else
			g_ptr_array_add(roster->covered, function);
	}
}

static void settle(struct roster *roster, const GPtrArray *namesakes)
{
	if (roster->is_for_probes) {
		settle_by_probes(roster, namesakes);
		return;
	}
	if (namesakes->len == 1) {
		g_ptr_array_add(roster->covered, namesakes->pdata[0]);
		return;
	}

	g_autoptr(GHashTable) by_file = groups_create();
	GHashTableIter iterator;
	void *in_one_file;

	ptr_array_for_each(struct function, function, namesakes) {
		struct roster_entry *entry = reach_entry(roster, function);

		entry->file = find_file(roster, function);
		string_map_append(by_file, entry->file, function);
	}
	if (g_hash_table_size(by_file) == 1 ||
	    compiler_gcc_version(roster->reader) < FIRST_GCC_WITH_WHOLE_NAMES) {
		choose_among(roster, namesakes);
		return;
	}
	ptr_array_for_each(const struct function, function, namesakes) {
		struct roster_entry *entry = reach_entry(roster, function);

		entry->own_name = naming_in_gcc_file(entry->name, entry->file);
	}
	g_hash_table_iter_init(&iterator, by_file);
	while (g_hash_table_iter_next(&iterator, NULL, &in_one_file))
		choose_among(roster, in_one_file);
}

static void sum_left_out(struct roster *roster, double all)
{
	const struct roster_entry *heaviest = NULL;
	GHashTableIter iterator;
	uint64_t sum = 0;
	void *value;

	g_hash_table_iter_init(&iterator, roster->entries);
	while (g_hash_table_iter_next(&iterator, NULL, &value)) {
		const struct roster_entry *entry = value;

		if (!entry->is_left_out || !entry->weight)
			continue;
		add_count(&sum, entry->weight);
		if (!heaviest || (COMPARE(entry->weight, heaviest->weight)
					  ?: strcmp(heaviest->name, entry->name)) > 0)
			heaviest = entry;
	}
	if (heaviest) {
		roster->share_left_out = (double)sum / all;
		roster->heaviest_left_out = heaviest->name;
	}
}

static struct roster *create(const struct program *program, const struct flow *flow,
			     struct compiler reader, bool is_for_probes)
{
	g_autoptr(GHashTable) dwarf_names = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
	struct roster *roster = g_new(struct roster, 1);

	*roster = (struct roster){
		program,	   reader,
		is_for_probes,	   g_hash_table_new_full(NULL, NULL, NULL, entry_free),
		g_ptr_array_new(), .names_left_out = g_hash_table_new(g_str_hash, g_str_equal)
	};

	double all = weigh(roster, flow, dwarf_names, names);

	index_namesakes(roster, dwarf_names, names);

	g_autoptr(GHashTable) groups = group_by_name(roster, dwarf_names, names);
	GHashTableIter iterator;
	void *namesakes;

	g_hash_table_iter_init(&iterator, groups);
	while (g_hash_table_iter_next(&iterator, NULL, &namesakes))
		settle(roster, namesakes);
	sum_left_out(roster, all);
	return roster;
}

struct roster *roster_create(const struct program *program, const struct flow *flow,
			     struct compiler reader)
{
	return create(program, flow, reader, false);
}

struct roster *roster_create_for_probes(const struct program *program, const struct flow *flow,
					struct compiler reader)
{
	return create(program, flow, reader, true);
}

const char *roster_remedy(const struct roster *roster)
{
	struct compiler reader = roster->reader;

	if (roster->is_for_probes)
		return "Keep static functions' names unique, by compiling their files under "
		       "different paths, or export with --no-probes";
	if (reader.kind != COMPILER_GCC)
		return "Give both builds -funique-internal-linkage-names, and record again";
	return reader.major < FIRST_GCC_WITH_WHOLE_NAMES
		       ? "Use GCC 16, which tells static functions and OpenMP regions apart"
		       : "Rename one of them, or its file";
}
