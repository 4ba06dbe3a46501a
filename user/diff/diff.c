#include "diff/diff.h"

#include "base/json.h"
#include "diff/advice.h"
#include "diff/match_view.h"
#include "diff/moved_lines.h"
#include "diff/rows.h"
#include "diff/similarity.h"
#include "format/tables.h"

static json_t *side_to_json(const struct diff_side *side)
{
	if (!side->file)
		return json_null();

	json_t *object = json_pack("{s:o, s:s, s:i}", "path", json_text(side->path), "format",
				   side->is_counts ? "counts" : side->file->format->name,
				   "functions", g_tree_nnodes(side->file->profile->functions));

	advice_describe_sampling(side, object);
	return object;
}

static bool discriminators_agree(const struct profile_file *a, const struct profile_file *b)
{
	if (a->gcc_file_version != b->gcc_file_version)
		return false;
	/* GCC 12 and 13 share a file version, but only 13 has discriminators. */
	if (a->format == &format_gcc)
		return profile_has_discriminators(a->profile) ==
		       profile_has_discriminators(b->profile);
	/* Text cannot say whether it is flow-sensitive. */
	return a->format != b->format || a->profile->flow_sensitive == b->profile->flow_sensitive;
}

/* Frees both profiles, so that the rows of a large program can take their memory. */
static json_t *comparison_to_json(struct profile_file *old, struct profile_file *new)
{
	bool by_line = !discriminators_agree(old, new);
	auto_ptr(similarity) similarity = similarity_create(old->profile, new->profile, by_line);
	json_t *moved_lines = moved_lines_to_json(similarity), *functions = json_array();

	g_clear_pointer(&old->profile, profile_destroy);
	g_clear_pointer(&new->profile, profile_destroy);
	array_for_each(const struct function_change, change, similarity->functions) {
		json_t *figures = json_pack("{s:f, s:f, s:f, s:f}", "old_percent",
					    diff_percent(change->old_share), "new_percent",
					    diff_percent(change->new_share), "similarity_percent",
					    diff_percent(change->similarity), "moved_percent",
					    diff_percent(change->moved));

		json_array_append_new(functions,
				      json_pack_row(diff_function_to_json(change->name, figures)));
	}
	return json_pack("{s:f, s:f, s:b, s:o, s:o}", "similarity_percent",
			 diff_percent(similarity->overall), "llvm_similarity_percent",
			 diff_percent(similarity->as_llvm), "by_line", by_line, "functions",
			 functions, "moved_lines", moved_lines);
}

static void restore_names(struct profile_file *file, const struct profile_file *other,
			  const struct outline *outline)
{
	if (!file || !file->has_hashed_names)
		return;

	g_autoptr(GPtrArray) names = g_ptr_array_new();
	auto_ptr(name_table) table = other ? name_table_create(other->profile, true) : NULL;

	if (table)
		g_ptr_array_extend(names, table->names, NULL, NULL);
	if (outline)
		outline_list_names(outline, names);
	profile_file_restore_names(file, names);
}

static void check_threshold(json_t *failed, const char *name, double least, const json_t *actual)
{
	if (json_number_value(actual) < least)
		json_array_append_new(failed,
				      json_pack("{s:s, s:f, s:f}", "threshold", name, "min_percent",
						least, "percent", json_number_value(actual)));
}

json_t *diff_to_json(const struct diff *diff)
{
	json_t *failed = json_array();
	json_t *root = json_pack("{s:o, s:o, s:n, s:n, s:b, s:b, s:[], s:[], s:n, s:o}", "old",
				 side_to_json(&diff->old), "new", side_to_json(&diff->new),
				 "similarity_percent", "llvm_similarity_percent", "by_line", false,
				 "probes", diff->old.file->profile->has_probes, "functions",
				 "moved_lines", "match", "failed", failed);

	restore_names(diff->old.file, diff->new.file, diff->outline);
	restore_names(diff->new.file, diff->old.file, diff->outline);
	if (diff->outline)
		json_object_set_new(root, "match", match_to_json(diff));
	if (diff->new.file)
		json_object_update_new(root, comparison_to_json(diff->old.file, diff->new.file));
	json_object_set_new(root, "advice", advice_create(root));
	check_threshold(failed, "min-similarity", diff->thresholds.min_similarity_percent,
			json_object_get(root, "similarity_percent"));
	check_threshold(failed, "min-match", diff->thresholds.min_match_percent,
			json_object_get(json_object_get(root, "match"), "lines_percent"));
	return root;
}
