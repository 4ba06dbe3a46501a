/* The INPUT of --profile, as a file for each compiler that asks. */
#pragma once

#include "export/gcda.h"
#include "export/request.h"

struct supply;

struct served_profile {
	char *path;		   /* absolute */
	struct profile_file *file; /* NULL for Go */
	GPtrArray *go_names;	   /* of its functions; only for Go */
	json_t *shapes;		   /* see export/shapes.h; may be NULL */
	/* If set, GCC's units get .gcda files, and the file only serves those that cannot. */
	const struct gcda_source *gcda;
};

/*
 * The request's one input is an exported file, or counts. Without --binary or --program, counts are
 * those of the busiest program that has debug info, and of what was built with it. Exports go into
 * `directory`, or if that is NULL into one that lasts as long as the supply. Only such a supply,
 * which a wrapped build has, serves .gcda files.
 */
bool supply_open(struct export_request *request, const char *directory,
		 const struct listener *listener, struct supply **supply, GError **error);
void supply_destroy(struct supply *supply);
DEFINE_AUTO_PTR(supply)

/* The input as it was typed. */
const char *supply_name(const struct supply *supply);

/*
 * Exports once for each format. Fails with FAILURE_UNSUPPORTED if the input is a file that this
 * compiler does not read. The supply owns the result.
 */
bool supply_serve(struct supply *supply, struct compiler compiler,
		  const struct served_profile **profile, GError **error);
