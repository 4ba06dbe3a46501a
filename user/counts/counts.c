#include "counts/counts.h"

#include <math.h>
#include <string.h>

#include "counts/edge_table.h"
#include "counts/validate.h"

const char *source_name(enum source source)
{
	switch (source) {
	case SOURCE_LBR:
		return "lbr";
	case SOURCE_LOOKAHEAD:
		return "lookahead";
	case SOURCE_IP:
		return "ip";
	}
	return "unknown";
}

int part_compare(const void *left, const void *right)
{
	const struct part *a = left, *b = right;

	return memcmp(a->run_id, b->run_id, RUN_ID_BYTES) ?: COMPARE(a->sequence, b->sequence);
}

GArray *counts_sorted_parts(const struct counts *counts)
{
	GArray *parts = g_array_copy(counts->parts);

	g_array_sort(parts, part_compare);
	return parts;
}

static void stratum_destroy(void *pointer)
{
	struct stratum *stratum = pointer;

	g_free(stratum->event);
	edge_table_destroy(stratum->edges);
	g_free(stratum);
}

static int compare_keys(const void *a, const void *b, void *unused)
{
	return strcmp(a, b);
}

GTree *labels_create(void)
{
	return g_tree_new_full(compare_keys, NULL, g_free, g_free);
}

struct counts *counts_create(const char *build_id, const char *path)
{
	struct counts *counts = g_new0(struct counts, 1);

	counts->build_id = g_strdup(build_id);
	counts->path = g_strdup(path);
	counts->segments = array_create(struct segment);
	counts->cpu_model = g_strdup("");
	counts->labels = labels_create();
	counts->parts = array_create(struct part);
	counts->strata = g_ptr_array_new_with_free_func(stratum_destroy);
	return counts;
}

void counts_destroy(struct counts *counts)
{
	if (!counts)
		return;
	g_free(counts->build_id);
	g_free(counts->path);
	g_array_unref(counts->segments);
	g_free(counts->cpu_model);
	g_tree_unref(counts->labels);
	g_array_unref(counts->parts);
	g_ptr_array_unref(counts->strata);
	g_free(counts);
}

static int stratum_compare(const struct stratum *a, const struct stratum *b)
{
	int order = COMPARE(a->source, b->source) ?: strcmp(a->event, b->event);

	return order ?: COMPARE(a->period, b->period) ?: COMPARE(a->depth, b->depth);
}

/* Sets `position` to where the stratum that is like `key` is, or belongs. */
static bool find_stratum(const struct counts *counts, const struct stratum *key,
			 unsigned int *position)
{
	unsigned int low = 0, high = counts->strata->len;

	while (low < high) {
		unsigned int middle = low + (high - low) / 2;

		if (stratum_compare(counts->strata->pdata[middle], key) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	*position = low;
	return low < counts->strata->len && !stratum_compare(counts->strata->pdata[low], key);
}

struct stratum *counts_stratum(struct counts *counts, enum source source, const char *event,
			       uint64_t period, uint32_t depth)
{
	struct stratum key = { source, (char *)event, period, depth };
	unsigned int position;

	if (!find_stratum(counts, &key, &position)) {
		key.event = g_strdup(event);
		key.edges = edge_table_create();
		g_ptr_array_insert(counts->strata, (int)position, g_memdup2(&key, sizeof(key)));
	}
	return counts->strata->pdata[position];
}

void stratum_add(struct stratum *stratum, const struct edge_count *addend)
{
	edge_table_add(stratum->edges, addend);
}

GArray *stratum_sorted_edges(const struct stratum *stratum)
{
	GArray *sorted = g_array_copy(stratum->edges->entries);

	g_array_sort(sorted, (GCompareFunc)edge_compare);
	return sorted;
}

double stratum_cpu_time_ns(const struct stratum *stratum)
{
	return fma((double)stratum->cpu_time_wraps, 0x1p64, (double)stratum->cpu_time_ns);
}

uint64_t counts_samples(const struct counts *counts)
{
	return counts_totals(counts).samples;
}

static bool segments_agree(const GArray *a, const GArray *b)
{
	if (!a->len || !b->len)
		return true;
	return a->len == b->len && !memcmp(a->data, b->data, a->len * sizeof(struct segment));
}

/* Why the two cannot be added, with the remedy; NULL if they can. */
static const char *find_objection(const struct counts *sum, const struct counts *addend)
{
	struct counts_totals a = counts_totals(sum), b = counts_totals(addend);
	unsigned int strata = sum->strata->len, position;

	if (strcmp(sum->build_id, addend->build_id) != 0)
		return "they are of different builds; keep each build's counts apart";
	if (sum->elf_machine && addend->elf_machine && sum->elf_machine != addend->elf_machine)
		return "their binaries share a build id but are for two architectures; link each "
		       "with "
		       "a build id of its own, and until then use the counts of only one";
	if (!segments_agree(sum->segments, addend->segments))
		return "their binaries share a build id but differ in layout, as after patchelf; "
		       "use the counts of only one of them";
	if (saturating_add(a.samples, b.samples) > MAX_TOTAL ||
	    saturating_add(a.edge_counts, b.edge_counts) > MAX_TOTAL ||
	    saturating_add(a.cpu_time_wraps, b.cpu_time_wraps) > MAX_TOTAL)
		return "the sum would pass the limit of 2^62; use fewer inputs";
	for (unsigned int i = 0; i < addend->strata->len; i++)
		strata += !find_stratum(sum, addend->strata->pdata[i], &position);
	if (strata > MAX_STRATA)
		return "the sum would have more strata than the limit; use fewer inputs";
	return NULL;
}

static void replace_string(char **string, const char *value)
{
	g_free(*string);
	*string = g_strdup(value);
}

static void take_origin(struct counts *sum, const struct counts *addend)
{
	if (!*sum->cpu_model)
		replace_string(&sum->cpu_model, addend->cpu_model);
	for (GTreeNode *label = g_tree_node_first(addend->labels); label;
	     label = g_tree_node_next(label))
		g_tree_insert(sum->labels, g_strdup(g_tree_node_key(label)),
			      g_strdup(g_tree_node_value(label)));
	if (!sum->start_unix_ns && !sum->end_unix_ns) {
		sum->start_unix_ns = addend->start_unix_ns;
		sum->end_unix_ns = addend->end_unix_ns;
		replace_string(&sum->path, addend->path);
	}
}

static void keep_shared_labels(GTree *labels, GTree *others)
{
	g_autoptr(GPtrArray) unshared = g_ptr_array_new();

	for (GTreeNode *label = g_tree_node_first(labels); label; label = g_tree_node_next(label)) {
		if (g_strcmp0(g_tree_node_value(label),
			      g_tree_lookup(others, g_tree_node_key(label))))
			g_ptr_array_add(unshared, g_tree_node_key(label));
	}
	for (unsigned int i = 0; i < unshared->len; i++)
		g_tree_remove(labels, unshared->pdata[i]);
}

/* No rule here depends on the order or the grouping of the addends. */
static void add_description(struct counts *sum, const struct counts *addend)
{
	if (!sum->parts->len && !sum->strata->len)
		take_origin(sum, addend);
	if (addend->end_unix_ns > sum->end_unix_ns ||
	    (addend->end_unix_ns == sum->end_unix_ns && strcmp(addend->path, sum->path) > 0))
		replace_string(&sum->path, addend->path);
	sum->is_program |= addend->is_program;
	sum->elf_machine = sum->elf_machine ?: addend->elf_machine;
	if (!sum->segments->len)
		g_array_append_vals(sum->segments, addend->segments->data, addend->segments->len);
	if (strcmp(sum->cpu_model, addend->cpu_model) != 0)
		replace_string(&sum->cpu_model, "");
	keep_shared_labels(sum->labels, addend->labels);
	sum->start_unix_ns = MIN(sum->start_unix_ns, addend->start_unix_ns);
	sum->end_unix_ns = MAX(sum->end_unix_ns, addend->end_unix_ns);
	g_array_append_vals(sum->parts, addend->parts->data, addend->parts->len);
}

static void add_stratum(struct counts *counts, const struct stratum *addend)
{
	struct stratum *sum = counts_stratum(counts, addend->source, addend->event, addend->period,
					     addend->depth);

	for (int half = 0; half < HALVES; half++)
		sum->samples[half] += addend->samples[half];
	sum->cpu_time_ns += addend->cpu_time_ns;
	sum->cpu_time_wraps += addend->cpu_time_wraps + (sum->cpu_time_ns < addend->cpu_time_ns);
	edge_table_add_all(sum->edges, addend->edges);
}

bool counts_add(struct counts *sum, const struct counts *addend, GError **error)
{
	const char *objection = find_objection(sum, addend);

	g_assert(sum != addend);
	if (objection)
		return fail_with(error, "cannot be added to the other counts of build %s: %s",
				 sum->build_id, objection);
	add_description(sum, addend);
	for (unsigned int i = 0; i < addend->strata->len; i++)
		add_stratum(sum, addend->strata->pdata[i]);
	return true;
}

static unsigned int hash_run(const void *run_id)
{
	unsigned int hash = 0;

	for (size_t i = 0; i < RUN_ID_BYTES; i++)
		hash = hash * 31 + ((const uint8_t *)run_id)[i];
	return hash;
}

static gboolean is_same_run(const void *a, const void *b)
{
	return !memcmp(a, b, RUN_ID_BYTES);
}

GHashTable *run_set_create(void)
{
	return g_hash_table_new(hash_run, is_same_run);
}
