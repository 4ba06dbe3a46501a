/*
 * Usage: compare_edges MAPS EDGES INPUT
 *
 * Compares the counts in INPUT with EDGES, the emulator's exact trace
 *(tests/guest/emulator/edges.h). MAPS is a copy of the recorded process's /proc/PID/maps. Its
 *random addresses tell its edges from those of the other processes. Prints each stored edge that
 *never ran on standard error, and then these figures as JSON:
 *
 *	taken_branches	how many the process took
 *	edges		how many distinct edges are stored
 *	false_edges	how many of those never ran
 *	false_percent	their share of the stored counts
 *	overlap		the sum, over the edges of all files, of the smaller of the exact and the
 *			sampled share, in percent. Only edges whose run is known take part
 */
#include <err.h>
#include <inttypes.h>

#include "../lib/tool.h"
#include "../lib/trace.h"

struct tally {
	uint64_t traced, sampled;
	bool is_whole;
};

struct comparison {
	struct trace *process;
	GHashTable *tallies; /* "FROM TO NEXT PATH" to its struct tally */
	uint64_t taken_branches;
};

static struct tally *find_tally(GHashTable *tallies, const char *path, struct edge edge)
{
	g_autofree char *key = g_strdup_printf("%" PRIx64 " %" PRIx64 " %" PRIx64 " %s", edge.from,
					       edge.to, edge.next, path);
	struct tally *tally = g_hash_table_lookup(tallies, key);

	if (!tally) {
		tally = g_new0(struct tally, 1);
		tally->is_whole = edge.from != EDGE_NONE && edge.next != EDGE_NONE;
		g_hash_table_insert(tallies, g_steal_pointer(&key), tally);
	}
	return tally;
}

static uint64_t offset_in(const struct trace_mapping *mapping, uint64_t address)
{
	if (address < mapping->start || address >= mapping->end)
		return EDGE_OUTSIDE;
	return address - mapping->start + mapping->file_offset;
}

/* Adds an edge that ran, in each of the forms that a sample can see of it. */
static void add_traced(struct comparison *comparison, struct edge edge, uint64_t count)
{
	const struct trace_mapping *source = trace_find_mapping(comparison->process, edge.from);
	const struct trace_mapping *target = trace_find_mapping(comparison->process, edge.to);

	if (trace_find_mapping(comparison->process, edge.next))
		comparison->taken_branches += count;
	if (source && source != target && source->path[0] == '/') {
		struct edge leaving = { offset_in(source, edge.from), EDGE_OUTSIDE, EDGE_NONE };

		find_tally(comparison->tallies, source->path, leaving)->traced += count;
	}
	if (!target || target->path[0] != '/')
		return;

	uint64_t from = offset_in(target, edge.from), to = offset_in(target, edge.to);
	uint64_t next = offset_in(target, edge.next);
	const struct edge forms[] = { { from, to, next },
				      { from, to, EDGE_NONE },
				      { EDGE_NONE, to, next } };

	for (size_t i = 0; i < G_N_ELEMENTS(forms); i++)
		find_tally(comparison->tallies, target->path, forms[i])->traced += count;
}

static void read_traced(struct comparison *comparison, const char *path)
{
	g_autoptr(GError) error = NULL;
	g_autofree char *text = NULL;

	if (!g_file_get_contents(path, &text, NULL, &error))
		errx(1, "%s", error->message);
	for (char *cursor = text; *cursor; cursor++) {
		struct edge edge;

		edge.from = g_ascii_strtoull(cursor, &cursor, 16);
		edge.to = g_ascii_strtoull(cursor, &cursor, 16);
		edge.next = g_ascii_strtoull(cursor, &cursor, 16);
		add_traced(comparison, edge, g_ascii_strtoull(cursor, &cursor, 10));
		if (*cursor != '\n')
			errx(1, "%s is not a trace of edges", path);
	}
}

static void add_sampled(struct comparison *comparison, const struct counts *counts)
{
	for (unsigned int i = 0; i < counts->strata->len; i++) {
		const struct stratum *stratum = counts->strata->pdata[i];
		g_autoptr(GArray) edges = stratum_sorted_edges(stratum);

		array_for_each(const struct edge_count, entry, edges)
			find_tally(comparison->tallies, counts->path, entry->edge)->sampled +=
				(entry->count[0] + entry->count[1]) * stratum->period;
	}
}

static void print_figures(const struct comparison *comparison)
{
	double whole_traced = 0, whole_sampled = 0, sampled = 0, falsely_sampled = 0, overlap = 0;
	unsigned int edges = 0, false_edges = 0;
	GHashTableIter iterator;
	const struct tally *tally;
	const char *name;

	g_hash_table_iter_init(&iterator, comparison->tallies);
	while (g_hash_table_iter_next(&iterator, (void **)&name, (void **)&tally)) {
		whole_traced += tally->is_whole ? (double)tally->traced : 0;
		whole_sampled += tally->is_whole ? (double)tally->sampled : 0;
		sampled += (double)tally->sampled;
		edges += tally->sampled > 0;
		if (!tally->traced) {
			fprintf(stderr, "never ran: %s\n", name);
			false_edges++;
			falsely_sampled += (double)tally->sampled;
		}
	}
	if (!whole_traced || !whole_sampled)
		errx(1, "the %s no edge of that process",
		     whole_traced ? "counts have" : "trace has");

	g_hash_table_iter_init(&iterator, comparison->tallies);
	while (g_hash_table_iter_next(&iterator, NULL, (void **)&tally)) {
		if (tally->is_whole)
			overlap +=
				MIN(tally->traced / whole_traced, tally->sampled / whole_sampled);
	}
	printf("{ \"taken_branches\": %" PRIu64 ", \"edges\": %u, \"false_edges\": %u, "
	       "\"false_percent\": %.3f, \"overlap\": %.1f }\n",
	       comparison->taken_branches, edges, false_edges, 100 * falsely_sampled / sampled,
	       100 * overlap);
}

int main(int argc, char **argv)
{
	if (argc != 4)
		errx(2, "usage: compare_edges MAPS EDGES INPUT");

	auto_ptr(trace) process = trace_create();
	g_autoptr(GHashTable) tallies =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	g_autoptr(GPtrArray) sums = NULL;
	struct comparison comparison = { process, tallies };

	trace_add_listed_mappings(process, argv[1]);
	read_traced(&comparison, argv[2]);
	must(sum_inputs, (const char *const *)argv + 3, NULL, &log_listener, &sums);
	for (unsigned int i = 0; i < sums->len; i++)
		add_sampled(&comparison, sums->pdata[i]);
	print_figures(&comparison);
	return 0;
}
