/*
 * Summing many files in two passes. The first notes which parts each file holds, from its metadata
 * alone, and chooses files that hold every part once. The second reads those: see summing.h.
 * Failures read on from the file's name.
 */
#pragma once

#include "base/listener.h"
#include "counts/file.h"

struct catalog_entry {
	char *name;
	GBytes *held; /* the contents of a pipe or an import, which is read once; else NULL */
	/* These four are interned. */
	char *build_id;
	char *path;
	char *cpu_model;
	char *labels;	    /* each as catalog_label() gives it, in order */
	struct part *parts; /* in order */
	unsigned int part_count;
	bool chosen;
	bool is_imported;
	bool is_program;
	uint8_t former_run_id[RUN_ID_BYTES]; /* of an import: see perfdata_import() */
	bool is_companion; /* a filter kept it only because it may be a library of what it selects
			    */
	double weight;	   /* 1, unless a filter says otherwise */
	int64_t start_unix_ns;
	int64_t end_unix_ns;
	int64_t modified_ns; /* the file's modification time */
	uint8_t digest[DIGEST_BYTES];
	struct file_progress *progress; /* counts it when it is read whole; may be NULL */
};

/* Reads a regular file's metadata. Anything else is refused without blocking. */
bool catalog_entry_from_file(const char *path, struct catalog_entry **entry, GError **error);

/* Keeps a reference to `bytes`, a whole file. */
bool catalog_entry_from_bytes(GBytes *bytes, const char *name, struct catalog_entry **entry,
			      GError **error);

void catalog_entry_destroy(struct catalog_entry *entry);
DEFINE_AUTO_PTR(catalog_entry)

bool catalog_entry_is_sealed(const struct catalog_entry *entry);

/* No part of the entry ended before this. */
int64_t catalog_entry_earliest_end(const struct catalog_entry *entry);

/* A label as strstr() finds it among an entry's, and back to K=V. The caller frees both. */
char *catalog_label(const char *key, const char *value);
char *catalog_label_text(const char *label);

/* The latest end of any of the entries. */
int64_t catalog_newest_unix_ns(const GPtrArray *entries);

/* An empty array that owns the entries put into it. */
GPtrArray *catalog_create(void);

/* `left_out` holds a part that no chosen file has, and shares another with `other`. */
struct overlap {
	struct catalog_entry *left_out;
	struct catalog_entry *other;
};

/*
 * Marks as chosen those `entries`, all of one build, that together hold each part once, in its
 * newest generation. The choice does not depend on their order, which changes. If there is no such
 * choice, returns false, and the chosen entries are disjoint but incomplete.
 */
bool catalog_choose(GPtrArray *entries, struct overlap *overlap);

/* After catalog_choose(): finds two entries that share a part, but not their weight. */
bool catalog_find_weight_conflict(const GPtrArray *entries, struct overlap *conflict);

/*
 * Reads the entry whole and adds it to `sum`, or only verifies it if that is NULL. A newer
 * generation, which a recorder has put in its place meanwhile, is as good. Fails with
 * FAILURE_CHANGED if the file is gone, or holds other parts by now.
 */
bool catalog_add(const struct catalog_entry *entry, struct counts *sum, GError **error);

/* Removes from `entries`, which does not own them, each open part that has a newer copy there. */
void catalog_drop_outdated(GPtrArray *entries);
