#include "verdict/runs.h"

#include "base/json.h"
#include "base/text.h"
#include "base/untrusted_file.h"
#include "store/store.h"

#define MAX_STATUS_BYTES (64 << 20)

struct search {
	GHashTable *wanted; /* ids of the runs that have counts; empty if none has */
	GHashTable *seen;
	struct run_totals *totals;
};

static void add_number(json_t *sums, const char *key, double addend)
{
	if (addend > 0)
		json_object_set_new(sums, key, json_figure(number_at(sums, key) + addend));
}

static void add_numbers(json_t *sums, json_t *addends)
{
	const char *key;
	json_t *value;

	json_object_foreach(addends, key, value)
		add_number(sums, key, json_number_value(value));
}

/* Only runs of 0.1.0 have these. Since then, the sample of a void walk counts as a loss. */
static double count_void_walks(json_t *status)
{
	json_t *ended = json_object_get(json_object_get(status, "walks"), "ended");

	return number_at(ended, "undecoded") + number_at(ended, "evicted") +
	       number_at(ended, "mappings_busy");
}

static bool has_saved_counts(json_t *status)
{
	member_for_each(binary, status, "binaries") {
		if (number_at(binary, "saved_samples") > 0)
			return true;
	}
	return false;
}

static void add_status(struct search *search, const char *path)
{
	g_autoptr(GString) text = untrusted_file_read(path, MAX_STATUS_BYTES);
	json_auto_t *status = text ? json_loadb(text->str, text->len, 0, NULL) : NULL;
	const char *run = text_at(status, "run");
	struct run_totals *totals = search->totals;

	if (!run || g_hash_table_contains(search->seen, run) ||
	    (g_hash_table_size(search->wanted) ? !g_hash_table_contains(search->wanted, run)
					       : has_saved_counts(status)))
		return;
	g_hash_table_add(search->seen, g_strdup(run));
	totals->runs++;
	totals->samples += number_at(status, "samples");
	totals->void_walks += count_void_walks(status);
	totals->elapsed_seconds += number_at(status, "elapsed_seconds");
	totals->cpu_seconds += number_at(status, "target_cpu_seconds");
	totals->awaits_first_save |=
		!g_strcmp0(text_at(status, "state"), "recording") && !number_at(status, "drains");
	member_for_each(binary, status, "binaries") {
		totals->attributed += number_at(binary, "samples");
		add_number(totals->by_build, text_at(binary, "build_id") ?: "",
			   number_at(binary, "samples"));
	}
	add_numbers(totals->lost, json_object_get(status, "lost"));
	add_numbers(totals->elsewhere, json_object_get(status, "elsewhere"));
}

static void search_output(struct search *search, const char *output)
{
	g_autofree char *directory = g_build_filename(output, "status", NULL);
	g_autofree char *latest = g_build_filename(output, "status.json", NULL);
	g_autoptr(GDir) listing = g_dir_open(directory, 0, NULL);

	for (const char *name; listing && (name = g_dir_read_name(listing));) {
		g_autofree char *path = g_build_filename(directory, name, NULL);

		if (g_str_has_suffix(name, ".json"))
			add_status(search, path);
	}
	add_status(search, latest);
}

static bool has_member(const char *directory, const char *name)
{
	g_autofree char *path = g_build_filename(directory, name, NULL);

	return g_file_test(path, G_FILE_TEST_EXISTS);
}

static bool has_status(const char *directory)
{
	return has_member(directory, "status") || has_member(directory, "status.json");
}

/* A fleet's tree has an output directory for each host. */
static void search_children(struct search *search, const char *directory)
{
	g_autoptr(GDir) listing = g_dir_open(directory, 0, NULL);

	for (const char *name; listing && (name = g_dir_read_name(listing));) {
		g_autofree char *child = g_build_filename(directory, name, NULL);

		search_output(search, child);
	}
}

static void search_around(struct search *search, const char *input)
{
	g_auto(GStrv) outputs = store_possible_outputs(input);

	if (outputs[0] && !has_status(outputs[0]))
		search_children(search, outputs[0]);
	for (char **output = outputs; *output; output++) {
		if (has_status(*output)) {
			search_output(search, *output);
			return;
		}
	}
}

static void want_runs_of(GHashTable *wanted, const struct counts *counts)
{
	array_for_each(const struct part, part, counts->parts)
		g_hash_table_add(wanted, hex_encode(part->run_id, RUN_ID_BYTES));
}

struct run_totals *run_totals_read(const char *const *inputs, const GPtrArray *sums)
{
	g_autoptr(GHashTable) wanted = string_set_create();
	g_autoptr(GHashTable) seen = string_set_create();
	struct search search = { wanted, seen, g_new0(struct run_totals, 1) };

	search.totals->by_build = json_object();
	search.totals->lost = json_object();
	search.totals->elsewhere = json_object();
	for (unsigned int i = 0; i < sums->len; i++)
		want_runs_of(wanted, sums->pdata[i]);
	for (const char *const *input = inputs; *input; input++)
		search_around(&search, *input);
	return search.totals;
}

void run_totals_destroy(struct run_totals *totals)
{
	if (!totals)
		return;
	json_decref(totals->by_build);
	json_decref(totals->lost);
	json_decref(totals->elsewhere);
	g_free(totals);
}

bool runs_counted_nothing(const char *input)
{
	g_autofree char *counts = g_build_filename(input, "counts", NULL);
	g_autoptr(GDir) listing = g_dir_open(counts, 0, NULL);
	g_autoptr(GPtrArray) no_sums = g_ptr_array_new();

	if (!has_status(input) ||
	    (listing ? !!g_dir_read_name(listing) : has_member(input, "counts")))
		return false;

	auto_destroy(run_totals) struct run_totals *totals =
		run_totals_read((const char *const[]){ input, NULL }, no_sums);

	return totals->runs;
}
