#include "export/manifest.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/json.h"
#include "base/read.h"
#include "base/text.h"
#include "input/choices.h"

#define MANIFEST_VERSION 1
#define MAX_LISTED 256
#define MAX_TEXT_BYTES 256

/* Enough for any weight as it was typed. */
#define WEIGHT_FORMAT "%.15g"

static json_t *text_value(const char *text)
{
	g_autofree char *cut = g_strndup(text, MAX_TEXT_BYTES);

	return json_text(cut);
}

/* In order, so that the order of options does not show. */
static json_t *text_list(const GPtrArray *texts, char *(*show)(const char *))
{
	g_autoptr(GPtrArray) shown = owning_list_create();
	json_t *list = json_array();

	for (unsigned int i = 0; i < texts->len; i++)
		g_ptr_array_add(shown, show(texts->pdata[i]));
	g_ptr_array_sort(shown, strings_compare);
	for (unsigned int i = 0; i < MIN(shown->len, MAX_LISTED); i++)
		json_array_append_new(list, text_value(shown->pdata[i]));
	return list;
}

static json_t *weight_list(GTree *weights, char *(*show)(const char *))
{
	g_autoptr(GPtrArray) texts = owning_list_create();

	for (GTreeNode *item = g_tree_node_first(weights); item; item = g_tree_node_next(item)) {
		g_autofree char *subject = show(g_tree_node_key(item));
		char weight[G_ASCII_DTOSTR_BUF_SIZE];

		g_ascii_formatd(weight, sizeof(weight), WEIGHT_FORMAT,
				*(const double *)g_tree_node_value(item));
		g_ptr_array_add(texts, g_strdup_printf("%s,%s", weight, subject));
	}
	return text_list(texts, g_strdup);
}

static json_t *describe_selection(const struct filter *filter)
{
	return json_pack("{s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:o}", "programs",
			 text_list(filter->programs, g_strdup), "since",
			 text_value(filter->since.text), "until", text_value(filter->until.text),
			 "labels", text_list(filter->labels, catalog_label_text), "cpu_models",
			 text_list(filter->cpu_models, g_strdup), "half_life_ms",
			 filter->half_life_ns ? json_count(filter->half_life_ns / NS_PER_MS)
					      : json_null(),
			 "weights", weight_list(filter->path_weights, g_path_get_basename),
			 "label_weights", weight_list(filter->label_weights, catalog_label_text));
}

/* Parts name the counts, whichever files hold them. */
static char *parts_sha256(const struct counts *counts)
{
	g_autoptr(GArray) parts = counts_sorted_parts(counts);
	g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);

	array_for_each(const struct part, part, parts) {
		uint32_t numbers[] = { GUINT32_TO_LE(part->sequence),
				       GUINT32_TO_LE(part->generation) };

		g_checksum_update(checksum, part->run_id, RUN_ID_BYTES);
		g_checksum_update(checksum, (const uint8_t *)numbers, sizeof(numbers));
	}
	return g_strdup(g_checksum_get_string(checksum));
}

static json_t *describe_build(const struct counts *counts, GChecksum *all_parts)
{
	g_autofree char *name = g_path_get_basename(counts->path);
	g_autofree char *parts = parts_sha256(counts);
	g_autofree char *line = g_strdup_printf("%s %s\n", counts->build_id, parts);
	/* Most perf.data files are dated by their modification time, which a copy changes. */
	g_autofree char *start = counts->is_imported ? NULL : unix_ns_text(counts->start_unix_ns);
	g_autofree char *end = counts->is_imported ? NULL : unix_ns_text(counts->end_unix_ns);

	g_checksum_update(all_parts, (const uint8_t *)line, -1);
	return json_pack("{s:s, s:o, s:I, s:s, s:I, s:s?, s:s?}", "build_id", counts->build_id,
			 "name", text_value(name), "parts", (json_int_t)counts->parts->len,
			 "parts_sha256", parts, "samples", (json_int_t)counts_samples(counts),
			 "start", start, "end", end);
}

static int compare_builds(const void *a, const void *b)
{
	return strcmp((*(struct counts *const *)a)->build_id,
		      (*(struct counts *const *)b)->build_id);
}

static json_t *describe_inputs(GPtrArray *counts)
{
	g_autoptr(GPtrArray) used = g_ptr_array_copy(counts, NULL, NULL);
	g_autoptr(GChecksum) all_parts = g_checksum_new(G_CHECKSUM_SHA256);
	json_t *builds = json_array();

	g_ptr_array_sort(used, compare_builds);
	for (unsigned int i = 0; i < used->len; i++) {
		json_auto_t *build = describe_build(used->pdata[i], all_parts);

		if (i < MAX_LISTED)
			json_array_append(builds, build);
	}
	return json_pack("{s:s, s:I, s:o}", "sha256", g_checksum_get_string(all_parts),
			 "build_count", (json_int_t)used->len, "builds", builds);
}

GString *manifest_create(const struct export_result *result, const struct export_options *options,
			 const struct input_options *input)
{
	const GString *profile = export_result_profile(result);
	g_autofree char *sha256 = g_compute_checksum_for_string(G_CHECKSUM_SHA256, profile->str,
								(gssize)profile->len);
	json_auto_t *manifest = json_pack(
		"{s:i, s:s, s:s, s:I, s:s, s:o, s:b, s:b, s:b, s:o, s:o, s:O}", "manifest_version",
		MANIFEST_VERSION, "spgo_bpf_version", SPGO_VERSION, "sha256", sha256, "size",
		(json_int_t)profile->len, "format", result->format->name, "gcc_version",
		result->gcc_version ? json_integer(result->gcc_version) : json_null(), "probes",
		result->has_probes, "symbol_list", options->symbol_list, "no_correction",
		input->keep_raw, "selection", describe_selection(&input->filter), "inputs",
		describe_inputs(result->used), "shapes", result->shapes);

	json_t *new_builds = json_array();

	for (unsigned int i = 0; options->opened_binaries && i < options->opened_binaries->len; i++)
		json_array_append_new(
			new_builds,
			text_value(
				((struct binary *)options->opened_binaries->pdata[i])->build_id));
	json_object_set_new(manifest, "for", new_builds);
	return json_write(manifest, JSON_FOR_FILE);
}

/* Its shapes may be longer than `start`. */
bool starts_like_manifest(GBytes *start)
{
	json_auto_t *whole =
		json_loadb(g_bytes_get_data(start, NULL), g_bytes_get_size(start), 0, NULL);

	return (json_object_get(whole, "manifest_version") &&
		json_object_get(whole, "spgo_bpf_version")) ||
	       text_starts_like(start,
				"\\{\\s*\"manifest_version\": *\\d+,\\s*\"spgo_bpf_version\":");
}

static json_t *load_if_of(const char *profile_path, const char *sha256)
{
	g_autofree char *path = g_strconcat(profile_path, MANIFEST_SUFFIX, NULL);
	auto_fd int fd = open_regular_file(path);
	json_auto_t *manifest = NULL;
	g_autoptr(GString) text = g_string_new(NULL);

	if (fd >= 0 && read_to_end(fd, "a manifest", text, NULL))
		manifest = json_loadb(text->str, text->len, 0, NULL);
	return g_strcmp0(text_at(manifest, "sha256"), sha256) ? NULL : json_incref(manifest);
}

json_t *manifest_find(const char *profile_path)
{
	g_autofree char *real_path = realpath(profile_path, NULL);
	g_autoptr(GBytes) bytes = map_regular_file(profile_path);

	if (!bytes || !real_path)
		return NULL;

	g_autofree char *sha256 = g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, bytes);

	return load_if_of(profile_path, sha256) ?: load_if_of(real_path, sha256);
}
