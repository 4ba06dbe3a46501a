#include "verdict/standing.h"

#include <string.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "store/profiles.h"
#include "verdict/agreement.h"

struct link {
	const struct store *store;
	char *path;
	char *target;
};

struct links {
	GHashTable *by_build; /* from an id to struct link */
};

static void link_free(void *pointer)
{
	struct link *link = pointer;

	g_free(link->path);
	g_free(link->target);
	g_free(link);
}

/* A link that was made for another format is left behind, so the latest profile counts. */
static bool is_fresher(const char *path, const struct link *known)
{
	struct stat status, other;

	return !stat(path, &status) && (!known || stat(known->path, &other) ||
					timespec_ns(status.st_mtim) > timespec_ns(other.st_mtim));
}

static void read_link(struct links *links, const struct store *store, const char *name)
{
	g_autofree char *target = profiles_link_target(store, name);
	g_autofree char *directory = g_path_get_dirname(target ?: "");
	g_autofree char *build_id = g_path_get_basename(directory);
	g_autofree char *expected = store_path(store, STORE_PROFILES, build_id, NULL);
	g_autofree char *path = store_path(store, STORE_TOP, name, NULL);

	if (!target || strcmp(directory, store_relative(store, expected)) != 0 ||
	    !is_fresher(path, g_hash_table_lookup(links->by_build, build_id)))
		return;

	struct link link = { store, g_steal_pointer(&path), g_steal_pointer(&target) };

	g_hash_table_insert(links->by_build, g_steal_pointer(&build_id),
			    g_memdup2(&link, sizeof(link)));
}

struct links *links_read(const GPtrArray *stores)
{
	struct links *links = g_new(struct links, 1);

	links->by_build = string_map_create(link_free);
	ptr_array_for_each(const struct store, store, stores) {
		g_autoptr(GPtrArray) names = store_list(store, STORE_TOP, NULL);

		ptr_array_for_each(const char, name, names)
			read_link(links, store, name);
	}
	return links;
}

void links_destroy(struct links *links)
{
	if (!links)
		return;
	g_hash_table_unref(links->by_build);
	g_free(links);
}

const char *links_find(const struct links *links, const struct counts *build)
{
	const struct link *link = g_hash_table_lookup(links->by_build, build->build_id);

	return link ? link->path : NULL;
}

GPtrArray *links_namesakes(const struct links *links, const struct counts *build)
{
	GPtrArray *ids = g_ptr_array_new();
	GHashTableIter each;
	const struct link *link;
	char *id;

	g_hash_table_iter_init(&each, links->by_build);
	while (g_hash_table_iter_next(&each, (void **)&id, (void **)&link)) {
		g_autofree char *stem = profiles_path(link->store, id, build->path, "");

		if (g_str_has_prefix(link->target, stem) &&
		    !strchr(link->target + strlen(stem), '.'))
			g_ptr_array_add(ids, id);
	}
	return ids;
}

bool build_is_newer(const struct counts *build, const struct counts *other)
{
	return (COMPARE(build->end_unix_ns, other->end_unix_ns)
			?: COMPARE(build->start_unix_ns, other->start_unix_ns)) > 0;
}

static bool has_path_of(const struct counts *build, const struct counts *other)
{
	return !strcmp(build->path, other->path);
}

/* A link follows a program that has moved, so its name alone will do if no path is the same. */
static const struct counts *find_linked(const struct links *links, const GPtrArray *sums,
					const struct counts *hottest)
{
	const struct counts *best = NULL;

	ptr_array_for_each(const struct counts, build, sums) {
		if (!links_find(links, build) ||
		    strcmp(basename(build->path), basename(hottest->path)) != 0)
			continue;
		if (!best || (COMPARE(has_path_of(build, hottest), has_path_of(best, hottest))
				      ?: COMPARE(counts_samples(build), counts_samples(best))) > 0)
			best = build;
	}
	if (!best || has_path_of(best, hottest))
		return best;
	return access(hottest->path, F_OK) && build_is_newer(best, hottest) ? best : NULL;
}

/* A build that has a link of its own is another program, as at one path in two containers. */
static struct standing describe(const struct links *links, const GPtrArray *sums,
				const struct counts *subject)
{
	struct standing standing = { subject, links_find(links, subject) };

	ptr_array_for_each(const struct counts, build, sums) {
		if (build == subject || !has_path_of(build, subject) || links_find(links, build))
			continue;
		standing.has_other_builds = true;
		if (!build_is_newer(build, subject))
			continue;
		standing.newer_builds++;
		if (!standing.newest || build_is_newer(build, standing.newest))
			standing.newest = build;
	}
	return standing;
}

struct standing standing_find(const struct links *links, const GPtrArray *sums,
			      const struct counts *hottest)
{
	if (!hottest)
		return (struct standing){ 0 };

	const struct counts *linked =
		links_find(links, hottest) ? hottest : find_linked(links, sums, hottest);
	struct standing standing = describe(links, sums, linked ?: hottest);

	if (linked || !standing.newest)
		return standing;

	/* Without a link, the choice is the recorder's: the newest build, once it has enough. */
	struct agreement agreement = agreement_measure(standing.newest);

	return agreement_is_enough(&agreement) ? describe(links, sums, standing.newest) : standing;
}
