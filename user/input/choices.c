#include "input/choices.h"

#include "base/clock.h"

#define MAX_LISTED 20

char *unix_ns_text(int64_t unix_ns)
{
	g_autoptr(GDateTime) time = g_date_time_new_from_unix_utc(unix_ns / (int64_t)NS_PER_SECOND);

	return g_date_time_format_iso8601(time);
}

static void add_set(const char *title, GTree *set, GError **error)
{
	g_autoptr(GString) text = g_string_new(NULL);
	int listed = 0;

	for (GTreeNode *item = g_tree_node_first(set); item && listed < MAX_LISTED;
	     item = g_tree_node_next(item))
		g_string_append_printf(text, "%s%s", listed++ ? ", " : "",
				       (const char *)g_tree_node_key(item));
	if (g_tree_nnodes(set) > listed)
		g_string_append_printf(text, " and %d more", g_tree_nnodes(set) - listed);
	error_add_line(error, "  %s: %s", title, listed ? text->str : "none");
}

void choices_add_to_error(const GPtrArray *entries, GError **error)
{
	g_autoptr(GTree) binaries = labels_create();
	g_autoptr(GTree) labels = labels_create();
	g_autoptr(GTree) cpu_models = labels_create();
	int64_t oldest_unix_ns = INT64_MAX;

	ptr_array_for_each(const struct catalog_entry, entry, entries) {
		g_auto(GStrv) lines = g_strsplit(entry->labels, "\n", 0);

		g_tree_insert(binaries, g_path_get_basename(entry->path), NULL);
		if (*entry->cpu_model)
			g_tree_insert(cpu_models, g_strdup(entry->cpu_model), NULL);
		for (char **line = lines; *line; line++) {
			if (**line)
				g_tree_insert(labels, catalog_label_text(*line), NULL);
		}
		oldest_unix_ns = MIN(oldest_unix_ns, entry->end_unix_ns);
	}

	g_autofree char *oldest = unix_ns_text(oldest_unix_ns);
	g_autofree char *newest = unix_ns_text(catalog_newest_unix_ns(entries));

	error_add_line(error, "  files that end from %s to %s", oldest, newest);
	add_set("binaries", binaries, error);
	add_set("labels", labels, error);
	add_set("CPU models", cpu_models, error);
}
