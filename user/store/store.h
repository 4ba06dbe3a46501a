/* An output directory, and where things are in it. docs/formats.md describes the layout. */
#pragma once

#include "base/cleanup.h"
#include "base/error.h"
#include "base/listener.h"

struct store {
	char *root;
	const struct listener *listener;
	GHashTable *damaged; /* from the path of each file that was passed over, to what ails it */
};

enum store_place {
	STORE_TOP,
	STORE_STATUSES, /* a status for each run */
	STORE_NAMES,	/* for each link's name, the path of the program that has it */
	STORE_RUNS,	/* a file for each run that may have open parts; see limits.h */
	/* These have a directory for each build. */
	STORE_COUNTS,
	STORE_PROFILES,
	STORE_COPIES, /* it also serves as a directory to search for debug files */
	STORE_CACHE,
	STORE_PLACES,
};

/* In STORE_TOP. */
#define LATEST_STATUS "status.json"
#define OPTIMIZE_DIRECTORY "optimize"
/* In a build's STORE_CACHE, from before its first profile or copy is written. */
#define REFRESH_LOCK "refresh.lock"

/* Touches nothing on disk. */
struct store *store_create(const char *root, const struct listener *listener);
void store_destroy(struct store *store);
DEFINE_AUTO_PTR(store)

/* Of the place, or of up to two levels in it; NULL ends them. The caller frees it. */
char *store_path(const struct store *store, enum store_place place, const char *first,
		 const char *second);

/* The names in the place, or in a build's directory there, in order. Empty if it cannot be read. */
GPtrArray *store_list(const struct store *store, enum store_place place, const char *build_id);

/* A result of store_path(), as seen from the root. It points into `path`. */
const char *store_relative(const struct store *store, const char *path);

enum store_kind {
	STORE_NONE,
	STORE_PARTIAL, /* as a merge or a partial copy leaves it; it may hold other things too */
	STORE_WHOLE,   /* a recorder has written counts, and files beside them */
};

enum store_kind store_recognize(const struct store *store);

bool store_has(const struct store *store, enum store_place place);

/* Whether it is certain that nothing at all lies among its counts. */
bool store_is_without_counts(const struct store *store);

/* The stores that any of the paths is, or lies in, in an array that owns them. */
GPtrArray *store_find_around(const char *const *paths, size_t count);

/* Whether we may write all that a recorder does. `shown` names the root in the message. */
bool store_check_writable(const struct store *store, const char *shown, GError **error);

/* Creates the file's directory, and then does as replace_file(). Fails with FAILURE_UNWRITABLE. */
bool store_replace(const char *path, const char *model, const GString *contents, GError **error);

/* The length of the run id, in hex, that `name` starts with; 0 if it does not. */
size_t store_run_name_length(const char *name);

/* `problem` reads on from the file's name. */
void store_note_damage(const struct store *store, const char *path, const char *problem);

#define STORE_SPACE_REMEDY "Check the output directory's free space and permissions."
