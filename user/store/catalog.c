#include "store/catalog.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/read.h"
#include "counts/ageing.h"

void catalog_entry_destroy(struct catalog_entry *entry)
{
	if (!entry)
		return;
	g_free(entry->name);
	g_bytes_unref(entry->held);
	g_ref_string_release(entry->build_id);
	g_ref_string_release(entry->path);
	g_ref_string_release(entry->cpu_model);
	g_ref_string_release(entry->labels);
	g_free(entry->parts);
	g_free(entry);
}

GPtrArray *catalog_create(void)
{
	return g_ptr_array_new_with_free_func(catalog_entry_free);
}

char *catalog_label(const char *key, const char *value)
{
	g_autofree char *plain_key = g_uri_escape_string(key, NULL, false);
	g_autofree char *plain_value = g_uri_escape_string(value, NULL, false);

	return g_strdup_printf("\n%s=%s\n", plain_key, plain_value);
}

char *catalog_label_text(const char *label)
{
	g_autofree char *line = g_strstrip(g_strdup(label));

	return g_uri_unescape_string(line, NULL);
}

int64_t catalog_newest_unix_ns(const GPtrArray *entries)
{
	int64_t newest_unix_ns = INT64_MIN;

	ptr_array_for_each(const struct catalog_entry, entry, entries)
		newest_unix_ns = MAX(newest_unix_ns, entry->end_unix_ns);
	return newest_unix_ns;
}

static char *intern_labels(GTree *labels)
{
	g_autoptr(GString) text = g_string_new(NULL);

	for (GTreeNode *node = g_tree_node_first(labels); node; node = g_tree_node_next(node)) {
		g_autofree char *label =
			catalog_label(g_tree_node_key(node), g_tree_node_value(node));

		g_string_append(text, label);
	}
	return g_ref_string_new_intern(text->str);
}

static bool entry_create(const char *name, GBytes *bytes, struct catalog_entry **entry,
			 GError **error)
{
	auto_ptr(counts) counts = NULL;

	if (!counts_decode(bytes, EXTENT_METADATA, &counts, error))
		return false;

	const struct file_header *header = g_bytes_get_data(bytes, NULL);
	struct catalog_entry created = {
		.name = g_strdup(name),
		.build_id = g_ref_string_new_intern(counts->build_id),
		.path = g_ref_string_new_intern(counts->path),
		.cpu_model = g_ref_string_new_intern(counts->cpu_model),
		.labels = intern_labels(counts->labels),
		.parts = g_memdup2(counts->parts->data, counts->parts->len * sizeof(struct part)),
		.part_count = counts->parts->len,
		.is_program = counts->is_program,
		.weight = 1,
		.start_unix_ns = counts->start_unix_ns,
		.end_unix_ns = counts->end_unix_ns,
	};

	memcpy(created.digest, header->digest, DIGEST_BYTES);
	*entry = g_memdup2(&created, sizeof(created));

	return true;
}

static bool read_regular_file(const char *path, enum extent extent, GBytes **bytes,
			      struct stat *status, GError **error)
{
	/* O_NONBLOCK, or opening a FIFO would wait for a writer. */
	auto_fd int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);

	if (fd < 0 || fstat(fd, status) < 0)
		return fail_reading(error, errno);
	if (!S_ISREG(status->st_mode))
		return fail_with(error, "is not a regular file; move it elsewhere");
	return counts_read_bytes(fd, extent, bytes, error);
}

bool catalog_entry_from_file(const char *path, struct catalog_entry **entry, GError **error)
{
	g_autoptr(GBytes) bytes = NULL;
	struct stat status = { 0 };

	if (!read_regular_file(path, EXTENT_METADATA, &bytes, &status, error) ||
	    !entry_create(path, bytes, entry, error))
		return false;
	(*entry)->modified_ns = (int64_t)timespec_ns(status.st_mtim);
	return true;
}

bool catalog_entry_from_bytes(GBytes *bytes, const char *name, struct catalog_entry **entry,
			      GError **error)
{
	if (!entry_create(name, bytes, entry, error))
		return false;
	(*entry)->held = g_bytes_ref(bytes);
	return true;
}

/* What is known of one part, across all entries. */
struct claim {
	const struct part *newest; /* the key */
	struct catalog_entry *newest_in;
	struct catalog_entry *chosen_in;
};

static int compare_claims(const void *a, const void *b)
{
	return part_compare(((const struct claim *)a)->newest, ((const struct claim *)b)->newest);
}

static int compare_generations(const struct part *a, const struct part *b)
{
	return COMPARE(a->generation, b->generation) ?: COMPARE(a->sealed, b->sealed);
}

/* One claim for each distinct part, in order. */
static GArray *collect_claims(const GPtrArray *entries)
{
	GArray *claims = array_create(struct claim);
	struct claim *last = NULL;

	ptr_array_for_each(struct catalog_entry, entry, entries) {
		for (unsigned int j = 0; j < entry->part_count; j++) {
			struct claim claim = { &entry->parts[j], entry };

			g_array_append_val(claims, claim);
		}
	}
	g_array_sort(claims, compare_claims);
	array_for_each(struct claim, claim, claims) {
		if (!last)
			last = claim;
		else if (compare_claims(last, claim))
			*++last = *claim;
		else if (compare_generations(claim->newest, last->newest) > 0)
			*last = *claim;
	}
	return g_array_set_size(claims,
				last ? last + 1 - &g_array_index(claims, struct claim, 0) : 0);
}

static struct claim *find_claim(const GArray *claims, const struct part *part)
{
	struct claim key = { part };

	return bsearch(&key, claims->data, claims->len, sizeof(key), compare_claims);
}

/* Another entry that holds one of this one's parts, and is chosen or has a newer generation. */
static struct catalog_entry *find_rival(const GArray *claims, const struct catalog_entry *entry)
{
	for (unsigned int i = 0; i < entry->part_count; i++) {
		const struct claim *claim = find_claim(claims, &entry->parts[i]);

		if (claim->chosen_in)
			return claim->chosen_in;
		if (compare_generations(claim->newest, &entry->parts[i]) > 0)
			return claim->newest_in;
	}
	return NULL;
}

/* Takes each entry that has no rival. Returns a claim that stays unmet, or NULL. */
static const struct claim *choose_greedily(const GPtrArray *entries, GArray *claims, bool backwards)
{
	array_for_each(struct claim, claim, claims)
		claim->chosen_in = NULL;
	for (unsigned int i = 0; i < entries->len; i++) {
		struct catalog_entry *entry = entries->pdata[backwards ? entries->len - 1 - i : i];

		entry->chosen = !find_rival(claims, entry);
		for (unsigned int j = 0; entry->chosen && j < entry->part_count; j++)
			find_claim(claims, &entry->parts[j])->chosen_in = entry;
	}
	array_for_each(const struct claim, claim, claims) {
		if (!claim->chosen_in)
			return claim;
	}
	return NULL;
}

static int compare_largest_first(const void *left, const void *right)
{
	const struct catalog_entry *a = *(void *const *)left, *b = *(void *const *)right;
	int order = COMPARE(b->part_count, a->part_count) ?: part_compare(a->parts, b->parts);

	return order ?: memcmp(a->digest, b->digest, DIGEST_BYTES) ?: strcmp(a->name, b->name);
}

bool catalog_choose(GPtrArray *entries, struct overlap *overlap)
{
	g_ptr_array_sort(entries, compare_largest_first);

	g_autoptr(GArray) claims = collect_claims(entries);

	/* Merged files are cheapest to read. Where they overlap, their sources may be here. */
	if (!choose_greedily(entries, claims, false) || !choose_greedily(entries, claims, true))
		return true;

	const struct claim *unmet = choose_greedily(entries, claims, false);

	*overlap = (struct overlap){ unmet->newest_in, find_rival(claims, unmet->newest_in) };
	return false;
}

/* A part of one build. */
struct copy {
	const char *build_id; /* interned */
	const struct part *part;
};

static int compare_copies(const void *left, const void *right, void *unused)
{
	const struct copy *a = left, *b = right;

	return strcmp(a->build_id, b->build_id) ?: part_compare(a->part, b->part);
}

static bool is_open_part(const struct catalog_entry *entry)
{
	return entry->part_count == 1 && !entry->parts->sealed;
}

void catalog_drop_outdated(GPtrArray *entries)
{
	g_autoptr(GTree) newest = g_tree_new_full(compare_copies, NULL, NULL, g_free);
	int kept = 0;

	ptr_array_for_each(const struct catalog_entry, entry, entries) {
		struct copy copy = { entry->build_id, entry->parts };

		if (is_open_part(entry) && !g_tree_lookup(newest, &copy)) {
			struct copy *first = g_memdup2(&copy, sizeof(copy));

			g_tree_insert(newest, first, first);
		}
	}
	ptr_array_for_each(const struct catalog_entry, entry, entries) {
		for (unsigned int j = 0; j < entry->part_count; j++) {
			struct copy copy = { entry->build_id, &entry->parts[j] };
			struct copy *known = g_tree_lookup(newest, &copy);

			if (known && compare_generations(copy.part, known->part) > 0)
				*known = copy;
		}
	}
	ptr_array_for_each(struct catalog_entry, entry, entries) {
		struct copy copy = { entry->build_id, entry->parts };
		const struct copy *known =
			is_open_part(entry) ? g_tree_lookup(newest, &copy) : NULL;

		if (!known || !compare_generations(copy.part, known->part))
			entries->pdata[kept++] = entry;
	}
	g_ptr_array_set_size(entries, kept);
}

bool catalog_find_weight_conflict(const GPtrArray *entries, struct overlap *conflict)
{
	g_autoptr(GArray) claims = collect_claims(entries);

	ptr_array_for_each(struct catalog_entry, entry, entries) {
		for (unsigned int j = 0; j < entry->part_count; j++) {
			struct catalog_entry *other =
				find_claim(claims, &entry->parts[j])->newest_in;

			*conflict = (struct overlap){ entry, other };
			if (entry->weight != other->weight)
				return true;
		}
	}
	return false;
}

static bool still_holds_its_parts(const struct catalog_entry *entry, const struct counts *counts)
{
	if (strcmp(entry->build_id, counts->build_id) != 0 ||
	    entry->part_count != counts->parts->len)
		return false;
	for (unsigned int i = 0; i < entry->part_count; i++) {
		const struct part *part = &g_array_index(counts->parts, struct part, i);

		if (part_compare(part, &entry->parts[i]) ||
		    compare_generations(part, &entry->parts[i]) < 0)
			return false;
	}
	return true;
}

bool catalog_add(const struct catalog_entry *entry, struct counts *sum, GError **error)
{
	g_autoptr(GBytes) bytes = entry->held ? g_bytes_ref(entry->held) : NULL;
	auto_ptr(counts) counts = NULL;
	struct stat status;

	file_progress_step(entry->progress);
	if (!bytes && !read_regular_file(entry->name, EXTENT_WHOLE, &bytes, &status, error)) {
		if (error && error_is(*error, FAILURE_MISSING))
			error_change(error, FAILURE_CHANGED);
		return false;
	}
	if (!counts_decode(bytes, EXTENT_WHOLE, &counts, error))
		return false;
	if (!sum)
		return true;
	if (!still_holds_its_parts(entry, counts))
		return fail_as(error, FAILURE_CHANGED,
			       "changed while it was being read; try again, or read a copy");
	return counts_add(sum, counts, error);
}

int64_t catalog_entry_earliest_end(const struct catalog_entry *entry)
{
	if (entry->part_count == 1)
		return entry->end_unix_ns;
	return MAX(entry->start_unix_ns,
		   (int64_t)ageing_step_start(NS_PER_DAY, entry->end_unix_ns));
}

bool catalog_entry_is_sealed(const struct catalog_entry *entry)
{
	for (unsigned int i = 0; i < entry->part_count; i++) {
		if (!entry->parts[i].sealed)
			return false;
	}
	return true;
}
